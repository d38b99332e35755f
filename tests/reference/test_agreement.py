"""Agreement with tf.raw_ops across the registry. `pytest -s` prints the counts."""

import json
import sys
from collections import Counter

import pytest

from tests.support import run

pytestmark = pytest.mark.sweep


def sweep(program, tmp_path):
    run(sys.executable, "-m", f"tests.reference.{program}", tmp_path / "verdicts.json")
    verdicts = json.loads((tmp_path / "verdicts.json").read_text())
    assert {op: v for op, v in verdicts.items() if v.startswith("DIFFERS")} == {}
    print(program, counts := Counter(verdicts.values()))
    return counts


def test_parameters_and_defaults(tmp_path):
    assert sweep("signatures", tmp_path) == {"agrees": 1464}


def test_nodes(tmp_path):
    assert sweep("nodes", tmp_path)["agrees"] >= 1300


def test_values(tmp_path):
    counts = sweep("values", tmp_path)
    families = "math array nn linalg image string sparse ragged parsing".split()
    agreeing = [counts[f"agrees: {family}"] for family in families]
    assert sum(agreeing) >= 300 and min(agreeing) >= 3

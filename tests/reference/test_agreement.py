"""Agreement with tf.raw_ops across the registry, as docs/porting.md counts it."""

import json
import re
import sys
from collections import Counter

import pytest

from tests.support import ROOT, run

pytestmark = pytest.mark.sweep


def sweep(program, tmp_path, env=None):
    report = tmp_path / "verdicts.json"
    run(sys.executable, "-m", f"tests.reference.{program}", report, env=env)
    verdicts = json.loads(report.read_text())
    assert {op: v for op, v in verdicts.items() if v.startswith("DIFFERS")} == {}
    return Counter(verdicts.values())


def documented(program):
    """The numbers in a sweep's row of the table."""
    text = (ROOT / "docs" / "porting.md").read_text().replace(",", "")
    [row] = re.findall(rf"^\| {program} \|.*", text, re.MULTILINE)
    return list(map(int, re.findall(r"\b\d+\b", row)))


def test_parameters_and_defaults(tmp_path):
    assert [sweep("signatures", tmp_path)["agrees"]] == documented("signatures")


def test_nodes(tmp_path):
    counts = sweep("nodes", tmp_path)
    verdicts = "agrees", "removed from TensorFlow", "the reference refuses"
    assert counts == dict(zip(verdicts, documented("nodes"), strict=True))


@pytest.mark.parametrize("onednn", [0, 1])
def test_values(onednn, tmp_path):
    """Whether the reference refuses bad arguments or aborts depends on its kernels."""
    counts = sweep("values", tmp_path, {"TF_ENABLE_ONEDNN_OPTS": onednn})
    uncompared = counts["the reference refuses"] + counts["the reference aborts"]
    assert [counts["agrees"], uncompared] == documented("values")

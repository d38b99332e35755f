"""Agreement with tf.raw_ops across the registry."""

import json
import sys
from collections import Counter

import pytest

from tests.support import run

pytestmark = pytest.mark.sweep


def sweep(program, tmp_path, env=None):
    report = tmp_path / "verdicts.json"
    run(sys.executable, "-m", f"tests.reference.{program}", report, env=env)
    verdicts = json.loads(report.read_text())
    assert {op: v for op, v in verdicts.items() if v.startswith("DIFFERS")} == {}
    return Counter(verdicts.values())


def test_parameters_and_defaults(tmp_path):
    assert sweep("signatures", tmp_path)["agrees"] == 1464


def test_nodes(tmp_path):
    counts = {
        "agrees": 1348,
        "removed from TensorFlow": 60,
        "the reference refuses": 55,
    }
    assert sweep("nodes", tmp_path) == counts


@pytest.mark.parametrize("onednn", [0, 1])
def test_values(onednn, tmp_path):
    """Whether the reference refuses bad arguments or aborts depends on its kernels."""
    counts = sweep("values", tmp_path, {"TF_ENABLE_ONEDNN_OPTS": onednn})
    uncompared = counts["the reference refuses"] + counts["the reference aborts"]
    assert [counts["agrees"], uncompared] == [363, 146]

"""Calls `other_ops`, whose OpDefs have other defaults and more attrs than these."""

import importlib

import other_ops as ops
import pytest
import tensorflow as tf

from tests.generator.targets.programs.support import same

late_ops = importlib.import_module("late_ops")  # It registers ops that `ops` has.

SAME = {
    "rate": 0.1,
    "modes": [b"a"],
    "lambda_": tf.half,
    "size": tf.TensorShape([None]),
}
OTHER = {"rate": 0.2, "modes": [], "lambda_": tf.int8, "size": None, "hook": print}

for run in lambda f: f(), lambda f: tf.function(f)():
    same(run(lambda: ops.leaky_relu(-2.0)), -1)
    same(run(lambda: ops.leaky_relu(-2.0, alpha=0.5, **SAME)), -1)
same(tf.function(lambda: ops.xla_sort([2, 1]), jit_compile=True)(), [1, 2])
for key, value in OTHER.items():
    with pytest.raises(NotImplementedError, match=f"not have {key} in LeakyRelu"):
        ops.leaky_relu(-2.0, **{key: value})


def rank_of(call):
    graph = tf.function(call).get_concrete_function().graph.as_graph_def()
    bodies = (function.node_def for function in graph.library.function)
    [node] = (n for nodes in (graph.node, *bodies) for n in nodes if n.op == "Late")
    return tf.TensorShape(node.attr["shape"].shape).rank


assert rank_of(lambda: late_ops.late(1.0)) == 0
assert rank_of(lambda: late_ops.late(1.0, shape=None)) is None
assert rank_of(lambda: ops.late(1.0)) is None
with pytest.raises(NotImplementedError, match="RefLate uses ref tensors"):
    ops.ref_late()

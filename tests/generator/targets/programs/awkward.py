"""Calls `awkward_ops`, the package of all builds of awkward.cc."""

import awkward_ops as ops
import numpy as np
import pytest
import tensorflow as tf

from tests.generator.targets.programs.support import same

tf.RegisterGradient("Named")(lambda op, dy: 7 * dy)
x = tf.constant([1.0, 2.0])


def slope():
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = ops.named(x, name_="attr", name="node")
    return tape.gradient(y, x)


CASES = [
    (lambda: ops.local(x), x),
    (lambda: ops.lists([x, -x], 0.0), [x, -x]),
    (lambda: ops.keywords(x, 1.0, scope_=2.0), x),
    (lambda: ops.verbose(x, print=True), x),
    (lambda: ops.later([ops.list(x), -x]), x),
    (lambda: ops.neighbour([ops.len(x), -x]), x),
    (lambda: ops.space_abs(x), x),
    (lambda: ops.filter(x), x),
    (lambda: ops.tensors(x), x),
    (lambda: ops.tensors(x, t=np.eye(2)), x),
    (lambda: ops.named(variable), x),
    (lambda: ops.context(3), 3),
    (lambda: ops.waits(async_=x, None_=3), x),
    (lambda: ops.quoted(x), x),
    (lambda: ops.pair(1, x).in_, 1.0),
    (lambda: ops.pair(1, x).count, x),
    (lambda: ops.everything([x, x], [1, "a"]), [[x, x], [1, b"a"]]),
    (lambda: ops.everything([x], [1], shape=[None], i=[2], t=[1.0]).ys, [x]),
    (slope, [7, 7]),
]
variable = tf.Variable(x)
for call, expected in CASES:
    same(call(), expected)
    same(tf.function(call)(), expected)
# What TensorFlow can wrap keeps its fast wrapper, whatever its neighbours are.
for wrapped in ops._s._SPACE_ABS, ops._f._FILTER, ops._k._KEYWORDS:
    assert not hasattr(wrapped, "__wrapped__"), wrapped
assert hasattr(ops._l._LOCAL, "__wrapped__")
assert ops.context(3).dtype == tf.int64
with pytest.raises((TypeError, ValueError)):
    ops.pair(x, tf.constant(1))
with pytest.raises(TypeError, match="expected a list"):
    ops.everything([x], [1], s="ab")

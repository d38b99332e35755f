"""Train a softmax classifier, save a checkpoint, and restore it in a new session."""

import tempfile

import numpy as np

import genop_ops as ops
import genop_runtime as rt

SHAPES = {"weights": [2, 3], "bias": [3]}

# Three clouds of points in the plane.
random = np.random.default_rng(0)
classes = random.integers(3, size=300)
points = np.array([[-2, 0], [2, 0], [0, 3]])[classes] + random.normal(0, 0.6, (300, 2))

s = rt.Scope()
x = ops.placeholder(s, rt.float32, shape=[None, 2], name="x")
labels = ops.placeholder(s, rt.int64, shape=[None], name="labels")
path = ops.placeholder(s, rt.string, shape=[], name="path")

variables = [
    ops.var_handle_op(s, rt.float32, SHAPES[name], name=name) for name in SHAPES
]
weights, bias = values = [ops.read_variable_op(s, v, rt.float32) for v in variables]
initialize = [
    ops.assign_variable_op(s, variable, np.zeros(shape, np.float32))
    for variable, shape in zip(variables, SHAPES.values())
]

logits = ops.bias_add(s, ops.mat_mul(s, x, weights), bias)
expected = ops.one_hot(s, labels, depth=3, on_value=1.0, off_value=0.0)
loss = ops.mean(s, ops.softmax_cross_entropy_with_logits(s, logits, expected).loss, 0)
correct = ops.equal(s, ops.arg_max(s, logits, 1), labels)
accuracy = ops.mean(s, ops.cast(s, correct, rt.float32), 0)

# No update may start until every gradient has read the old values.
gradients = [g for g in rt.gradients(s, [loss], values) if g is not None]
update = s.with_control_dependencies(*gradients)
train = [
    ops.resource_apply_gradient_descent(update, variable, 0.5, gradient)
    for variable, gradient in zip(variables, gradients, strict=True)
]

names, whole = list(SHAPES), [""] * len(SHAPES)
save = ops.save_v2(s, path, names, whole, values)
saved = ops.restore_v2(s, path, names, whole, [rt.float32] * len(SHAPES))
restore = [ops.assign_variable_op(s, *pair) for pair in zip(variables, saved)]
graph = s.finalize()

with tempfile.TemporaryDirectory() as folder:
    data, checkpoint = {x: points, labels: classes}, {path: f"{folder}/model"}
    with rt.Session(graph) as session:
        session.run(initialize)
        print(f"before:   {session.run(accuracy, data):.3f}")
        for _ in range(100):
            session.run(train, data)
        print(f"trained:  {session.run(accuracy, data):.3f}")
        session.run(save, checkpoint)

    with rt.Session(graph) as session:
        session.run(restore, checkpoint)
        print(f"restored: {session.run(accuracy, data):.3f}")

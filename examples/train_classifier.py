"""Train a softmax classifier, save it as a SavedModel, and load that."""

import tempfile

import numpy as np

import genop_ops as ops
import genop_runtime as rt

# Three clouds of points in the plane.
random = np.random.default_rng(0)
classes = random.integers(3, size=300)
points = np.array([[-2, 0], [2, 0], [0, 3]])[classes] + random.normal(0, 0.6, (300, 2))

s = rt.Scope()
x = ops.placeholder(s, rt.float32, shape=[None, 2])
weights = rt.Variable(s, np.zeros((2, 3), "f4"), name="weights")
bias = rt.Variable(s, np.zeros(3, "f4"), name="bias")
logits = x @ weights.read(s) + bias.read(s)
guess = ops.arg_max(s, logits, 1)
loss = ops.mean(
    s, ops.sparse_softmax_cross_entropy_with_logits(s, logits, classes)[0], 0
)
dw, db = rt.gradients(s, loss, [weights, bias])
assert dw is not None and db is not None
train = [weights.assign_sub(s, 0.5 * dw), bias.assign_sub(s, 0.5 * db)]

with rt.Session(s.graph) as session, tempfile.TemporaryDirectory() as folder:
    session.initialize()
    print(f"before:   {np.mean(session.run(guess, {x: points}) == classes):.3f}")
    for _ in range(100):
        session.run(train, {x: points})
    print(f"trained:  {np.mean(session.run(guess, {x: points}) == classes):.3f}")
    rt.save_model(folder, session, {"classify": ({"x": x}, {"class": guess})})
    classify = rt.load_saved_model(folder).signatures["classify"]
    print(f"restored: {np.mean(classify(x=points)['class'] == classes):.3f}")

"""Teach an attention block, with Adam, to reverse each sequence of tokens."""

import numpy as np

import genop_ops as ops
import genop_runtime as rt

random = np.random.default_rng(0)
tokens = random.integers(10, size=(64, 6))
shapes = (10, 16), (6, 16), (16, 16), (16, 16), (16, 16), (16, 10)
initial = [random.normal(0, 0.3, shape).astype("f4") for shape in shapes]

s = rt.Scope()
weights = [rt.Variable(s, value) for value in initial]
words, positions, query, key, value, out = (w.read(s) for w in weights)
x = ops.gather_v2(s, words, tokens, 0) + positions
scores = ops.batch_mat_mul_v2(s, x @ query, x @ key, adj_y=True) / 4
logits = ops.reshape(s, ops.softmax(s, scores) @ (x @ value) @ out, [-1, 10])
labels = tokens[:, ::-1].ravel()
loss = ops.mean(
    s, ops.sparse_softmax_cross_entropy_with_logits(s, logits, labels)[0], 0
)

t = ops.placeholder(s, rt.float32, shape=[])  # The step's number, from 1.
adam = []
for w, grad in zip(weights, rt.gradients(s, loss, weights)):
    m, v = (rt.Variable(s, ops.zeros_like(s, w.read(s))).handle for _ in range(2))
    rates = 0.9**t, 0.999**t, 0.01, 0.9, 0.999, 1e-7
    assert grad is not None
    adam.append(ops.resource_apply_adam(s, w.handle, m, v, *rates, grad))

with rt.Session(s.graph) as session:
    session.initialize()
    losses = [session.run(loss, {t: n}, targets=adam) for n in range(1, 101)]
print(f"loss: {losses[0]:.2f} -> {losses[-1]:.2f}")

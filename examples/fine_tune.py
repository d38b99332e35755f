"""Fine-tune a Keras export on examples, and save it for TensorFlow to load.

Usage: fine_tune.py MODEL DATA.npz OUT. The model maps `x` to logits of classes `y`.
"""

import sys

import numpy as np

import genop_ops as ops
import genop_runtime as rt

source, data, destination = sys.argv[1:]
model, examples = rt.load_saved_model(source), np.load(data)
serve = model.signatures["serving_default"]
[(name, spec)] = serve.inputs.items()

s = rt.Scope(model.graph)
x = model.graph.tensor(spec.name)
[logits] = serve.build(s, **{name: x}).values()
errors, _ = ops.sparse_softmax_cross_entropy_with_logits(s, logits, examples["y"])
loss = ops.mean(s, errors, 0)
weights = [model.variables.handles[key] for key in model.variables.trainable]
train = [
    ops.assign_sub_variable_op(s, weight, 0.1 * grad)
    for weight, grad in zip(weights, rt.gradients(s, loss, weights))
    if grad is not None
]
losses = [model.session.run(loss, {x: examples["x"]}, targets=train) for _ in range(50)]
print(f"loss: {losses[0]:.2f} -> {losses[-1]:.2f}")
model.save(destination)

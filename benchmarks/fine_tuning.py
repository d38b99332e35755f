"""A training step on a loaded model. Each side imports only its own library."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

RATE = 1e-3
Step = Callable[[], list[Any]]
"""Updates the weights once, and returns the loss and the gradients."""


def batch(shape: list[int]) -> tuple[Any, Any]:
    inputs = np.random.default_rng(0).random(shape, np.float32)
    return inputs, np.arange(shape[0], dtype=np.int32)


def ours(path: str, shape: list[int]) -> Step:
    import genop_ops as ops
    import genop_runtime as rt

    model, (inputs, labels) = rt.load_saved_model(path), batch(shape)
    s = rt.Scope(model.graph)
    x = ops.placeholder(s, rt.float32, shape=shape)
    [logits] = model.signatures["serving_default"].build(s, x=x).values()
    errors, _ = ops.sparse_softmax_cross_entropy_with_logits(s, logits, labels)
    loss = ops.mean(s, errors, 0)
    weights = [model.variables.handles[key] for key in model.variables.trainable]
    grads = [grad for grad in rt.gradients(s, loss, weights) if grad is not None]
    updates = [
        ops.assign_sub_variable_op(s, weight, grad * RATE)
        for weight, grad in zip(weights, grads, strict=True)
    ]
    return lambda: model.session.run([loss, *grads], {x: inputs}, targets=updates)


def theirs(path: str, shape: list[int]) -> Step:
    import tensorflow as tf

    model, (inputs, labels) = tf.saved_model.load(path), batch(shape)

    def step(x: Any) -> list[Any]:
        with tf.GradientTape() as tape:
            [logits] = model.signatures["serving_default"](x=x).values()
            errors = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)
            loss = tf.reduce_mean(errors)
        grads: Any = tape.gradient(loss, list(model.trainable_variables))
        for weight, grad in zip(model.trainable_variables, grads):
            weight.assign_sub(RATE * grad)
        return [loss, *grads]

    traced, x = tf.function(step), tf.constant(inputs)
    return lambda: [result.numpy() for result in traced(x)]


def main() -> None:
    """Take the arguments SIDE STEPS PATH SIZE..., and run that many steps."""
    side, steps, path, *shape = sys.argv[1:]
    step = {"ours": ours, "theirs": theirs}[side](path, list(map(int, shape)))
    for _ in range(int(steps)):
        step()

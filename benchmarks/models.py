"""Serving and training models. Each side has its default config."""

from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

import genop_ops as ops
import genop_runtime as rt

from . import fine_tuning
from .exports import IMAGE, IMAGES, SEQUENCE, exported
from .measure import Case, Comparison, Work, repeated

v1 = tf.compat.v1
STRIDES = [1, 2, 2, 1]
WEIGHTS = (3, 3, 3, 32), (32,), (3, 3, 32, 64), (64,), (64, 10)
RATE = 0.01


def random(*shape: int) -> Any:
    return np.random.default_rng(0).random(shape, np.float32)


def serving(name: str, shape: list[int], calls: int) -> Case:
    def comparison(folder: Path) -> Comparison:
        path, value = exported(folder, name), random(*shape)
        ours = rt.load_saved_model(path).signatures["serving_default"]
        model, tensor = tf.saved_model.load(str(path)), tf.constant(value)

        def theirs() -> object:
            results = model.signatures["serving_default"](x=tensor)
            return {key: result.numpy() for key, result in results.items()}

        return Comparison(
            repeated(lambda: ours(x=value), calls), repeated(theirs, calls)
        )

    return comparison


def frozen(folder: Path) -> Comparison:
    data = (exported(folder, "mobilenet") / "frozen.pb").read_bytes()
    ours, feeds = rt.Session(rt.Graph.from_bytes(data)), {"x:0": random(*IMAGE)}
    with tf.Graph().as_default():
        tf.import_graph_def(v1.GraphDef.FromString(data), name="")
        theirs = v1.Session()
    return Comparison(
        repeated(lambda: ours.run("Identity:0", feeds), 3),
        repeated(lambda: theirs.run("Identity:0", feeds), 3),
    )


def our_step(images: Any, labels: Any) -> Work:
    s = rt.Scope()
    x = ops.placeholder(s, rt.float32, shape=images.shape)
    y = ops.placeholder(s, rt.int32, shape=labels.shape)
    weights = [rt.Variable(s, random(*shape) / 10 - 0.05) for shape in WEIGHTS]
    *layers, dense = (weight.read(s) for weight in weights)
    h = x
    for kernel, bias in zip(layers[::2], layers[1::2]):
        h = ops.bias_add(s, ops.conv2d(s, h, kernel, [1] * 4, "SAME"), bias)
        h = ops.max_pool(s, ops.relu(s, h), STRIDES, STRIDES, "VALID")
    logits = ops.mean(s, h, [1, 2]) @ dense
    loss = ops.mean(s, ops.sparse_softmax_cross_entropy_with_logits(s, logits, y)[0], 0)
    grads = rt.gradients(s, loss, weights)
    steps = [
        w.assign_sub(s, ops.mul(s, g, RATE))
        for w, g in zip(weights, grads)
        if g is not None
    ]
    session = rt.Session(s.graph)
    session.initialize()
    return lambda: session.run(loss, {x: images, y: labels}, targets=steps)


def their_step(images: Any, labels: Any) -> Work:
    weights = [tf.Variable(random(*shape) / 10 - 0.05) for shape in WEIGHTS]
    *layers, dense = weights

    def step(h: Any, y: Any) -> Any:
        with tf.GradientTape() as tape:
            for kernel, bias in zip(layers[::2], layers[1::2]):
                h = tf.nn.bias_add(tf.nn.conv2d(h, kernel, 1, "SAME"), bias)
                h = tf.nn.max_pool2d(tf.nn.relu(h), 2, 2, "VALID")
            logits = tf.reduce_mean(h, [1, 2]) @ dense
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(y, logits)
            loss = tf.reduce_mean(losses)
        grads: Any = tape.gradient(loss, weights)
        for weight, grad in zip(weights, grads):
            weight.assign_sub(RATE * grad)
        return loss

    traced, batch = tf.function(step), (tf.constant(images), tf.constant(labels))
    return lambda: traced(*batch).numpy()


def training(folder: Path) -> Comparison:
    batch = random(32, 32, 32, 3), np.arange(32, dtype=np.int32) % 10
    ours, theirs = our_step(*batch), their_step(*batch)
    for _ in range(3):
        np.testing.assert_allclose(np.array(ours()), np.array(theirs()), rtol=1e-4)
    return Comparison(repeated(ours, 3), repeated(theirs, 3))


def fine_tuning_step(name: str, shape: list[int]) -> Case:
    def comparison(folder: Path) -> Comparison:
        path = str(exported(folder, name))
        ours, theirs = fine_tuning.ours(path, shape), fine_tuning.theirs(path, shape)
        (loss, *grads), (expected_loss, *expected) = ours(), theirs()
        np.testing.assert_allclose(loss, expected_loss, 1e-5)
        noise = 1e-6 * max(abs(grad).max() for grad in expected)
        for grad, wanted in zip(grads, expected, strict=True):
            np.testing.assert_allclose(
                grad, wanted, 0, 1e-3 * abs(wanted).max() + noise
            )
        return Comparison(repeated(ours, 1), repeated(theirs, 1), rounds=15)

    return comparison


CASES: dict[str, Case] = {
    "small SavedModel call": serving("small", [4], 100),
    "convolutional Keras export": serving("convolutional", [32, 64, 64, 3], 3),
    "frozen MobileNetV2": frozen,
    "ResNet152 call": serving("resnet", [*IMAGE], 1),
    "transformer call": serving("transformer", [*SEQUENCE], 3),
    "training step": training,
    "fine-tuning EfficientNetB0": fine_tuning_step("efficientnet", [*IMAGES]),
    "fine-tuning MobileNetV2": fine_tuning_step("mobilenet", [*IMAGES]),
    "fine-tuning an LSTM": fine_tuning_step("lstm", [4, *SEQUENCE[1:]]),
    "fine-tuning the transformer": fine_tuning_step("transformer", [4, *SEQUENCE[1:]]),
}

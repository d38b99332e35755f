"""A script that exports models, each with TensorFlow's gradients at one input."""

import os
import sys
from functools import partial
from pathlib import Path

os.environ["KERAS_BACKEND"] = "tensorflow"

import keras
import numpy as np
import tensorflow as tf
from keras import layers

random = np.random.default_rng(0)
keras.utils.set_random_seed(0)


def normal(*shape):
    return random.normal(size=shape).astype("f4")


def attention(tokens):
    x = layers.Embedding(9, 4)(tokens)
    return layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 3)(x, x))


def chain(*steps):
    return lambda x: keras.Sequential(list(steps))(x)


KERAS = {
    "dense": (
        normal(6, 4),
        chain(layers.Dense(5, "gelu"), layers.Dropout(0.5), layers.Dense(3)),
    ),
    "convolutions": (
        normal(2, 8, 8, 2),
        chain(
            layers.Conv2D(3, 3, padding="same", dilation_rate=2),
            layers.BatchNormalization(),
            layers.ReLU(6),
            layers.DepthwiseConv2D(3, activation="swish"),
            layers.MaxPooling2D(),
            layers.GlobalAveragePooling2D(),
        ),
    ),
    "attention": (random.integers(9, size=(2, 5), dtype="i4"), attention),
    "recurrent": (
        normal(2, 5, 3),
        chain(
            layers.Masking(),
            layers.Bidirectional(layers.LSTM(4, return_sequences=True)),
            layers.GRU(3),
        ),
    ),
    "dropout": (normal(2, 5, 3), layers.GRU(3, dropout=0.3, recurrent_dropout=0.2)),
}


class Program(tf.Module):
    def __init__(self):
        self.w, self.unused = tf.Variable(normal(3)), tf.Variable(1.0)
        self.calls = tf.Variable(0)

    @tf.function(input_signature=[tf.TensorSpec([None, 3])])
    def __call__(self, x):
        self.calls.assign_add(1)

        def row(x):
            for i in tf.range(4):
                x = tf.switch_case(i, [lambda x=x: x * self.w, lambda x=x: tf.sin(x)])
                if x[0] > 0:
                    tf.debugging.assert_positive(x[0])
                    x = x + tf.gather(self.w, i % 3)
            return x

        return tf.scan(lambda a, b: tf.tanh(a) * b, tf.map_fn(row, x))


def record(folder, model, x, variables):
    with tf.GradientTape() as tape:
        tape.watch(x := tf.constant(x))
        loss = tf.reduce_sum(tf.sin(model(x)))
    sources = {"x": x} | variables
    grads = tape.gradient(loss, {k: v for k, v in sources.items() if is_float(v)})
    found = {k: tf.convert_to_tensor(v) for k, v in grads.items() if v is not None}
    np.savez(f"{folder}.npz", point=x, **found)


def is_float(x):
    return tf.as_dtype(x.dtype).is_floating


def attention_losses(tokens, initial):
    """examples/attention.py, as one writes it in TensorFlow."""
    weights = list(map(tf.Variable, initial))
    words, positions, query, key, value, out = weights
    adam = tf.compat.v1.train.AdamOptimizer(0.01, epsilon=1e-7)
    for _ in range(100):
        with tf.GradientTape() as tape:
            x = tf.gather(words, tokens) + positions
            scores = tf.matmul(x @ query, x @ key, adjoint_b=True) / 4
            logits = tf.nn.softmax(scores) @ (x @ value) @ out
            errors = tf.nn.sparse_softmax_cross_entropy_with_logits(
                tokens[:, ::-1], logits
            )
            loss = tf.reduce_mean(errors)
        grads = map(tf.convert_to_tensor, tape.gradient(loss, weights))
        adam.apply_gradients(zip(grads, weights))
        yield float(loss)


def main(root):
    root.mkdir()
    for name, (x, build) in KERAS.items():
        inputs = keras.Input(x.shape[1:], dtype=x.dtype.name, name="x")
        model = keras.Model(inputs, build(inputs))
        call = partial(model, training=name == "dropout")
        archive, spec = keras.export.ExportArchive(), [None, *x.shape[1:]]
        archive.track(model)
        archive.add_endpoint("serve", call, [tf.TensorSpec(spec, x.dtype, "x")])
        archive.write_out(root / name, verbose=False)
        record(root / name, call, x, {w.path: w.value for w in model.trainable_weights})
    tf.saved_model.save(module := Program(), root / "program", module.__call__)
    record(root / "program", module, normal(3, 3), {"w": module.w})
    with np.load(root.parent / "attention_start.npz") as start:
        tokens, *initial = start.values()
    np.save(root / "losses.npy", list(attention_losses(tokens, initial)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""The models to measure: `python -m benchmarks.exports NAME PATH` writes one."""

import sys
from pathlib import Path
from typing import Any

from .measure import run

IMAGE = 1, 224, 224, 3
IMAGES = 4, 224, 224, 3
SEQUENCE = 1, 128, 384


def exported(folder: Path, name: str, *sizes: int) -> Path:
    """The SavedModel called `name`. MobileNetV2's folder also has a `frozen.pb`."""
    arguments = list(map(str, sizes))
    if not (path := folder / "_".join([name, *arguments])).exists():
        run(sys.executable, "-m", __name__, name, path, *arguments)
    return path


def small(tf: Any, path: str) -> None:
    model = tf.Module()
    model.weight = tf.Variable(0.5)
    serve = tf.function(lambda x: {"y": x * model.weight + 2})
    signature = serve.get_concrete_function(tf.TensorSpec([None], name="x"))
    tf.saved_model.save(model, path, signatures=signature)


def variables(tf: Any, path: str, count: str) -> None:
    model = tf.Module()
    model.weights = [tf.Variable(tf.ones(4)) for _ in range(int(count))]
    serve = tf.function(lambda x: {"y": x + tf.add_n(model.weights)})
    signature = serve.get_concrete_function(tf.TensorSpec([4], name="x"))
    tf.saved_model.save(model, path, signatures=signature)


def convolutional(tf: Any, path: str) -> None:
    layers = tf.keras.layers
    network = tf.keras.Sequential(
        [
            layers.Input((64, 64, 3), name="x"),
            *(layers.Conv2D(n, 3, strides=2, activation="relu") for n in (32, 64, 128)),
            layers.GlobalAveragePooling2D(),
            layers.Dense(10),
        ]
    )
    network.export(path, verbose=False)


def mobilenet(tf: Any, path: str) -> None:
    from tensorflow.python.framework import convert_to_constants

    network = _application(tf, tf.keras.applications.MobileNetV2)
    network.export(path, verbose=False)
    traced = tf.function(network).get_concrete_function(tf.TensorSpec(IMAGE, name="x"))
    frozen = convert_to_constants.convert_variables_to_constants_v2(traced)
    Path(path, "frozen.pb").write_bytes(frozen.graph.as_graph_def().SerializeToString())


def efficientnet(tf: Any, path: str) -> None:
    _application(tf, tf.keras.applications.EfficientNetB0).export(path, verbose=False)


def resnet(tf: Any, path: str) -> None:
    _application(tf, tf.keras.applications.ResNet152).export(path, verbose=False)


def lstm(tf: Any, path: str) -> None:
    layers = tf.keras.layers
    steps = layers.Input(SEQUENCE[1:], name="x"), layers.LSTM(256), layers.Dense(10)
    tf.keras.Sequential(steps).export(path, verbose=False)


def transformer(tf: Any, path: str) -> None:
    layers, width = tf.keras.layers, SEQUENCE[-1]
    h = x = layers.Input(SEQUENCE[1:], name="x")
    for _ in range(6):
        h = layers.LayerNormalization()(h + layers.MultiHeadAttention(8, 48)(h, h))
        hidden = layers.Dense(4 * width, "gelu")(h)
        h = layers.LayerNormalization()(h + layers.Dense(width)(hidden))
    logits = layers.Dense(10)(layers.GlobalAveragePooling1D()(h))
    tf.keras.Model(x, logits).export(path, verbose=False)


def _application(tf: Any, make: Any) -> Any:
    image = tf.keras.Input(IMAGE[1:], name="x")
    return make(weights=None, input_tensor=image, classifier_activation=None)


if __name__ == "__main__":
    import tensorflow

    globals()[sys.argv[1]](tensorflow, *sys.argv[2:])

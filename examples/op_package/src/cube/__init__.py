"""The Cube op. Its gradient is all that is written by hand."""

import tensorflow as tf

# The build generates this package.
from .ops import CubeAttrs, cube  # type: ignore[import-untyped, unused-ignore]

__all__ = ["CubeAttrs", "cube"]


def _cube_gradient(op: tf.Operation, dy: tf.Tensor) -> tf.Tensor:
    slope: tf.Tensor = 3 * op.get_attr("scale") * op.inputs[0] ** 2
    return dy * slope


tf.RegisterGradient("Cube")(_cube_gradient)

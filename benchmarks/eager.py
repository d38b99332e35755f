"""Ops that run at once."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

import genop_ops as ops
import genop_runtime as rt

from .measure import Case, Comparison, Work, repeated
from .native import floor

raw = tf.raw_ops
VECTOR = np.arange(4, dtype=np.float32)
ONES, TWOS = [1, 1, 1, 1], [1, 2, 2, 1]
Use = Callable[..., Work]
"""Given operands, and for genop first a scope, gives the call to time."""


def case(ours: Use, theirs: Use, *shapes: list[int], calls: int = 500) -> Case:
    def comparison(folder: Path) -> Comparison:
        random, e = np.random.default_rng(0), rt.EagerScope()
        arrays = [random.random(shape, np.float32) for shape in shapes or [[4]]]
        return Comparison(
            repeated(ours(e, *map(e.constant, arrays)), calls),
            repeated(theirs(*map(tf.constant, arrays)), calls),
        )

    return comparison


def add(folder: Path) -> Comparison:
    comparison = case(
        lambda e, x: lambda: ops.add_v2(e, x, x), lambda x: lambda: raw.AddV2(x=x, y=x)
    )
    return comparison(folder)._replace(floor=floor(folder, "add_eagerly", 500))


def _pool(x: Any) -> Work:
    return lambda: raw.MaxPool(input=x, ksize=TWOS, strides=TWOS, padding="VALID")


CASES: dict[str, Case] = {
    "eager AddV2": add,
    "eager `a + b`": case(lambda e, x: lambda: x + x, lambda x: lambda: x + x),
    "eager, with a host scalar": case(
        lambda e, x: lambda: ops.add_v2(e, x, 1.5),
        lambda x: lambda: raw.AddV2(x=x, y=1.5),
    ),
    "eager `sum` with an axis": case(
        lambda e, x: lambda: ops.sum(e, x, 0),
        lambda x: lambda: raw.Sum(input=x, axis=0),
    ),
    "eager `split`": case(
        lambda e, x: lambda: ops.split(e, 0, x, 2),
        lambda x: lambda: raw.Split(axis=0, value=x, num_split=2),
    ),
    "eager `concat_v2`": case(
        lambda e, x: lambda: ops.concat_v2(e, [x, x], 0),
        lambda x: lambda: raw.ConcatV2(values=[x, x], axis=0),
    ),
    "eager, array in and out": case(
        lambda e, x: lambda: ops.add_v2(e, x, VECTOR).numpy(),
        lambda x: lambda: raw.AddV2(x=x, y=VECTOR).numpy(),
    ),
    "large eager `mat_mul`": case(
        lambda e, x: lambda: ops.mat_mul(e, x, x),
        lambda x: lambda: raw.MatMul(a=x, b=x),
        [512, 512],
        calls=5,
    ),
    "large eager `conv2d`": case(
        lambda e, x, w: lambda: ops.conv2d(e, x, w, ONES, "SAME"),
        lambda x, w: lambda: raw.Conv2D(
            input=x, filter=w, strides=ONES, padding="SAME"
        ),
        [8, 64, 64, 32],
        [3, 3, 32, 32],
        calls=3,
    ),
    "large eager `softmax`": case(
        lambda e, x: lambda: ops.softmax(e, x),
        lambda x: lambda: raw.Softmax(logits=x),
        [512, 512],
        calls=20,
    ),
    "large eager `max_pool`": case(
        lambda e, x: lambda: ops.max_pool(e, x, TWOS, TWOS, "VALID"),
        _pool,
        [8, 64, 64, 32],
        calls=20,
    ),
}

"""Shapes: a sequence with None for an unknown size, or None for an unknown rank."""

import math
import operator
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from ..base.errors import ArgumentTypeError, InvalidArgumentError

ShapeLike: TypeAlias = Sequence[int | None] | None

MAX_RANK = 254


class Shape(tuple[int | None, ...]):
    """A tuple of sizes that, like `tf.TensorShape`, also equals a list of them."""

    __slots__ = ()
    __hash__ = tuple.__hash__

    def __eq__(self, other: object) -> bool:
        return tuple(self) == (tuple(other) if isinstance(other, list) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other


def from_dims(dims: Iterable[int]) -> Shape:
    return Shape(None if size < 0 else size for size in dims)


def to_dims(shape: object) -> list[int] | None:
    """Validate a shape, and return it with -1 for each unknown size."""
    if shape is None:
        return None
    try:
        if not isinstance(shape, list | tuple | range | np.ndarray):
            raise TypeError
        dims = [-1 if size is None else operator.index(size) for size in shape]
    except TypeError:
        raise ArgumentTypeError(
            f"expected a shape such as [None, 3], or None, got {shape!r}"
        ) from None
    if len(dims) > MAX_RANK:
        raise InvalidArgumentError(f"rank {len(dims)} is above the limit of {MAX_RANK}")
    if min(dims, default=0) < -1:
        raise InvalidArgumentError(f"shape {shape!r} has a negative size")
    if math.prod(size for size in dims if size > 0) >= 2**63:
        raise InvalidArgumentError(f"shape {shape!r} has too many elements")
    return dims


def is_compatible(shape: ShapeLike, other: ShapeLike) -> bool:
    """Whether one tensor could have both shapes."""
    if shape is None or other is None:
        return True
    return len(shape) == len(other) and all(
        a == b or a is None or b is None for a, b in zip(shape, other, strict=True)
    )

"""Ragged and sparse values, and their conversion to and from dense components."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import TypeGuard

import numpy as np

from ..._binding import Tensor
from ..._binding.base import dtypes
from ..._binding.base.errors import ArgumentTypeError, InvalidArgumentError
from ..._binding.values.host import Array, Value, infer_dtype, to_array
from ..._binding.values.shapes import Shape, is_compatible
from ..formats.specs import TensorSpec


class Ragged:
    """Rows of different lengths: row `i` is `values[row_splits[i]:row_splits[i + 1]]`.

    Args:
        values: The rows' items, end to end: an array, or another `Ragged`.
    """

    def __init__(self, values: object, row_splits: object) -> None:
        self.values: Value = values if isinstance(values, Ragged) else _array(values)
        """The rows' items, end to end."""
        self.row_splits = splits = _integers(row_splits)
        """Where each row starts in `values`, and where the last ends."""
        if not self.values.shape:
            raise InvalidArgumentError("values must have at least one dimension")
        count = self.values.shape[0]
        ends = splits[[0, -1]].tolist() if splits.ndim == 1 and splits.size else None
        if ends != [0, count] or (splits[1:] < splits[:-1]).any():
            raise InvalidArgumentError(
                f"row_splits must be a vector that rises from 0 to {count}, the number "
                f"of values, not {splits}"
            )

    @staticmethod
    def from_list(rows: Sequence[Value], ragged_rank: int = 1) -> "Ragged":
        """Convert nested lists, of which `ragged_rank` levels may vary in length."""
        if not (_is_row(rows) and all(map(_is_row, rows))):
            raise ArgumentTypeError("expected a Ragged, or a list of rows")
        items = [item for row in rows for item in row]
        values = Ragged.from_list(items, ragged_rank - 1) if ragged_rank > 1 else items
        return Ragged(values, np.cumsum([0, *map(len, rows)]))

    @property
    def shape(self) -> Shape:
        """Its shape, with None for each ragged dimension."""
        return Shape([len(self), None, *self.values.shape[1:]])

    def to_list(self) -> list[Value]:
        """Return the rows as nested lists."""
        values = self.values
        items = values.to_list() if isinstance(values, Ragged) else values.tolist()
        return [items[start:end] for start, end in pairwise(self.row_splits)]

    def __len__(self) -> int:
        return len(self.row_splits) - 1

    def __repr__(self) -> str:
        return f"Ragged(values={self.values!r}, row_splits={self.row_splits!r})"


class Sparse:
    """An array of `dense_shape` that stores only `values[i]` at `indices[i]`."""

    def __init__(self, indices: object, values: object, dense_shape: object) -> None:
        self.indices = _integers(indices)
        """A row of coordinates for each of `values`."""
        self.values = _array(values)
        """The elements that are present."""
        self.dense_shape = _integers(dense_shape)
        """The size of each dimension, as a vector."""
        if self.values.ndim != 1 or self.dense_shape.ndim != 1:
            raise InvalidArgumentError("values and dense_shape must be vectors")
        if (self.dense_shape < 0).any():
            raise InvalidArgumentError(f"dense_shape {self.dense_shape} is negative")
        expected = len(self.values), len(self.dense_shape)
        if not self.indices.size and 0 in expected:
            self.indices = self.indices.reshape(expected)
        if self.indices.shape != expected:
            raise InvalidArgumentError(
                f"indices must have shape {expected}, not {self.indices.shape}"
            )

    @property
    def shape(self) -> Shape:
        """The shape of the dense array."""
        return Shape(self.dense_shape.tolist())

    def to_dense(self) -> Array:
        """Return the dense array, with zeros or empty strings for absent values."""
        _check_bounds(self)
        dense = np.zeros(self.dense_shape, self.values.dtype)
        if dense.dtype == object:
            dense[...] = b""
        # With a leading axis, the same indexing works for a scalar.
        dense[None][(np.zeros(len(self.values), int), *self.indices.T)] = self.values
        return dense

    def __repr__(self) -> str:
        parts = (f"{name}={array!r}" for name, array in vars(self).items())
        return f"Sparse({', '.join(parts)})"


Ragged.__module__ = Sparse.__module__ = "genop_runtime"  # For pickles.


def components(value: Ragged | Sparse) -> list[Array]:
    if isinstance(value, Sparse):
        _check_bounds(value)  # Many kernels trust the indices.
        return [value.indices, value.values, value.dense_shape]
    inner = value.values
    flat, *splits = components(inner) if isinstance(inner, Ragged) else [inner]
    return [flat, value.row_splits, *splits]


def to_components(spec: TensorSpec, value: Value) -> Sequence[object]:
    """Check `value` against `spec`, and return its dense components."""
    count = len(spec.components)
    if spec.kind == "dense":
        return [value]
    if is_symbolic(value) and len(value) == count:
        return list(value)
    if spec.kind == "sparse":
        if not isinstance(value, Sparse):
            raise ArgumentTypeError(f"expected a Sparse, got {type(value).__name__}")
        fits = is_compatible(spec.shape, value.shape)
    elif spec.kind == "ragged":
        if not isinstance(value, Ragged):
            value = Ragged.from_list(value, count - 1)
        fits = len(components(value)) == count and _has_shape(value, spec.shape)
    elif isinstance(value, tuple | list) and len(value) == count:
        return value
    else:
        raise ArgumentTypeError(f"expected a tuple of the components of {spec}")
    if not fits:
        raise InvalidArgumentError(f"expected {spec}, got {describe(value)}")
    return components(value)


def is_symbolic(value: object) -> TypeGuard[Sequence[Tensor]]:
    """Return whether a value is a composite given as a graph's component tensors."""
    return isinstance(value, tuple) and any(type(x) is Tensor for x in value)


def from_components(spec: TensorSpec, arrays: Iterator[Value]) -> Value:
    """Build a value of `spec` from the next items of `arrays`."""
    if spec.kind == "dense":
        return next(arrays)
    parts = list(islice(arrays, len(spec.components)))
    if spec.kind == "sparse":
        return Sparse(*parts)
    if spec.kind != "ragged":
        return tuple(parts)
    value = parts[0]
    for row_splits in reversed(parts[1:]):
        value = Ragged(value, row_splits)
    return value


def flat_values(value: Ragged | Sparse) -> Array:
    """Return the innermost array of values."""
    inner: Ragged | Array = value.values
    return flat_values(inner) if isinstance(inner, Ragged) else inner


def describe(value: Ragged | Sparse) -> str:
    kind = type(value).__name__.lower()
    return f"{kind} {infer_dtype([flat_values(value)])}{list(value.shape)}"


def _has_shape(value: Ragged, shape: Shape | None) -> bool:
    """Whether `value` is compatible with `shape`, including any fixed row lengths."""
    if shape is None or not is_compatible(shape, value.shape):
        return shape is None
    return all(
        size is None or (np.diff(splits) == size).all()
        for size, splits in zip(shape[1:], components(value)[1:], strict=False)
    )


def _check_bounds(value: Sparse) -> None:
    outside = ((value.indices < 0) | (value.indices >= value.dense_shape)).any(axis=1)
    if outside.any():
        index = value.indices[outside][0].tolist()
        raise InvalidArgumentError(
            f"index {index} is outside shape {list(value.shape)}"
        )


def _is_row(item: Value) -> bool:
    return isinstance(item, list | tuple) or getattr(item, "ndim", 0) > 0


def _array(value: object) -> Array:
    """Convert to an array. Python numbers keep 64 bits until a call sets a dtype."""
    if (dtype := infer_dtype([value])) is dtypes.string:
        return to_array(value, dtype)
    array = np.asarray(value)
    if dtype.numpy.kind in "iu" and array.dtype.kind == "f":  # As from [2**63, 1].
        return to_array(value, dtypes.int64 if (array < 0).any() else dtypes.uint64)
    return array


def _integers(value: object) -> Array:
    is_narrow = isinstance(value, np.ndarray) and value.dtype == np.int32
    return to_array(value, dtypes.int32 if is_narrow else dtypes.int64)

"""Matching a call's arguments to those that a function was traced with."""

from collections.abc import Mapping
from enum import IntEnum

import numpy as np

from ..._binding import Tensor
from ..._binding.base.errors import Error
from ..._binding.values.host import Value, infer_dtype, to_array
from ..._binding.values.shapes import is_compatible
from ..formats.specs import Structure, TensorSpec, Unquoted, is_nest
from .composites import (
    Ragged,
    Sparse,
    describe,
    flat_values,
    is_symbolic,
    to_components,
)


class MatchLevel(IntEnum):
    """How leniently to match. All traces are tried at one level before the next."""

    EXACT = 0
    """Only arrays match tensors."""
    CONVERTED = 1
    """Python numbers, text and lists also match tensors."""
    LOOSE = 2
    """Lists and tuples also match each other."""
    CAST = 3
    """An array also matches any dtype in which its values fit."""


def match_arguments(
    expected: Structure, given: Value, level: MatchLevel
) -> list[object] | None:
    """Return an array for each tensor in `expected`, or None on a mismatch."""
    if isinstance(expected, TensorSpec):
        try:
            return _match_tensor(expected, given, level)
        except Error:
            return None
    if not is_nest(expected):
        return [] if _equals(expected, given) else None
    if isinstance(expected, dict):
        if not isinstance(given, Mapping) or given.keys() != expected.keys():
            return None
        pairs = [(expected[key], given[key]) for key in expected]
    elif _is_same_sequence(expected, given, level):
        pairs = list(zip(expected, given, strict=True))
    else:
        return None
    feeds: list[object] = []
    for pair in pairs:
        if (found := match_arguments(*pair, level)) is None:
            return None
        feeds += found
    return feeds


def summarize(given: Value) -> Structure:
    """Replace each array in `given` by its dtype and shape, for an error message."""
    if isinstance(given, Ragged | Sparse):
        return Unquoted(describe(given))
    if type(given) is Tensor:
        return Unquoted(str(TensorSpec("", given.dtype, given.shape)))
    if _is_array(given):
        array = np.asarray(given)
        name = "string" if array.dtype.kind in "OSU" else array.dtype
        return Unquoted(f"{name}{list(array.shape)}")
    if isinstance(given, Mapping):
        return {key: summarize(item) for key, item in given.items()}
    if isinstance(given, list | tuple):
        items = [*map(summarize, given[:8]), *[Unquoted("...")] * (len(given) > 8)]
        return items if isinstance(given, list) else tuple(items)
    return given


def _match_tensor(
    spec: TensorSpec, given: Value, level: MatchLevel
) -> list[object] | None:
    if type(given) is Tensor if spec.kind == "dense" else is_symbolic(given):
        parts = list(to_components(spec, given))  # Only `build` is given these.
        fits = (
            x.dtype is part.dtype and is_compatible(part.shape, x.shape)
            for x, part in zip(parts, spec.components)
            if isinstance(x, Tensor)
        )
        return parts if all(fits) else None
    if isinstance(given, Ragged | Sparse):
        if spec.dtype is None or not _has_dtype(flat_values(given), spec, level):
            return None
    elif spec.kind == "dense":
        if level is MatchLevel.EXACT and not _is_array(given):
            return None
        if spec.dtype and level < MatchLevel.CAST:
            if infer_dtype([given], spec.dtype).numpy != spec.dtype.numpy:
                return None
    elif level < MatchLevel.LOOSE:
        return None
    feeds: list[object] = []
    for part, value in zip(spec.components, to_components(spec, given), strict=True):
        feeds.append(array := to_array(value, part.dtype or infer_dtype([value])))
        if not is_compatible(part.shape, array.shape):
            return None
    return feeds


def _has_dtype(array: Value, spec: TensorSpec, level: MatchLevel) -> bool:
    """Whether a composite's values match. Python numbers need only the same kind."""
    wanted = spec.dtype.numpy if spec.dtype else None
    if level is MatchLevel.EXACT or wanted is None:
        return bool(array.dtype == wanted)
    return level > MatchLevel.CONVERTED or bool(array.dtype.kind == wanted.kind)


def _is_array(value: object) -> bool:
    return hasattr(value, "__array__") and not isinstance(value, str | bytes)


def _equals(expected: Value, given: Value) -> bool:
    if isinstance(expected, np.ndarray):
        return np.array_equal(expected, given)
    is_composite = isinstance(given, Ragged | Sparse)
    return not (_is_array(given) or is_composite) and bool(expected == given)


def _is_same_sequence(expected: Value, given: object, level: MatchLevel) -> bool:
    if not isinstance(given, list | tuple) or len(given) != len(expected):
        return False
    fields = getattr(given, "_fields", None)
    if level >= MatchLevel.LOOSE and not fields:
        return True
    same_type = isinstance(given, list) == isinstance(expected, list)
    return same_type and fields == getattr(expected, "_fields", None)

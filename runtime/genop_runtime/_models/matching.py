"""Whether a call's arguments fit those that a function was traced with."""

from collections.abc import Mapping
from enum import IntEnum

import numpy as np

from .._values.host import Value, infer_dtype, to_array
from .._values.shapes import admits
from ..errors import Error
from ..protos.specs import Structure, TensorSpec, Unquoted, is_nest
from .composites import Ragged, Sparse, describe, elements, split


class Fit(IntEnum):
    """Each trace is tried at one of these before any is tried at the next."""

    EXACT = 0
    """Only arrays stand for tensors."""
    CONVERTED = 1
    """So do Python's numbers, text and lists."""
    LOOSE = 2
    """Lists and tuples are alike."""
    CAST = 3
    """An array may have any dtype in which its values fit."""


def feeds_for(expected: Structure, given: Value, fit: Fit) -> list[object] | None:
    """An array for each tensor in `expected`, or None if `given` does not fit."""
    if isinstance(expected, TensorSpec):
        try:
            return _tensors(expected, given, fit)
        except Error:
            return None
    if not is_nest(expected):
        return [] if _is_same(expected, given) else None
    if isinstance(expected, dict):
        if not isinstance(given, Mapping) or given.keys() != expected.keys():
            return None
        pairs = [(expected[key], given[key]) for key in expected]
    elif _is_alike(expected, given, fit):
        pairs = list(zip(expected, given, strict=True))
    else:
        return None
    feeds: list[object] = []
    for pair in pairs:
        if (found := feeds_for(*pair, fit)) is None:
            return None
        feeds += found
    return feeds


def outline(given: Value) -> Structure:
    """Arguments with each array reduced to its dtype and shape, for an error."""
    if isinstance(given, Ragged | Sparse):
        return Unquoted(describe(given))
    if _is_array(given):
        array = np.asarray(given)
        name = "string" if array.dtype.kind in "OSU" else array.dtype
        return Unquoted(f"{name}{list(array.shape)}")
    if isinstance(given, Mapping):
        return {key: outline(item) for key, item in given.items()}
    if isinstance(given, list | tuple):
        items = [*map(outline, given[:8]), *[Unquoted("...")] * (len(given) > 8)]
        return items if isinstance(given, list) else tuple(items)
    return given


def _tensors(spec: TensorSpec, given: Value, fit: Fit) -> list[object] | None:
    if isinstance(given, Ragged | Sparse):
        if spec.dtype is None or not _has_dtype(elements(given), spec, fit):
            return None
    elif spec.kind == "dense":
        if fit is Fit.EXACT and not _is_array(given):
            return None
        if spec.dtype and fit < Fit.CAST:
            if infer_dtype([given], spec.dtype).numpy != spec.dtype.numpy:
                return None
    elif fit < Fit.LOOSE:
        return None
    feeds: list[object] = []
    for part, value in zip(spec.components, split(spec, given), strict=True):
        feeds.append(array := to_array(value, part.dtype or infer_dtype([value])))
        if not admits(part.shape, array.shape):
            return None
    return feeds


def _has_dtype(array: Value, spec: TensorSpec, fit: Fit) -> bool:
    """A composite's elements may have been Python's numbers, which have no width."""
    wanted = spec.dtype.numpy if spec.dtype else None
    if fit is Fit.EXACT or wanted is None:
        return bool(array.dtype == wanted)
    return fit > Fit.CONVERTED or bool(array.dtype.kind == wanted.kind)


def _is_array(value: object) -> bool:
    return hasattr(value, "__array__") and not isinstance(value, str | bytes)


def _is_same(expected: Value, given: Value) -> bool:
    if isinstance(expected, np.ndarray):
        return np.array_equal(expected, given)
    is_composite = isinstance(given, Ragged | Sparse)
    return not (_is_array(given) or is_composite) and bool(expected == given)


def _is_alike(expected: Value, given: object, fit: Fit) -> bool:
    if not isinstance(given, list | tuple) or len(given) != len(expected):
        return False
    fields = getattr(given, "_fields", None)
    if fit >= Fit.LOOSE and not fields:
        return True
    same_type = isinstance(given, list) == isinstance(expected, list)
    return same_type and fields == getattr(expected, "_fields", None)

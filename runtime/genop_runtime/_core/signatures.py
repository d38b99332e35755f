"""Recognizing a call like an earlier one, which then needs no checking."""

import struct
from collections.abc import Hashable, Sequence

import numpy as np

from .._twins import lend, twinned
from ..dtypes import BY_CODE, DType
from .tensor import Tensor

_LISTS = list, tuple
_NUMPY_TYPES = {np.dtype(code).type for code in "?bhilqBHILQefdFD"}
_HOST_TYPES = frozenset({bool, int, float, complex, str, bytes, *_NUMPY_TYPES})
"""Those whose values all call for one dtype, whatever that is in a given call."""
_LIST_LIMITS = 256, 8
"""The most items that are looked at in a list, and in a list within it."""
_DISTINCT_TYPES = frozenset({int, str, type(None), *map(type, BY_CODE.values())})
"""Those whose values equal no others here, as 1 does True, and 0.0 does -0.0."""

lend(Tensor=Tensor, DType=DType, HOST_TYPES=_HOST_TYPES, LIST_LIMITS=_LIST_LIMITS)


@twinned
def signature(
    owner: object, inputs: Sequence[object], attrs: Sequence[object], /
) -> Hashable | None:
    """A key for the kinds of `inputs` and the values of `attrs`, or None if it is hard
    to give one. Only `owner`'s tensors have a kind."""
    key: tuple[object, ...] = ()
    for value in inputs:
        if isinstance(value, Tensor) and value.owner is owner:
            key += (value.dtype,)
        elif (kind := _input_kind(value, owner, 0)) is not None:
            key += (kind,)
        else:
            return None
    for value in attrs:
        if (kind := type(value)) in _DISTINCT_TYPES or kind is bool:
            key += kind, value
        elif type(value) is float:
            key += kind, struct.pack("d", value)
        elif kind in _LISTS and _DISTINCT_TYPES.issuperset(map(type, value)):  # type: ignore[call-overload]
            key += kind, tuple(value)  # type: ignore[arg-type]
        else:
            return None
    return key


def _input_kind(value: object, owner: object, depth: int) -> object:
    kind = value.dtype.type if type(value) is np.ndarray else type(value)
    if kind in _HOST_TYPES:
        return kind
    if isinstance(value, Tensor):
        return value.dtype if value.owner is owner else None
    if (type(value) is list or type(value) is tuple) and depth < len(_LIST_LIMITS):
        if len(value) <= _LIST_LIMITS[depth]:
            kinds = tuple([_input_kind(item, owner, depth + 1) for item in value])
            return None if None in kinds else kinds
    return None

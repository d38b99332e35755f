"""The key under which a call's binding is cached, so that repeats skip validation."""

import struct
from collections.abc import Hashable, Sequence

import numpy as np

from .._extension import export_to_c, with_c_implementation
from ..dtypes import BY_CODE, DType
from .tensor import Tensor

_LISTS = list, tuple
_NUMPY_TYPES = {np.dtype(code).type for code in "?bhilqBHILQefdFD"}
_HOST_TYPES = frozenset({bool, int, float, complex, str, bytes, *_NUMPY_TYPES})
"""The types for which the inferred dtype does not depend on the value."""
_LIST_LIMITS = 256, 8
"""The maximum length of a list in a key, and of a list nested in it."""
_DISTINCT_TYPES = frozenset({int, str, type(None), *map(type, BY_CODE.values())})
"""The types whose equal values are the same, unlike 1 and True, or 0.0 and -0.0."""

export_to_c(Tensor=Tensor, DType=DType)
export_to_c(HOST_TYPES=_HOST_TYPES, LIST_LIMITS=_LIST_LIMITS)


@with_c_implementation
def cache_key(
    owner: object, inputs: Sequence[object], attrs: Sequence[object], /
) -> Hashable | None:
    """Return a key for the types of `inputs` and the values of `attrs`.

    It is None for unusual arguments, and for a tensor that is not `owner`'s.
    """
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

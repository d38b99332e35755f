"""NumPy's basic indexing, and iteration, on tensors."""

import operator
import reprlib
from typing import NamedTuple, SupportsIndex

import numpy as np

from .. import Scope, Tensor, dtypes
from .. import _ops as ops
from .._core.deferred import UnbuiltTensor
from .._values.shapes import is_compatible
from ..errors import (
    ArgumentTypeError,
    Error,
    IndexOutOfRangeError,
    InvalidArgumentError,
)
from .operators import scope_of

_MAX_ITEMS = 31  # The op's masks have one bit for each.
_MAX_BOUND = 2**62  # Beyond any axis, and safe for the kernel to add to.


class _Item(NamedTuple):
    """One item of an index, as the StridedSlice op encodes it."""

    begin: int | Tensor = 0
    end: int | Tensor = 0
    stride: int | Tensor = 1
    masks: tuple[str, ...] = ()


def index(x: Tensor, key: object) -> Tensor:
    keys = key if isinstance(key, tuple) else (key,)
    parts = [(k.start, k.stop, k.step) if isinstance(k, slice) else (k,) for k in keys]
    scope = scope_of(x, *(part for group in parts for part in group))
    try:
        scope.error_state.check()
        items = list(map(_item, keys))
        _check_against_shape(x, items)
    except Error as error:
        scope.error_state.raise_or_defer(error, "[]")
        return UnbuiltTensor(scope)
    return _slice(scope, x, items) if items else x


def rows(x: Tensor) -> list[Tensor]:
    if (shape := x.shape) == ():
        raise ArgumentTypeError("a scalar has no rows to iterate over")
    if shape is None or shape[0] is None:
        raise ArgumentTypeError(
            f"cannot iterate over {x}, whose length is unknown: use rt.while_loop"
        )
    return ops.unpack(scope_of(x), x, shape[0]) if shape[0] else []


def _item(key: object) -> _Item:
    if key is None:
        return _Item(masks=("new_axis",))
    if key is Ellipsis:
        return _Item(masks=("ellipsis",))
    if not isinstance(key, slice):  # The op ignores `end` for such an axis.
        return _Item(_bound(key), masks=("shrink_axis",))
    given = {"begin": key.start, "end": key.stop}
    begin, end = (0 if bound is None else _bound(bound) for bound in given.values())
    stride = 1 if key.step is None else _bound(key.step)
    if isinstance(stride, int) and not stride:
        raise InvalidArgumentError("a slice's step cannot be zero")
    return _Item(begin, end, stride, tuple(k for k, v in given.items() if v is None))


def _bound(value: object) -> int | Tensor:
    if isinstance(value, Tensor):
        if value.dtype in dtypes.INTEGER and is_compatible(value.shape, ()):
            return value
    elif isinstance(value, SupportsIndex):
        if (array := np.asarray(value)).dtype.kind in "iuO" and not array.ndim:
            return max(-_MAX_BOUND, min(operator.index(value), _MAX_BOUND))
    raise ArgumentTypeError(
        "expected an integer, a slice, ... or None, got "
        f"{value if isinstance(value, Tensor) else reprlib.repr(value)}: "
        "for a list of indices or a mask, use gather_v2, gather_nd or where"
    )


def _check_against_shape(x: Tensor, items: list[_Item]) -> None:
    if len(items) > _MAX_ITEMS:
        raise InvalidArgumentError(
            f"a key may have {_MAX_ITEMS} items, not {len(items)}"
        )
    axes = [item for item in items if "new_axis" not in item.masks]
    ellipses = [i for i, item in enumerate(axes) if "ellipsis" in item.masks]
    if len(ellipses) > 1:
        raise IndexOutOfRangeError("a key may have only one ...")
    if (shape := x.shape) is None:
        return
    if (unindexed := len(shape) - len(axes) + len(ellipses)) < 0:
        raise IndexOutOfRangeError(f"too many indices for shape {shape}")
    for at in ellipses:
        axes[at : at + 1] = [_Item()] * unindexed
    for axis, ((position, _, _, masks), size) in enumerate(zip(axes, shape)):
        if "shrink_axis" in masks and isinstance(position, int) and size is not None:
            if not -size <= position < size:
                raise IndexOutOfRangeError(
                    f"axis {axis} of size {size} has no index {position}"
                )


def _slice(scope: Scope, x: Tensor, items: list[_Item]) -> Tensor:
    def mask(name: str) -> int:
        return sum(1 << bit for bit, item in enumerate(items) if name in item.masks)

    def vector(bounds: list[int | Tensor]) -> list[int | Tensor] | Tensor:
        if all(isinstance(bound, int) for bound in bounds):
            return scope.constant(bounds, dtypes.int64)
        return [x if isinstance(x, int) else _to_int64(scope, x) for x in bounds]

    return ops.strided_slice(
        scope,
        x,
        vector([item.begin for item in items]),
        vector([item.end for item in items]),
        vector([item.stride for item in items]),
        begin_mask=mask("begin"),
        end_mask=mask("end"),
        ellipsis_mask=mask("ellipsis"),
        new_axis_mask=mask("new_axis"),
        shrink_axis_mask=mask("shrink_axis"),
    )


def _to_int64(scope: Scope, bound: Tensor) -> Tensor:
    if bound.dtype is dtypes.uint64:  # Or it could wrap to a negative index.
        bound = ops.minimum(scope, bound, _MAX_BOUND)
    is_int64 = bound.dtype is dtypes.int64
    return bound if is_int64 else ops.cast(scope, bound, dtypes.int64)

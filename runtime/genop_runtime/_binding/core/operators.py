"""Python's operators on tensors, and NumPy's basic indexing. None promotes a dtype."""

from __future__ import annotations

import operator
import reprlib
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsIndex

import numpy as np

from ..base import dtypes
from ..base.errors import (
    ArgumentTypeError,
    Error,
    IndexOutOfRangeError,
    InvalidArgumentError,
)
from ..op_defs import builtin
from ..op_defs.op import Op
from ..values.shapes import is_compatible
from .deferred import UnbuiltTensor
from .scope_stack import SCOPE_STACKS, inherit_placement, scope_stack
from .tensor import Tensor

if TYPE_CHECKING:
    from .scope import Scope

_COMPLEX_PARTS = {dtypes.complex64: dtypes.float32, dtypes.complex128: dtypes.float64}
_MAX_ITEMS = 31  # The op's masks have one bit for each.
_MAX_BOUND = 2**62  # Beyond any axis, and safe for the kernel to add to.


def scope_of(*operands: object) -> Scope:
    """Return the scope in which to build an operator: the innermost operand's.

    The leftmost wins a tie. While a body is traced it is that body's, since eagerly the
    operator would run only if the body did.
    """
    scope = None
    for operand in operands:
        if isinstance(operand, Tensor):
            if scope is None or operand.scope.backend.depth > scope.backend.depth:
                scope = operand.scope
    assert scope is not None
    if SCOPE_STACKS and (inner := scope_stack()[-1:]):
        if inner[0].backend is not scope.backend and not inner[0].backend.is_eager:
            return inherit_placement(inner[0], scope)
    return scope


def apply(op: Op[Tensor], *operands: object) -> Tensor:
    return scope_of(*operands).apply(op, None, operands)


def bitwise(op: Op[Tensor], dtype: object, *operands: object) -> Tensor:
    return apply(builtin.ON_BOOLS[op] if dtype is dtypes.bool else op, *operands)


def add(dtype: object, x: object, y: object) -> Tensor:
    op: Op[Tensor] = builtin.JOIN if dtype is dtypes.string else builtin.ADD
    return scope_of(x, y).apply(op, None, (x, y))


def compare(op: Op[Tensor], x: Tensor, y: object) -> Tensor:
    if x.dtype in (dtypes.resource, dtypes.variant):
        return _refuse("==", f"a {x.dtype} has no value to compare", x, y)
    return apply(op, x, y)


def divide(dtype: object, x: object, y: object) -> Tensor:
    if dtype in dtypes.INTEGER or dtype in dtypes.QUANTIZED:
        why = f"it would truncate {dtype}: use //, or cast to a float"
        return _refuse("/", why, x, y)
    return apply(builtin.DIVIDE, x, y)


def matmul(x: object, y: object) -> Tensor:
    ranks = {len(getattr(each, "shape", None) or ()) for each in (x, y)}
    return apply(builtin.MAT_MUL if ranks == {2} else builtin.BATCH_MAT_MUL, x, y)


def absolute(x: Tensor) -> Tensor:
    if not (part := _COMPLEX_PARTS.get(x.dtype)):
        return apply(builtin.ABSOLUTE, x)
    result: Tensor = scope_of(x).apply(builtin.COMPLEX_ABS, None, [x], [part])
    return result


def _refuse(operator: str, why: str, x: object, y: object) -> Tensor:
    scope = scope_of(x, y)
    scope.error_state.raise_or_defer(ArgumentTypeError(why), operator)
    return UnbuiltTensor(scope)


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


def length(x: Tensor) -> int:
    if (shape := x.shape) == ():
        raise ArgumentTypeError("a scalar has no length, and no rows to iterate over")
    if shape is None or shape[0] is None:
        raise ArgumentTypeError(
            f"the length of {x} is unknown: use ops.shape, or rt.while_loop to iterate"
        )
    return shape[0]


def rows(x: Tensor) -> list[Tensor]:
    return (
        list(scope_of(x).apply(builtin.UNPACK, None, [x], [count]))
        if (count := length(x))
        else []
    )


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

    def vector(bounds: list[Any]) -> list[int | Tensor] | Tensor:
        if all(isinstance(bound, int) for bound in bounds):
            return scope.constant(bounds, dtypes.int64)
        return [x if isinstance(x, int) else _to_int64(scope, x) for x in bounds]

    bounds = [vector([item[part] for item in items]) for part in range(3)]
    masks = list(map(mask, builtin.SLICE_MASKS))
    result: Tensor = scope.apply(builtin.STRIDED_SLICE, None, [x, *bounds], masks)
    return result


def _to_int64(scope: Scope, bound: Tensor) -> Tensor:
    if bound.dtype is dtypes.uint64:  # Or it could wrap to a negative index.
        bound = scope.apply(builtin.MINIMUM, None, [bound, _MAX_BOUND])
    if bound.dtype is not dtypes.int64:
        bound = scope.apply(builtin.CAST, None, [bound], [dtypes.int64])
    return bound

"""Python's operators on tensors. Each is one op, and never promotes a dtype."""

from collections.abc import Callable

from .. import DType, Scope, Tensor, dtypes
from .. import _ops as ops
from .._core.deferred import UnbuiltTensor
from .._core.scope_stack import SCOPE_STACKS, inherit_placement, scope_stack
from ..errors import ArgumentTypeError

_COMPLEX_PARTS = {dtypes.complex64: dtypes.float32, dtypes.complex128: dtypes.float64}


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


def _binary(op: Callable[..., Tensor]) -> Callable[[object, object], Tensor]:
    return lambda x, y: op(scope_of(x, y), x, y)


def _by_dtype(
    special: DType, special_op: Callable[..., Tensor], op: Callable[..., Tensor]
) -> Callable[[object, object], Tensor]:
    def apply(x: object, y: object) -> Tensor:
        chosen = special_op if _dtype(x, y) is special else op
        return chosen(scope_of(x, y), x, y)

    return apply


def _dtype(x: object, y: object) -> DType:
    dtype: DType = (x if isinstance(x, Tensor) else y).dtype  # type: ignore[attr-defined]
    return dtype


def _xor(scope: Scope, x: Tensor, y: Tensor) -> Tensor:
    return ops.not_equal(scope, x, y)


add = _by_dtype(dtypes.string, ops.add, ops.add_v2)
subtract = _binary(ops.sub)
multiply = _binary(ops.mul)
floor_divide = _binary(ops.floor_div)
remainder = _binary(ops.floor_mod)
power = _binary(ops.pow)
and_ = _by_dtype(dtypes.bool, ops.logical_and, ops.bitwise_and)
or_ = _by_dtype(dtypes.bool, ops.logical_or, ops.bitwise_or)
xor = _by_dtype(dtypes.bool, _xor, ops.bitwise_xor)
left_shift = _binary(ops.left_shift)
right_shift = _binary(ops.right_shift)
less = _binary(ops.less)
less_equal = _binary(ops.less_equal)
greater = _binary(ops.greater)
greater_equal = _binary(ops.greater_equal)
_real_divide = _binary(ops.real_div)
_mat_mul = _binary(ops.mat_mul)
_batch_mat_mul = _binary(ops.batch_mat_mul_v2)


def divide(x: object, y: object) -> Tensor:
    if (dtype := _dtype(x, y)) in dtypes.INTEGER or dtype in dtypes.QUANTIZED:
        scope = scope_of(x, y)
        error = ArgumentTypeError(
            f"it would truncate {dtype}: use //, or cast to a float"
        )
        scope.error_state.raise_or_defer(error, "/")
        return UnbuiltTensor(scope)
    return _real_divide(x, y)


def matmul(x: object, y: object) -> Tensor:
    ranks = {len(getattr(each, "shape", None) or ()) for each in (x, y)}
    return _mat_mul(x, y) if ranks == {2} else _batch_mat_mul(x, y)


def negative(x: Tensor) -> Tensor:
    return ops.neg(scope_of(x), x)


def invert(x: Tensor) -> Tensor:
    if x.dtype is dtypes.bool:
        return ops.logical_not(scope_of(x), x)
    return ops.invert(scope_of(x), x)


def absolute(x: Tensor) -> Tensor:
    if part := _COMPLEX_PARTS.get(x.dtype):
        return ops.complex_abs(scope_of(x), x, Tout=part)
    return ops.abs(scope_of(x), x)

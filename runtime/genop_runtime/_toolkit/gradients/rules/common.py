"""Helpers that several families of rules use."""

from collections.abc import Callable, Mapping

from ...._binding import Shape
from ...._binding.base.errors import UnimplementedError
from ...._binding.core.tensor import is_same
from ...._binding.values.host import Value
from ..registry import Rule
from . import Call, Gradients, Scope, Tensor, dtypes, ops, rule

Derivative = Callable[[Scope, Tensor, Tensor], Tensor]
"""Computes dy/dx of an elementwise y = f(x), from the scope, x and y."""


def attrs_of(call: Call, *names: str) -> dict[str, Value]:
    """Return those of the named attrs that the op has, for its backward kernel."""
    return {name: call.attr(name) for name in names if name in call.attrs}


def if_needed(call: Call, *grads: Callable[[], Tensor] | None) -> Gradients:
    """Call the function of each input that requires a gradient; None for the rest."""
    pairs = zip(grads, call.needs, strict=True)
    return [grad() if grad and needed else None for grad, needed in pairs]


def pad_with_none(call: Call, *grads: Tensor) -> Gradients:
    """Return `grads` for the first inputs, and None for each of the others."""
    return [*grads, *[None] * (len(call.inputs) - len(grads))]


def reject_output_grads(call: Call, first: int, what: str) -> None:
    """Raise if a gradient arrived for an output from `first` on."""
    if any(call.reached[first:]):
        raise UnimplementedError(f"there is none through {what}")


def is_complex(x: Tensor) -> bool:
    return x.dtype in dtypes.COMPLEX


def conj(s: Scope, x: Tensor) -> Tensor:
    return ops.conj(s, x) if is_complex(x) else x


def real_part(s: Scope, x: Tensor) -> Tensor:
    """Return the real part, in the dtype of `x`."""
    return (x + ops.conj(s, x)) / 2 if is_complex(x) else x


def cast(s: Scope, x: Tensor, dtype: dtypes.DType) -> Tensor:
    """Return `x` in `dtype`, with no Cast node if it already has it."""
    return x if x.dtype is dtype else ops.cast(s, x, dtype)


def upcast(s: Scope, x: Tensor) -> Tensor:
    """Cast a 16-bit float to float32, and return any other tensor unchanged."""
    is_narrow = x.dtype in (dtypes.float16, dtypes.bfloat16)
    return ops.cast(s, x, dtypes.float32) if is_narrow else x


def to_double(s: Scope, x: Tensor) -> Tensor:
    """Return `x` in double precision, for steps that could overflow or cancel."""
    return cast(s, x, dtypes.complex128 if is_complex(x) else dtypes.float64)


def divide_by_count(s: Scope, x: Tensor, count: Tensor) -> Tensor:
    """Divide `x` by an integer count, which a 16-bit float may be unable to hold."""
    wide = upcast(s, x)
    return cast(s, wide / cast(s, ops.maximum(s, count, 1), wide.dtype), x.dtype)


def register_derivatives(derivatives: Mapping[str, Derivative]) -> None:
    """Register for each elementwise op the chain rule with its derivative."""

    def chained(derivative: Derivative) -> Rule:
        return lambda s, call, dy: [
            dy * conj(s, derivative(s, call.inputs[0], call.outputs[0]))
        ]

    for op_type, derivative in derivatives.items():
        rule(op_type)(chained(derivative))


def shape_of(s: Scope, x: Tensor) -> Tensor:
    """Return the shape as an int32 tensor: a constant if it is fully known."""
    if (shape := x.shape) is None or None in shape:
        return ops.shape(s, x)
    return s.constant(list(shape), dtypes.int32)


def axis_mask(s: Scope, axes: Tensor, rank: Tensor) -> Tensor:
    """Return a bool for each axis: whether it is in `axes`, which may be negative."""
    column = ops.reshape(s, cast(s, axes, rank.dtype), [-1, 1])
    return ops.any(s, ops.equal(s, column % rank, ops.range(s, 0, rank, 1)), 0)


def zeros_if_empty(s: Scope, dy: Tensor, dx: Tensor) -> Tensor:
    """Return `dx`, or zeros if `dy` is empty: some kernels then leave it unset."""
    if dy.shape is not None and all(dy.shape):
        return dx
    return ops.select_v2(s, ops.size(s, dy, out_type=dtypes.int64) > 0, dx, 0)


def sum_to(s: Scope, dy: Tensor, x: Tensor) -> Tensor:
    """Sum `dy` to the shape of `x`, which is the gradient of broadcasting `x`."""
    shape, full = x.shape, dy.shape
    if shape is None or full is None or None in shape:
        sizes = shape_of(s, x)
        axes_to_sum, _ = ops.broadcast_gradient_args(s, sizes, shape_of(s, dy))
        return ops.reshape(s, ops.sum(s, dy, axes_to_sum), sizes)
    if shape == full:
        return dy
    added = len(full) - len(shape)
    ones = [axis for axis, size in enumerate(shape, added) if size == 1]
    axes = s.constant([*range(added), *ones], dtypes.int32)
    if not (added and ones):
        return ops.sum(s, dy, axes, keep_dims=bool(ones))
    return ops.reshape(s, ops.sum(s, dy, axes), shape_of(s, x))


def unbroadcast(s: Scope, call: Call, *grads: Callable[[], Tensor] | None) -> Gradients:
    """Like `if_needed`, but sum each gradient to the shape of its input."""

    def reduce_to_input(dz: Tensor, x: Tensor) -> Tensor:
        others = (other.shape for other in call.inputs if not is_same(other, x))
        shape = x.shape
        is_whole = not any(_may_broadcast(other, shape) for other in others)
        return dz if is_whole else sum_to(s, dz, x)

    return [
        reduce_to_input(grad(), x) if grad and needed else None
        for x, needed, grad in zip(call.inputs, call.needs, grads, strict=True)
    ]


def _may_broadcast(other: Shape | None, shape: Shape | None) -> bool:
    """Whether broadcasting against `other` could change `shape`."""
    if other is None or shape is None or len(other) > len(shape):
        return other != ()
    pairs = zip(reversed(other), reversed(shape))
    return any(theirs != 1 and ours in (1, None) for theirs, ours in pairs)

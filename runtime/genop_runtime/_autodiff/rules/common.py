"""What several families of rules need."""

from collections.abc import Callable, Mapping

from ... import _ops as ops
from ... import dtypes
from ..._core.call import Call
from ..._core.scope import Scope
from ..._core.tensor import Tensor
from ..._values.host import Value
from ..._values.shapes import Shape
from ...errors import UnimplementedError
from ..registry import Gradients, Rule, rule

Derivative = Callable[[Scope, Tensor, Tensor], Tensor]
"""That of an elementwise y = f(x), from the scope, x and y."""


def attrs_of(call: Call, *names: str) -> dict[str, Value]:
    """Those of these attrs that the op has, to pass on to its backward kernel."""
    return {name: call.attr(name) for name in names if name in call.attrs}


def if_needed(call: Call, *slopes: Callable[[], Tensor] | None) -> Gradients:
    """The slope of each input that has one and needs it."""
    pairs = zip(slopes, call.needs, strict=True)
    return [slope() if slope and needed else None for slope, needed in pairs]


def first_only(call: Call, *slopes: Tensor) -> Gradients:
    """The gradients of a call whose later inputs only say what to do with the first."""
    return [*slopes, *[None] * (len(call.inputs) - len(slopes))]


def refuse_outputs(call: Call, first: int, what: str) -> None:
    """Raise if a gradient arrived for an output from `first` on."""
    if any(call.reached[first:]):
        raise UnimplementedError(f"there is none through {what}")


def is_complex(x: Tensor) -> bool:
    return x.dtype in dtypes.COMPLEX


def conj(s: Scope, x: Tensor) -> Tensor:
    return ops.conj(s, x) if is_complex(x) else x


def real_part(s: Scope, x: Tensor) -> Tensor:
    """The real part, in the dtype of `x`."""
    return (x + ops.conj(s, x)) / 2 if is_complex(x) else x


def cast(s: Scope, x: Tensor, dtype: dtypes.DType) -> Tensor:
    """Return `x` in `dtype`, with no Cast node if it already has it."""
    return x if x.dtype is dtype else ops.cast(s, x, dtype)


def widened(s: Scope, x: Tensor) -> Tensor:
    """`x`, in float32 if it has only 16 bits."""
    is_narrow = x.dtype in (dtypes.float16, dtypes.bfloat16)
    return ops.cast(s, x, dtypes.float32) if is_narrow else x


def divided(s: Scope, x: Tensor, count: Tensor) -> Tensor:
    """`x` over an integer, which may be more than a 16-bit float can hold."""
    wide = widened(s, x)
    return cast(s, wide / cast(s, ops.maximum(s, count, 1), wide.dtype), x.dtype)


def chain_rules(derivatives: Mapping[str, Derivative]) -> None:
    """Give each of these elementwise ops the rule that follows from its derivative."""

    def chained(derivative: Derivative) -> Rule:
        return lambda s, call, dy: [
            dy * conj(s, derivative(s, call.inputs[0], call.outputs[0]))
        ]

    for op_type, derivative in derivatives.items():
        rule(op_type)(chained(derivative))


def shape_of(s: Scope, x: Tensor) -> Tensor:
    """The shape as an int32 tensor, which is a constant where it can be."""
    if (shape := x.shape) is None or None in shape:
        return ops.shape(s, x)
    return s.constant(list(shape), dtypes.int32)


def axis_mask(s: Scope, axes: Tensor, rank: Tensor) -> Tensor:
    """For each axis, whether it is one of `axes`, which may count from the end."""
    column = ops.reshape(s, cast(s, axes, rank.dtype), [-1, 1])
    return ops.any(s, ops.equal(s, column % rank, ops.range(s, 0, rank, 1)), 0)


def zeros_if_empty(s: Scope, dy: Tensor, dx: Tensor) -> Tensor:
    """`dx`, from a kernel that gives uninitialized memory if `dy` is empty."""
    if dy.shape is not None and all(dy.shape):
        return dx
    return ops.select_v2(s, ops.size(s, dy, out_type=dtypes.int64) > 0, dx, 0)


def sum_to(s: Scope, dy: Tensor, x: Tensor) -> Tensor:
    """The gradient of broadcasting `x` to the shape of `dy`."""
    shape, full = x.shape, dy.shape
    if shape is None or full is None or None in shape:
        sizes = shape_of(s, x)
        stretched, _ = ops.broadcast_gradient_args(s, sizes, shape_of(s, dy))
        return ops.reshape(s, ops.sum(s, dy, stretched), sizes)
    if shape == full:
        return dy
    added = len(full) - len(shape)
    ones = [axis for axis, size in enumerate(shape, added) if size == 1]
    axes = s.constant([*range(added), *ones], dtypes.int32)
    if not (added and ones):
        return ops.sum(s, dy, axes, keep_dims=bool(ones))
    return ops.reshape(s, ops.sum(s, dy, axes), shape_of(s, x))


def unbroadcast(
    s: Scope, call: Call, *slopes: Callable[[], Tensor] | None
) -> Gradients:
    """For each input that needs it, its slope, summed back to the input's shape."""

    def fitted(dz: Tensor, x: Tensor) -> Tensor:
        others = (other.shape for other in call.inputs if other != x)
        shape = x.shape
        is_whole = not any(_may_stretch(other, shape) for other in others)
        return dz if is_whole else sum_to(s, dz, x)

    return [
        fitted(slope(), x) if slope and needed else None
        for x, needed, slope in zip(call.inputs, call.needs, slopes, strict=True)
    ]


def _may_stretch(other: Shape | None, shape: Shape | None) -> bool:
    """Whether broadcasting against `other` could change `shape`."""
    if other is None or shape is None or len(other) > len(shape):
        return other != ()
    pairs = zip(reversed(other), reversed(shape))
    return any(theirs != 1 and ours in (1, None) for theirs, ours in pairs)

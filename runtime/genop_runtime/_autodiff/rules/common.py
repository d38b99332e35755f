"""What several families of rules need."""

from collections.abc import Callable

from ... import _ops as ops
from ... import dtypes
from ..._core.call import Call
from ..._core.scope import Scope
from ..._core.tensor import Tensor
from ..registry import Gradients


def conj(s: Scope, x: Tensor) -> Tensor:
    return ops.conj(s, x) if x.dtype.name.startswith("complex") else x


def shape_of(s: Scope, x: Tensor) -> Tensor:
    """The shape as an int32 tensor, which is a constant where it can be."""
    if (shape := x.shape) is None or None in shape:
        return ops.shape(s, x)
    return s.constant(list(shape), dtypes.int32)


def sum_to(s: Scope, dy: Tensor, x: Tensor) -> Tensor:
    """The gradient of broadcasting `x` to the shape of `dy`."""
    if (shape := x.shape) is not None and None not in shape and shape == dy.shape:
        return dy
    sizes = shape_of(s, x)
    axes, _ = ops.broadcast_gradient_args(s, sizes, shape_of(s, dy))
    return ops.reshape(s, ops.sum(s, dy, axes), sizes)


def unbroadcast(
    s: Scope, call: Call, *slopes: Callable[[], Tensor] | None
) -> Gradients:
    """For each input that needs it, its slope, summed back to the input's shape."""
    return [
        sum_to(s, slope(), x) if slope and needed else None
        for x, needed, slope in zip(call.inputs, call.needs, slopes, strict=True)
    ]

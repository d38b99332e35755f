"""Pools, and their backward kernels."""

from ...._binding.base.errors import UnimplementedError
from ...._binding.values.host import Value
from . import Call, Gradients, Scope, Tensor, dtypes, ops, rule
from .common import attrs_of, if_needed, pad_with_none, shape_of


def _window(call: Call) -> dict[str, Value]:
    """Return the window's attrs. The V2 ops take two of them as their last inputs."""
    window = attrs_of(call, "ksize", "strides", "padding", "data_format")
    if call.type.endswith("V2"):
        window["ksize"], window["strides"] = call.inputs[-2:]
    return window


@rule("AvgPool", "AvgPool3D")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    kernel = ops.avg_pool3d_grad if "3D" in call.type else ops.avg_pool_grad
    return [kernel(s, shape_of(s, call.inputs[0]), dy, **_window(call))]


@rule("AvgPoolGrad", "AvgPool3DGrad")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    pool = ops.avg_pool3d if "3D" in call.type else ops.avg_pool
    return [None, pool(s, dy, **_window(call))]


def _max_pool_grad(s: Scope, call: Call, x: Tensor, y: Tensor, dy: Tensor) -> Tensor:
    """Add each element of `dy` at the position in `x` of its maximum."""
    window = _window(call) | attrs_of(call, "explicit_paddings")
    if "3D" in call.type:
        return ops.max_pool3d_grad(s, x, y, dy, **window)
    if "V2" in call.type:
        return ops.max_pool_grad_v2(s, x, y, dy, **window)
    return ops.max_pool_grad(s, x, y, dy, **window)


def _max_pool_grad_grad(
    s: Scope, call: Call, x: Tensor, y: Tensor, dx: Tensor
) -> Tensor:
    """Gather the element of `dx` at the position in `x` of each maximum."""
    window = _window(call)
    if window["padding"] == "EXPLICIT":
        raise UnimplementedError("there is none with EXPLICIT padding")
    if "3D" in call.type:
        return ops.max_pool3d_grad_grad(s, x, y, dx, **window)
    if "V2" in call.type:
        return ops.max_pool_grad_grad_v2(s, x, y, dx, **window)
    return ops.max_pool_grad_grad(s, x, y, dx, **window)


@rule("MaxPool", "MaxPoolV2", "MaxPool3D")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    [x, *_], [y] = call.inputs, call.outputs
    return pad_with_none(call, _max_pool_grad(s, call, x, y, dy))


@rule("MaxPoolGrad", "MaxPoolGradV2", "MaxPool3DGrad")
@rule("MaxPoolGradGrad", "MaxPoolGradGradV2", "MaxPool3DGradGrad")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    x, y = call.inputs[:2]
    transpose = _max_pool_grad if "GradGrad" in call.type else _max_pool_grad_grad
    grad = transpose(s, call, x, y, dz)
    return pad_with_none(call, ops.zeros_like(s, x), ops.zeros_like(s, y), grad)


@rule("MaxPoolWithArgmax")
def _(s: Scope, call: Call, dy: Tensor, _dargmax: None) -> Gradients:
    window = _window(call) | attrs_of(call, "include_batch_in_index")
    x, argmax = call.inputs[0], call.outputs[1]
    return [ops.max_pool_grad_with_argmax(s, x, dy, argmax, **window)]


@rule("FractionalAvgPool")
def _(s: Scope, call: Call, dy: Tensor, *_dedges: None) -> Gradients:
    _, rows, columns = call.outputs
    sizes = ops.shape(s, call.inputs[0], out_type=dtypes.int64)
    overlap = attrs_of(call, "overlapping")
    return [ops.fractional_avg_pool_grad(s, sizes, dy, rows, columns, **overlap)]


@rule("FractionalMaxPool")
def _(s: Scope, call: Call, dy: Tensor, *_dedges: None) -> Gradients:
    [x], (y, rows, columns) = call.inputs, call.outputs
    overlap = attrs_of(call, "overlapping")
    return [ops.fractional_max_pool_grad(s, x, y, dy, rows, columns, **overlap)]


@rule("Dilation2D")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, w = call.inputs
    window = attrs_of(call, "strides", "rates", "padding")
    return if_needed(
        call,
        lambda: ops.dilation2d_backprop_input(s, x, w, dy, **window),
        lambda: ops.dilation2d_backprop_filter(s, x, w, dy, **window),
    )

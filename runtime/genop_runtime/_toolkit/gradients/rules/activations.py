"""Activations, their fused backward kernels, softmax and biases."""

from collections.abc import Callable

from . import Call, Gradients, Scope, Tensor, ops, rule
from .common import attrs_of, if_needed

_SELU_SCALE = 1.0507009873554805
_SELU_FLOOR = 1.6732632423543772 * _SELU_SCALE
_RELU_GRADS: dict[str, Callable[..., Tensor]] = {
    "Relu": ops.relu_grad,
    "Relu6": ops.relu6_grad,
    "LeakyRelu": ops.leaky_relu_grad,
}


@rule(*_RELU_GRADS)
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    if (name := call.rule_name) == "LeakyRelu":
        return [ops.leaky_relu_grad(s, dy, call.inputs[0], alpha=call.attr("alpha"))]
    return [_RELU_GRADS[name](s, dy, call.outputs[0])]


@rule("ReluGrad", "Relu6Grad", "LeakyReluGrad")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    x, alpha = call.inputs[1], attrs_of(call, "alpha")
    op = _RELU_GRADS[call.type.removesuffix("Grad")]
    return if_needed(call, lambda: op(s, dz, x, **alpha), lambda: ops.zeros_like(s, x))


@rule("Elu", "Selu")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    # The fused kernels read the output, in which rounding may have lost x.
    [x] = call.inputs
    is_linear = x >= 0
    dydx = ops.exp(s, ops.select_v2(s, is_linear, 0, x))
    if call.type == "Selu":
        dydx = ops.select_v2(s, is_linear, _SELU_SCALE, _SELU_FLOOR * dydx)
    return [dy * dydx]


@rule("EluGrad", "SeluGrad")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    dy, y = call.inputs
    kernel = ops.elu_grad if call.type == "EluGrad" else ops.selu_grad
    return if_needed(
        call, lambda: kernel(s, dz, y), lambda: ops.select_v2(s, y < 0, dz * dy, 0)
    )


@rule("Softplus")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [dy * ops.sigmoid(s, call.inputs[0])]


@rule("SoftplusGrad")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    dy, x = call.inputs
    ddy = dz * ops.sigmoid(s, x)
    return if_needed(call, lambda: ddy, lambda: ddy * dy * ops.sigmoid(s, -x))


@rule("Softsign")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [ops.softsign_grad(s, dy, call.inputs[0])]


@rule("SoftsignGrad")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    dy, x = call.inputs
    ddy = ops.softsign_grad(s, dz, x)
    return if_needed(
        call, lambda: ddy, lambda: ddy * dy * ops.sign(s, x) * -2 / (abs(x) + 1)
    )


def softmax_grad(s: Scope, y: Tensor, dy: Tensor) -> Tensor:
    """Return the gradient of the logits whose softmax is `y`."""
    dx: Tensor = (dy - ops.sum(s, dy * y, -1, keep_dims=True)) * y
    return dx


@rule("Softmax")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [softmax_grad(s, call.outputs[0], dy)]


@rule("LogSoftmax")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [dy - ops.sum(s, dy, -1, keep_dims=True) * ops.exp(s, call.outputs[0])]


@rule("BiasAdd", "BiasAddV1")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    layout = attrs_of(call, "data_format")
    return if_needed(call, lambda: dy, lambda: ops.bias_add_grad(s, dy, **layout))


@rule("BiasAddGrad")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    zeros = ops.zeros_like(s, call.inputs[0])
    return [ops.bias_add(s, zeros, dy, data_format=call.attr("data_format"))]

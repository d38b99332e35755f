"""Activations, their fused backward kernels, softmax and biases."""

from collections.abc import Callable

from ... import _ops as ops
from ..._core.call import Call
from ..._core.scope import Scope
from ..._core.tensor import Tensor
from ..registry import Gradients, rule
from .common import attrs_of, if_needed

_SELU_SCALE = 1.0507009873554805
_SELU_FLOOR = 1.6732632423543772 * _SELU_SCALE


@rule("Relu")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [ops.relu_grad(s, dy, call.outputs[0])]


@rule("Relu6")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [ops.relu6_grad(s, dy, call.outputs[0])]


@rule("LeakyRelu")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [ops.leaky_relu_grad(s, dy, call.inputs[0], alpha=call.attr("alpha"))]


@rule("ReluGrad", "Relu6Grad", "LeakyReluGrad")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    x = call.inputs[1]
    kernels: dict[str, Callable[..., Tensor]] = {
        "ReluGrad": ops.relu_grad,
        "Relu6Grad": ops.relu6_grad,
        "LeakyReluGrad": ops.leaky_relu_grad,
    }
    return if_needed(
        call,
        lambda: kernels[call.type](s, dz, x, **attrs_of(call, "alpha")),
        lambda: ops.zeros_like(s, x),
    )


@rule("Elu", "Selu")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    # Not by the fused kernels, which read a result that has rounded x away.
    [x] = call.inputs
    is_linear = x >= 0
    slope = ops.exp(s, ops.select_v2(s, is_linear, 0, x))
    if call.type == "Selu":
        slope = ops.select_v2(s, is_linear, _SELU_SCALE, _SELU_FLOOR * slope)
    return [dy * slope]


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
    slope = dz * ops.sigmoid(s, x)
    return if_needed(call, lambda: slope, lambda: slope * dy * ops.sigmoid(s, -x))


@rule("Softsign")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [ops.softsign_grad(s, dy, call.inputs[0])]


@rule("SoftsignGrad")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    dy, x = call.inputs
    slope = ops.softsign_grad(s, dz, x)
    return if_needed(
        call, lambda: slope, lambda: slope * dy * ops.sign(s, x) * -2 / (abs(x) + 1)
    )


def through_softmax(s: Scope, y: Tensor, dy: Tensor) -> Tensor:
    """The gradient of the logits whose softmax is `y`."""
    dx: Tensor = (dy - ops.sum(s, dy * y, -1, keep_dims=True)) * y
    return dx


@rule("Softmax")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [through_softmax(s, call.outputs[0], dy)]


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

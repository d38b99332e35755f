"""Ops that round as a quantized model would. Gradients pass straight through."""

from . import Call, Gradients, Scope, Tensor, ops, rule
from .common import attrs_of, pad_with_none


@rule("QuantizeAndDequantize", "QuantizeAndDequantizeV2", "QuantizeAndDequantizeV3")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return pad_with_none(call, dy)


@rule("QuantizeAndDequantizeV4")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, low, high = call.inputs
    axis = call.attr("axis")
    return ops.quantize_and_dequantize_v4_grad(s, dy, x, low, high, axis=axis)


@rule("QuantizeAndDequantizeV4Grad")
def _(s: Scope, call: Call, dy: Tensor, *_: Tensor) -> Gradients:
    # It masks its first input, and gives zeros for the bounds.
    (x, low, high), axis = call.inputs[1:], call.attr("axis")
    grads = ops.quantize_and_dequantize_v4_grad(s, dy, x, low, high, axis=axis)
    return pad_with_none(call, grads.input_backprop)


@rule("FakeQuantWithMinMaxArgs")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    attrs = attrs_of(call, "min", "max", "num_bits", "narrow_range")
    return [ops.fake_quant_with_min_max_args_gradient(s, dy, call.inputs[0], **attrs)]


@rule("FakeQuantWithMinMaxVars", "FakeQuantWithMinMaxVarsPerChannel")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    (x, low, high), attrs = call.inputs, attrs_of(call, "num_bits", "narrow_range")
    if call.type.endswith("PerChannel"):
        per_channel = ops.fake_quant_with_min_max_vars_per_channel_gradient
        return per_channel(s, dy, x, low, high, **attrs)
    return ops.fake_quant_with_min_max_vars_gradient(s, dy, x, low, high, **attrs)

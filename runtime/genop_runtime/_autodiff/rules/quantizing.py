"""Ops that round as a quantized model would. Gradients pass straight through."""

from ... import _ops as ops
from ..._core.call import Call
from ..._core.scope import Scope
from ..._core.tensor import Tensor
from ..registry import Gradients, rule
from .common import attrs_of, first_only


@rule("QuantizeAndDequantize", "QuantizeAndDequantizeV2", "QuantizeAndDequantizeV3")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return first_only(call, dy)


@rule("QuantizeAndDequantizeV4")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, low, high = call.inputs
    axis = call.attr("axis")
    return ops.quantize_and_dequantize_v4_grad(s, dy, x, low, high, axis=axis)


@rule("QuantizeAndDequantizeV4Grad")
def _(s: Scope, call: Call, dy: Tensor, *_: Tensor) -> Gradients:
    # It masks its first input, and gives zeros for the bounds.
    (x, low, high), axis = call.inputs[1:], call.attr("axis")
    masked = ops.quantize_and_dequantize_v4_grad(s, dy, x, low, high, axis=axis)
    return first_only(call, masked.input_backprop)


@rule("FakeQuantWithMinMaxArgs")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    grid = attrs_of(call, "min", "max", "num_bits", "narrow_range")
    return [ops.fake_quant_with_min_max_args_gradient(s, dy, call.inputs[0], **grid)]


@rule("FakeQuantWithMinMaxVars")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    (x, low, high), grid = call.inputs, attrs_of(call, "num_bits", "narrow_range")
    return ops.fake_quant_with_min_max_vars_gradient(s, dy, x, low, high, **grid)


@rule("FakeQuantWithMinMaxVarsPerChannel")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    (x, low, high), grid = call.inputs, attrs_of(call, "num_bits", "narrow_range")
    return ops.fake_quant_with_min_max_vars_per_channel_gradient(
        s, dy, x, low, high, **grid
    )

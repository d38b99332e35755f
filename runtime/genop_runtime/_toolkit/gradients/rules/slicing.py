"""Ops that slice a tensor, or write one into a slice of a larger tensor."""

from . import Call, Gradients, Scope, Tensor, dtypes, ops, rule
from .common import attrs_of, cast, pad_with_none, shape_of, sum_to
from .index_maps import falses_like, fill_value_grad, pad_to

_MASKS = "begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"


@rule("Slice")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, begin, _ = call.inputs
    return pad_with_none(call, pad_to(s, dy, shape_of(s, x), begin))


@rule("StridedSlice")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, *key = call.inputs
    dtype = dtypes.int64 if key[0].dtype is dtypes.int64 else dtypes.int32
    shape, begin, end, strides = (cast(s, v, dtype) for v in (shape_of(s, x), *key))
    masks = attrs_of(call, *_MASKS)
    dx = ops.strided_slice_grad(s, shape, begin, end, strides, dy, **masks)
    return pad_with_none(call, dx)


@rule("StridedSliceGrad")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    _, begin, end, strides, _ = call.inputs
    block = ops.strided_slice(s, dy, begin, end, strides, **attrs_of(call, *_MASKS))
    return [None, None, None, None, block]


@rule("TensorStridedSliceUpdate")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    _, begin, end, strides, value = call.inputs
    masks, zeros = attrs_of(call, *_MASKS), ops.zeros_like(s, value)
    rest = ops.tensor_strided_slice_update(s, dy, begin, end, strides, zeros, **masks)
    block = ops.strided_slice(s, dy, begin, end, strides, **masks)
    return [rest, None, None, None, sum_to(s, block, value)]


@rule("Pad", "PadV2")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, paddings, *fill_value = call.inputs
    dx = ops.slice(s, dy, cast(s, paddings, dtypes.int32)[:, 0], shape_of(s, x))
    if not fill_value or not call.needs[2]:
        return pad_with_none(call, dx)
    border = ops.pad_v2(s, falses_like(s, x), paddings, True)
    return [dx, None, fill_value_grad(s, border, dy, fill_value[0])]


@rule("MirrorPad")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, paddings = call.inputs
    # The kernel rejects an empty axis, so pad such an axis with one element.
    shape = shape_of(s, x)
    padded = ops.pad(s, dy, (1 - ops.sign(s, shape))[:, None] * [0, 1])
    dx = ops.mirror_pad_grad(s, padded, paddings, call.attr("mode"))
    return [ops.slice(s, dx, ops.zeros_like(s, shape), shape), None]


@rule("MirrorPadGrad")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [ops.mirror_pad(s, dy, call.inputs[1], call.attr("mode")), None]

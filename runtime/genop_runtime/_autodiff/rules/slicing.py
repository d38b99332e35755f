"""Ops that cut a block out of a tensor, or set one in a larger tensor."""

from ... import _ops as ops
from ... import dtypes
from ..._core.call import Call
from ..._core.scope import Scope
from ..._core.tensor import Tensor
from ..registry import Gradients, rule
from .common import attrs_of, cast, first_only, shape_of, sum_to
from .places import falses_like, of_filler, pad_to

_MASKS = "begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"


@rule("Slice")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, begin, _ = call.inputs
    return first_only(call, pad_to(s, dy, shape_of(s, x), begin))


@rule("StridedSlice")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, *key = call.inputs
    dtype = dtypes.int64 if key[0].dtype is dtypes.int64 else dtypes.int32
    shape, begin, end, strides = (cast(s, v, dtype) for v in (shape_of(s, x), *key))
    masks = attrs_of(call, *_MASKS)
    dx = ops.strided_slice_grad(s, shape, begin, end, strides, dy, **masks)
    return first_only(call, dx)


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
    x, paddings, *filler = call.inputs
    dx = ops.slice(s, dy, cast(s, paddings, dtypes.int32)[:, 0], shape_of(s, x))
    if not filler or not call.needs[2]:
        return first_only(call, dx)
    border = ops.pad_v2(s, falses_like(s, x), paddings, True)
    return [dx, None, of_filler(s, border, dy, filler[0])]


@rule("MirrorPad")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, paddings = call.inputs
    # The kernel refuses an empty axis, so such an axis is lent one element.
    shape = shape_of(s, x)
    lent = ops.pad(s, dy, (1 - ops.sign(s, shape))[:, None] * [0, 1])
    dx = ops.mirror_pad_grad(s, lent, paddings, call.attr("mode"))
    return [ops.slice(s, dx, ops.zeros_like(s, shape), shape), None]


@rule("MirrorPadGrad")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [ops.mirror_pad(s, dy, call.inputs[1], call.attr("mode")), None]

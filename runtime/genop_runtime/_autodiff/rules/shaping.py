"""Ops that reshape, reorder or repeat the elements of one tensor."""

from ... import _ops as ops
from ... import dtypes
from ..._core.call import Call
from ..._core.scope import Scope
from ..._core.tensor import Tensor
from ..registry import Gradients, rule
from .common import attrs_of, cast, conj, first_only, shape_of, sum_to
from .places import numbered, send_back


@rule("Reshape", "ExpandDims", "Squeeze")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return first_only(call, ops.reshape(s, dy, shape_of(s, call.inputs[0])))


@rule("Transpose", "ConjugateTranspose")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    order = cast(s, call.inputs[1], dtypes.int32)
    dx = ops.transpose(s, dy, ops.invert_permutation(s, order % ops.size(s, order)))
    return [dx if call.type == "Transpose" else conj(s, dx), None]


@rule("BroadcastTo")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [sum_to(s, dy, call.inputs[0]), None]


@rule("Fill")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [None, sum_to(s, dy, call.inputs[1])]


@rule("Tile")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, multiples = call.inputs
    pairs = ops.pack(s, [cast(s, multiples, dtypes.int32), shape_of(s, x)], axis=1)
    tiles = ops.reshape(s, dy, ops.reshape(s, pairs, [-1]))
    return [ops.sum(s, tiles, ops.range(s, 0, ops.size(s, pairs), 2)), None]


@rule("Reverse")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [ops.reverse(s, dy, call.inputs[1]), None]


@rule("ReverseV2")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [ops.reverse_v2(s, dy, call.inputs[1]), None]


@rule("ReverseSequence")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    axes = attrs_of(call, "seq_dim", "batch_dim")
    return [ops.reverse_sequence(s, dy, call.inputs[1], **axes), None]


@rule("Roll")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    _, shift, axis = call.inputs
    return [ops.roll(s, dy, -shift, axis), None, None]


@rule("SpaceToBatch")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [ops.batch_to_space(s, dy, call.inputs[1], call.attr("block_size")), None]


@rule("BatchToSpace")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [ops.space_to_batch(s, dy, call.inputs[1], call.attr("block_size")), None]


@rule("SpaceToBatchND")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    _, block, paddings = call.inputs
    return [ops.batch_to_space_nd(s, dy, block, paddings), None, None]


@rule("BatchToSpaceND")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    _, block, crops = call.inputs
    return [ops.space_to_batch_nd(s, dy, block, crops), None, None]


@rule("SpaceToDepth")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [ops.depth_to_space(s, dy, **attrs_of(call, "block_size", "data_format"))]


@rule("DepthToSpace")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [ops.space_to_depth(s, dy, **attrs_of(call, "block_size", "data_format"))]


@rule("ExtractImagePatches", "ExtractVolumePatches")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    shape = shape_of(s, call.inputs[0])
    pixels = numbered(s, shape[:-1])[..., None] + 1  # The padding is 0.
    window = attrs_of(call, "ksizes", "strides", "padding")
    if call.type == "ExtractImagePatches":
        taken = ops.extract_image_patches(s, pixels, rates=call.attr("rates"), **window)
    else:
        taken = ops.extract_volume_patches(s, pixels, **window)
    by_pixel = ops.reshape(s, dy, ops.concat_v2(s, [shape_of(s, taken), shape[-1:]], 0))
    return [send_back(s, by_pixel, taken - 1, shape, shape[:-1])]

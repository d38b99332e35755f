"""Ops that reshape, reorder or repeat the elements of one tensor."""

from collections.abc import Callable

from . import Call, Gradients, Scope, Tensor, dtypes, ops, rule
from .common import attrs_of, cast, conj, pad_with_none, shape_of, sum_to
from .index_maps import flat_indices, scatter_grad

_INVERSES: dict[str, tuple[Callable[..., Tensor], *tuple[str, ...]]] = {
    "Reverse": (ops.reverse,),
    "ReverseV2": (ops.reverse_v2,),
    "ReverseSequence": (ops.reverse_sequence, "seq_dim", "batch_dim"),
    "SpaceToBatch": (ops.batch_to_space, "block_size"),
    "BatchToSpace": (ops.space_to_batch, "block_size"),
    "SpaceToBatchND": (ops.batch_to_space_nd,),
    "BatchToSpaceND": (ops.space_to_batch_nd,),
    "SpaceToDepth": (ops.depth_to_space, "block_size", "data_format"),
    "DepthToSpace": (ops.space_to_depth, "block_size", "data_format"),
}
"""For each op, the op that undoes it, and the attrs to pass on to that."""


@rule("Reshape", "ExpandDims", "Squeeze")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return pad_with_none(call, ops.reshape(s, dy, shape_of(s, call.inputs[0])))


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


@rule(*_INVERSES)
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    inverse, *attrs = _INVERSES[call.rule_name]
    dx = inverse(s, dy, *call.inputs[1:], **attrs_of(call, *attrs))
    return pad_with_none(call, dx)


@rule("Roll")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    _, shift, axis = call.inputs
    return [ops.roll(s, dy, -shift, axis), None, None]


@rule("ExtractImagePatches", "ExtractVolumePatches")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    shape = shape_of(s, call.inputs[0])
    pixels = flat_indices(s, shape[:-1])[..., None] + 1  # The padding is 0.
    window = attrs_of(call, "ksizes", "strides", "padding")
    if call.type == "ExtractImagePatches":
        taken = ops.extract_image_patches(s, pixels, rates=call.attr("rates"), **window)
    else:
        taken = ops.extract_volume_patches(s, pixels, **window)
    by_pixel = ops.reshape(s, dy, ops.concat_v2(s, [shape_of(s, taken), shape[-1:]], 0))
    return [scatter_grad(s, by_pixel, taken - 1, shape, shape[:-1])]

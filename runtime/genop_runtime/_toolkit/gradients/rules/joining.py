"""Ops that concatenate tensors, or split one into several."""

from collections.abc import Sequence

from . import Call, Gradients, Scope, Tensor, dtypes, ops, rule
from .common import cast, shape_of
from .index_maps import drop_overwritten, flat_indices


@rule("Pack")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return ops.unpack(s, dy, len(call.inputs), axis=call.attr("axis"))


@rule("Unpack")
def _(s: Scope, call: Call, *dys: Tensor) -> Gradients:
    return [ops.pack(s, dys, axis=call.attr("axis"))]


@rule("Concat")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    axis, *xs = call.inputs
    return [None, *_split_like(s, dy, xs, axis)]


@rule("ConcatV2")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    *xs, axis = call.inputs
    return [*_split_like(s, dy, xs, axis), None]


@rule("Split")
def _(s: Scope, call: Call, *dys: Tensor) -> Gradients:
    return [None, _join(s, dys, call.inputs[0])]


@rule("SplitV")
def _(s: Scope, call: Call, *dys: Tensor) -> Gradients:
    return [_join(s, dys, call.inputs[2]), None, None]


@rule("DynamicPartition")
def _(s: Scope, call: Call, *dys: Tensor) -> Gradients:
    x, partitions = call.inputs
    rows = flat_indices(s, shape_of(s, partitions))
    sources = ops.dynamic_partition(s, rows, partitions, len(dys))
    return [ops.reshape(s, ops.dynamic_stitch(s, sources, dys), shape_of(s, x)), None]


@rule("DynamicStitch", "ParallelDynamicStitch")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    count = call.attr("N")
    indices = [ops.reshape(s, each, [-1]) for each in call.inputs[:count]]
    targets = _join(s, indices, 0)
    kept = drop_overwritten(s, ops.gather_v2(s, dy, targets, 0), targets)
    pairs = zip(_split_like(s, kept, indices, s.constant(0)), call.inputs[count:])
    return [None] * count + [ops.reshape(s, dx, shape_of(s, x)) for dx, x in pairs]


def _join(s: Scope, parts: Sequence[Tensor], axis: Tensor | int) -> Tensor:
    return ops.concat_v2(s, parts, axis) if len(parts) > 1 else parts[0]


def _split_like(
    s: Scope, whole: Tensor, parts: Sequence[Tensor], axis: Tensor
) -> Sequence[Tensor]:
    known = [x.shape for x in parts]
    if all(shape is not None and None not in shape for shape in known):
        shapes = s.constant(known, dtypes.int32)
    else:
        shapes = ops.pack(s, [shape_of(s, x) for x in parts])
    axis = ops.reshape(s, cast(s, axis, dtypes.int32), [])
    return ops.split_v(s, whole, shapes[:, axis], axis, len(parts))

"""Ops on ragged tensors, which are given as row partitions and values."""

from . import Call, Gradients, Scope, Tensor, ops, rule
from .common import shape_of
from .index_maps import fill_value_grad, flat_indices, scatter_grad


@rule("RaggedGather")
def _(s: Scope, call: Call, *dys: Tensor) -> Gradients:
    *splits, x, indices = call.inputs
    shape, depth = shape_of(s, x), call.attr("OUTPUT_RAGGED_RANK")
    taken = ops.ragged_gather(s, splits, flat_indices(s, shape[:1]), indices, depth)
    dx = scatter_grad(s, dys[-1], taken.output_dense_values, shape, shape[:1])
    return [*[None] * len(splits), dx, None]


@rule("RaggedTensorToTensor")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    shape, x, fill_value, *partitions = call.inputs
    sizes, kinds = shape_of(s, x), call.attr("row_partition_types")
    numbers = flat_indices(s, sizes)
    sources = ops.ragged_tensor_to_tensor(s, shape, numbers, -1, partitions, kinds)
    dx = scatter_grad(s, dy, sources, sizes)
    dfill = fill_value_grad(s, sources < 0, dy, fill_value)
    return [None, dx, dfill, *[None] * len(partitions)]


@rule("RaggedTensorToSparse")
def _(s: Scope, call: Call, _: None, dy: Tensor, __: None) -> Gradients:
    *splits, x = call.inputs
    return [*[None] * len(splits), ops.reshape(s, dy, shape_of(s, x))]

"""Ops on ragged tensors, which are given as row partitions and values."""

from ... import _ops as ops
from ..._core.call import Call
from ..._core.scope import Scope
from ..._core.tensor import Tensor
from ..registry import Gradients, rule
from .common import shape_of
from .places import numbered, of_filler, send_back


@rule("RaggedGather")
def _(s: Scope, call: Call, *dys: Tensor) -> Gradients:
    *splits, x, indices = call.inputs
    shape, depth = shape_of(s, x), call.attr("OUTPUT_RAGGED_RANK")
    taken = ops.ragged_gather(s, splits, numbered(s, shape[:1]), indices, depth)
    dx = send_back(s, dys[-1], taken.output_dense_values, shape, shape[:1])
    return [*[None] * len(splits), dx, None]


@rule("RaggedTensorToTensor")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    shape, x, filler, *partitions = call.inputs
    sizes, kinds = shape_of(s, x), call.attr("row_partition_types")
    numbers = numbered(s, sizes)
    origins = ops.ragged_tensor_to_tensor(s, shape, numbers, -1, partitions, kinds)
    dx = send_back(s, dy, origins, sizes)
    return [None, dx, of_filler(s, origins < 0, dy, filler), *[None] * len(partitions)]


@rule("RaggedTensorToSparse")
def _(s: Scope, call: Call, _: None, dy: Tensor, __: None) -> Gradients:
    *splits, x = call.inputs
    return [*[None] * len(splits), ops.reshape(s, dy, shape_of(s, x))]

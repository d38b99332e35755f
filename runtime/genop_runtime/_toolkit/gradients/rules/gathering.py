"""Ops that read or write a tensor at given indices."""

from ...._binding.values.host import Value
from . import Call, Gradients, Scope, Tensor, dtypes, ops, rule
from .common import attrs_of, cast, pad_with_none, shape_of
from .index_maps import flat_indices, masked, scatter_grad


@rule("Gather", "GatherV2", "ResourceGather")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, indices, *given = call.inputs
    shape = _shape_of_value(s, x)
    batch_dims = 0 if call.type == "Gather" else call.attr("batch_dims")
    axis = cast(s, given[0], dtypes.int32) % ops.size(s, shape) if given else batch_dims
    rows = shape[: axis + 1]
    row_ids = flat_indices(s, rows)
    sources = ops.gather_v2(s, row_ids, indices, axis, batch_dims=batch_dims)
    return pad_with_none(call, scatter_grad(s, dy, sources, shape, rows))


@rule("GatherNd", "ResourceGatherNd")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, indices = call.inputs
    shape = _shape_of_value(s, x)
    rows = shape[: shape_of(s, indices)[-1]]
    # An ignored index reads 0, so add 1. The extra axis avoids a scalar at depth 0.
    taken = _gather_nd(s, call, flat_indices(s, rows)[..., None] + 1, indices)
    sources = ops.squeeze(s, taken, axis=[-1]) - 1
    return [scatter_grad(s, dy, sources, shape, rows), None]


@rule("ScatterNd")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [None, _gather_nd(s, call, dy, call.inputs[0]), None]


@rule("TensorScatterAdd", "TensorScatterSub", "ScatterNdNonAliasingAdd")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    dupdates = _gather_nd(s, call, dy, call.inputs[1])
    return [dy, None, -dupdates if call.type == "TensorScatterSub" else dupdates]


@rule("TensorScatterUpdate")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, indices, updates = call.inputs
    # Of several updates to one element, only the one that remains gets a gradient.
    update_ids = flat_indices(s, shape_of(s, updates))
    unset = ops.fill(s, shape_of(s, x), -1)
    sources = ops.tensor_scatter_update(s, unset, indices, update_ids, **_policy(call))
    stays = ops.equal(s, _gather_nd(s, call, sources, indices), update_ids)
    written = masked(s, stays, _gather_nd(s, call, dy, indices))
    return [masked(s, sources < 0, dy), None, written]


@rule("TensorScatterMax", "TensorScatterMin")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    (x, indices, updates), [y] = call.inputs, call.outputs
    # All the values that equal the result share its gradient equally.
    x_wins = ops.cast(s, ops.equal(s, x, y), y.dtype)
    wins = ops.cast(s, ops.equal(s, updates, _gather_nd(s, call, y, indices)), y.dtype)
    share = dy / ops.tensor_scatter_add(s, x_wins, indices, wins, **_policy(call))
    return [share * x_wins, None, _gather_nd(s, call, share, indices) * wins]


def _shape_of_value(s: Scope, x: Tensor) -> Tensor:
    return ops.variable_shape(s, x) if x.dtype is dtypes.resource else shape_of(s, x)


def _gather_nd(s: Scope, call: Call, x: Tensor, indices: Tensor) -> Tensor:
    return ops.gather_nd(s, x, indices, **_policy(call))


def _policy(call: Call) -> dict[str, Value]:
    return attrs_of(call, "bad_indices_policy")

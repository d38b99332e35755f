"""Ops that select or merge elements by their sorted order."""

from . import Call, Gradients, Scope, Tensor, dtypes, ops, rule
from .common import cast, shape_of
from .index_maps import flat_indices, scatter_grad


def _scatter_last_axis(s: Scope, x: Tensor, dy: Tensor, indices: Tensor) -> Tensor:
    """Return zeros like `x`, with `dy` added at `indices` along the last axis."""
    sizes = shape_of(s, x)
    starts = flat_indices(s, sizes[:-1])[..., None] * sizes[-1]
    return scatter_grad(s, dy, starts + cast(s, indices, dtypes.int32), sizes)


@rule("TopKV2")
def _(s: Scope, call: Call, dy: Tensor, _dindices: None) -> Gradients:
    return [_scatter_last_axis(s, call.inputs[0], dy, call.outputs[1]), None]


@rule("NthElement")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    ties = ops.equal(s, call.inputs[0], call.outputs[0][..., None])
    chosen = ops.cast(s, ties, dy.dtype)
    return [chosen * (dy / ops.sum(s, chosen, -1))[..., None], None]


@rule("IsotonicRegression")
def _(s: Scope, call: Call, dy: Tensor, _dsegments: None) -> Gradients:
    [x], (_, segments) = call.inputs, call.outputs
    sums = _scatter_last_axis(s, x, dy, segments)
    counts = _scatter_last_axis(s, x, ops.ones_like(s, dy), segments)
    rows = [-1, shape_of(s, x)[-1]]
    means = ops.reshape(s, ops.div_no_nan(s, sums, counts), rows)
    dx = ops.gather_v2(s, means, ops.reshape(s, segments, rows), 1, batch_dims=1)
    return [ops.reshape(s, dx, shape_of(s, x))]

"""Ops that choose or merge elements by their order."""

from ... import _ops as ops
from ... import dtypes
from ..._core.call import Call
from ..._core.scope import Scope
from ..._core.tensor import Tensor
from ..registry import Gradients, rule
from .common import cast, shape_of
from .places import numbered, send_back


def _sum_along(s: Scope, x: Tensor, dy: Tensor, places: Tensor) -> Tensor:
    """Zeros like `x`, with each of `dy` added at its place along the last axis."""
    sizes = shape_of(s, x)
    starts = numbered(s, sizes[:-1])[..., None] * sizes[-1]
    return send_back(s, dy, starts + cast(s, places, dtypes.int32), sizes)


@rule("TopKV2")
def _(s: Scope, call: Call, dy: Tensor, _dplaces: None) -> Gradients:
    return [_sum_along(s, call.inputs[0], dy, call.outputs[1]), None]


@rule("NthElement")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    ties = ops.equal(s, call.inputs[0], call.outputs[0][..., None])
    chosen = ops.cast(s, ties, dy.dtype)
    return [chosen * (dy / ops.sum(s, chosen, -1))[..., None], None]


@rule("IsotonicRegression")
def _(s: Scope, call: Call, dy: Tensor, _dsegments: None) -> Gradients:
    [x], (_, segments) = call.inputs, call.outputs
    sums = _sum_along(s, x, dy, segments)
    counts = _sum_along(s, x, ops.ones_like(s, dy), segments)
    rows = [-1, shape_of(s, x)[-1]]
    means = ops.reshape(s, ops.div_no_nan(s, sums, counts), rows)
    dx = ops.gather_v2(s, means, ops.reshape(s, segments, rows), 1, batch_dims=1)
    return [ops.reshape(s, dx, shape_of(s, x))]

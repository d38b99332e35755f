"""Ops that reduce axes away, or accumulate along one."""

from collections.abc import Callable
from math import inf

from ... import _ops as ops
from ... import dtypes
from ..._core.call import Call
from ..._core.scope import Scope
from ..._core.tensor import Tensor
from ..registry import Gradients, rule
from .common import axis_mask, cast, conj, divided, real_part, shape_of


def _aligned(s: Scope, call: Call, y: Tensor) -> Tensor:
    """A tensor like the result, reshaped so that it broadcasts against the input."""
    x, axes = call.inputs
    if y.shape == () or call.attr("keep_dims"):
        return y
    if axes.shape in ((), (1,)):
        return ops.expand_dims(s, y, axes)
    is_reduced = axis_mask(s, axes, ops.rank(s, x))
    return ops.reshape(s, y, ops.select_v2(s, is_reduced, 1, shape_of(s, x)))


@rule("Sum", "Mean")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x = call.inputs[0]
    if call.type == "Mean":
        size, means = (ops.size(s, each, out_type=dtypes.int64) for each in (x, dy))
        dy = divided(s, dy, size // ops.maximum(s, means, 1))
    return [ops.broadcast_to(s, _aligned(s, call, dy), shape_of(s, x)), None]


@rule("Max", "Min")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    (x, axes), [y] = call.inputs, call.outputs
    is_best = cast(s, ops.equal(s, x, _aligned(s, call, y)), x.dtype)
    ties = ops.sum(s, is_best, axes, keep_dims=True)
    return [_aligned(s, call, dy) / ties * is_best, None]


@rule("EuclideanNorm")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, norm = call.inputs[0], _aligned(s, call, call.outputs[0])
    return [_aligned(s, call, real_part(s, dy)) * ops.div_no_nan(s, x, norm), None]


@rule("Prod")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    """Each factor's slope is the product of those before it and those after it."""
    x, reduced = call.inputs
    rank = ops.rank(s, x)
    groups = ops.cast(s, axis_mask(s, reduced, rank), dtypes.int32)
    axes = ops.range(s, 0, rank, 1)
    order = ops.concat_v2(s, ops.dynamic_partition(s, axes, groups, 2), 0)
    moved = ops.transpose(s, x, order)
    rows = ops.reshape(
        s, moved, ops.unsorted_segment_prod(s, shape_of(s, x), groups, 2)
    )
    before = ops.cumprod(s, rows, 1, exclusive=True)
    after = ops.cumprod(s, rows, 1, exclusive=True, reverse=True)
    others = ops.reshape(s, before * after, shape_of(s, moved))
    others = ops.transpose(s, others, ops.invert_permutation(s, order))
    return [_aligned(s, call, dy) * conj(s, others), None]


def _scan_back(s: Scope, call: Call, scan: Callable[..., Tensor], dy: Tensor) -> Tensor:
    """For each element, `dy` accumulated over the results that it is a part of."""
    exclusive, reverse = call.attr("exclusive"), not call.attr("reverse")
    return scan(s, dy, call.inputs[1], exclusive=exclusive, reverse=reverse)


@rule("Cumsum")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [_scan_back(s, call, ops.cumsum, dy), None]


@rule("Cumprod")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    """The products with a factor are divided by it, or if it is 0 found without it."""
    x, axis, y = conj(s, call.inputs[0]), call.inputs[1], conj(s, call.outputs[0])
    exclusive, reverse = call.attr("exclusive"), call.attr("reverse")
    is_zero = ops.equal(s, x, 0)
    zeros = ops.cumsum(s, ops.cast(s, is_zero, dtypes.int32), axis, reverse=reverse)
    is_first_zero = is_zero & ops.equal(s, zeros, 1)
    skipping = ops.select_v2(s, is_first_zero, 1, x)
    without = ops.cumprod(s, skipping, axis, exclusive=exclusive, reverse=reverse)
    at_zero = _scan_back(s, call, ops.cumsum, dy * without)
    elsewhere = _scan_back(s, call, ops.cumsum, dy * y) / ops.select_v2(
        s, is_zero, 1, x
    )
    return [ops.select(s, is_first_zero, at_zero, elsewhere), None]


@rule("CumulativeLogsumexp")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    """The sums of dy[j] * exp(x[i] - y[j]), in logarithms, so once for each sign."""
    x, y = call.inputs[0], call.outputs[0]

    def of_positive(weights: Tensor) -> Tensor:
        counts = weights > 0
        logs = ops.log(s, ops.select_v2(s, counts, weights, 1)) - y
        terms = ops.select_v2(s, counts, logs, -inf)
        return ops.exp(s, x + _scan_back(s, call, ops.cumulative_logsumexp, terms))

    return [of_positive(dy) - of_positive(-dy), None]

"""Reductions, and scans along an axis."""

import numpy as np

from . import Call, Gradients, Scope, Tensor, dtypes, ops, rule
from .common import (
    axis_mask,
    cast,
    conj,
    divide_by_count,
    real_part,
    shape_of,
    to_double,
    upcast,
)
from .recurrences import linear_recurrence


def _keep_dims(s: Scope, call: Call, y: Tensor) -> Tensor:
    """Reshape a tensor like the result so that it broadcasts against the input."""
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
        dy = divide_by_count(s, dy, size // ops.maximum(s, means, 1))
    return [ops.broadcast_to(s, _keep_dims(s, call, dy), shape_of(s, x)), None]


@rule("Max", "Min")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    (x, axes), [y] = call.inputs, call.outputs
    is_best = upcast(s, cast(s, ops.equal(s, x, _keep_dims(s, call, y)), x.dtype))
    ties = ops.sum(s, is_best, axes, keep_dims=True)
    shares = upcast(s, _keep_dims(s, call, dy)) / ties * is_best
    return [cast(s, shares, x.dtype), None]


@rule("EuclideanNorm")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, norm = call.inputs[0], _keep_dims(s, call, call.outputs[0])
    return [_keep_dims(s, call, real_part(s, dy)) * ops.div_no_nan(s, x, norm), None]


@rule("Prod")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    """A factor's derivative is the product of those before it and those after it."""
    x, reduced = call.inputs
    rank = ops.rank(s, x)
    is_reduced = axis_mask(s, reduced, rank)
    groups = ops.cast(s, is_reduced, dtypes.int32)
    axes = ops.range(s, 0, rank, 1)
    order = ops.concat_v2(s, ops.dynamic_partition(s, axes, groups, 2), 0)
    transposed = ops.transpose(s, x, order)
    sizes = ops.select_v2(s, ops.pack(s, [~is_reduced, is_reduced]), shape_of(s, x), 1)
    rows = ops.reshape(s, transposed, ops.prod(s, sizes, 1))
    before = ops.cumprod(s, rows, 1, exclusive=True)
    after = ops.cumprod(s, rows, 1, exclusive=True, reverse=True)
    others = ops.reshape(s, before * after, shape_of(s, transposed))
    others = ops.transpose(s, others, ops.invert_permutation(s, order))
    return [_keep_dims(s, call, dy) * conj(s, others), None]


@rule("Cumsum")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    exclusive, reverse = call.attr("exclusive"), not call.attr("reverse")
    return [
        ops.cumsum(s, dy, call.inputs[1], exclusive=exclusive, reverse=reverse),
        None,
    ]


@rule("Cumprod")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    """Multiply the factors before each by a weighted sum of those after it."""
    x, axis = to_double(s, conj(s, call.inputs[0])), call.inputs[1]
    before = ops.cumprod(s, x, axis, exclusive=True, reverse=call.attr("reverse"))
    after = _sum_later(s, call, to_double(s, dy), _following(s, call, x))
    return [cast(s, ops.mul_no_nan(s, after, before), dy.dtype), None]


@rule("CumulativeLogsumexp")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    """Sum dy[j] * exp(x[i] - y[j]), from ratios of neighbours that cannot overflow."""
    x, axis = to_double(s, call.inputs[0]), call.inputs[1]
    y = ops.cumulative_logsumexp(s, x, axis, reverse=call.attr("reverse"))
    y = ops.maximum(s, y, np.finfo(float).min / 2)  # -inf minus itself is NaN.
    ratios = ops.exp(s, y - _following(s, call, y, np.inf))
    dx = ops.exp(s, x - y) * _sum_later(s, call, to_double(s, dy), ratios)
    return [cast(s, dx, dy.dtype), None]


def _following(s: Scope, call: Call, x: Tensor, last: float = 0) -> Tensor:
    """Return each element's successor in a scan."""
    axis, reverse = call.inputs[1], call.attr("reverse")
    ones = ops.fill(s, shape_of(s, x), 1)
    is_last = ops.cumsum(s, ones, axis, reverse=not reverse) == 1
    return ops.select_v2(s, is_last, last, ops.roll(s, x, 1 if reverse else -1, axis))


def _sum_later(s: Scope, call: Call, dy: Tensor, factors: Tensor) -> Tensor:
    """Sum `dy` over the outputs that have each element, times the factors between."""
    if call.attr("exclusive"):
        dy = _following(s, call, dy)
    return linear_recurrence(
        s, factors, dy, 1 if call.attr("reverse") else -1, call.inputs[1]
    )

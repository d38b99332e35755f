"""Reductions, and scans along an axis."""

from collections.abc import Callable
from math import inf

from ... import Call, Scope, Tensor, dtypes
from ... import _ops as ops
from ..registry import Gradients, rule
from .common import axis_mask, cast, conj, divide_by_count, real_part, shape_of
from .recurrences import if_any_zero, linear_recurrence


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
    is_best = cast(s, ops.equal(s, x, _keep_dims(s, call, y)), x.dtype)
    ties = ops.sum(s, is_best, axes, keep_dims=True)
    return [_keep_dims(s, call, dy) / ties * is_best, None]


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


def _scan_grad(s: Scope, call: Call, scan: Callable[..., Tensor], dy: Tensor) -> Tensor:
    """For each element, accumulate `dy` over the outputs that include it."""
    exclusive, reverse = call.attr("exclusive"), not call.attr("reverse")
    return scan(s, dy, call.inputs[1], exclusive=exclusive, reverse=reverse)


@rule("Cumsum")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [_scan_grad(s, call, ops.cumsum, dy), None]


@rule("Cumprod")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, axis, y = conj(s, call.inputs[0]), call.inputs[1], conj(s, call.outputs[0])
    reverse = call.attr("reverse")

    def by_division(s: Scope) -> Tensor:
        return ops.real_div(s, _scan_grad(s, call, ops.cumsum, dy * y), x)

    def by_recurrence(s: Scope) -> Tensor:
        """Multiply the factors before each by a weighted sum of those after it."""
        shift, ones = 1 if reverse else -1, ops.fill(s, shape_of(s, x), 1)
        is_last = ops.equal(s, ops.cumsum(s, ones, axis, reverse=not reverse), 1)

        def following(values: Tensor) -> Tensor:
            return ops.select_v2(s, is_last, 0, ops.roll(s, values, shift, axis))

        weights = following(dy) if call.attr("exclusive") else dy
        after = linear_recurrence(s, following(x), weights, shift, axis)
        before = ops.cumprod(s, x, axis, exclusive=True, reverse=reverse)
        return ops.mul_no_nan(s, after, before)

    return [if_any_zero(s, x, by_recurrence, by_division), None]


@rule("CumulativeLogsumexp")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    """Sum dy[j] * exp(x[i] - y[j]) in log space, separately for each sign of dy."""
    x, y = call.inputs[0], call.outputs[0]

    def of_positive(weights: Tensor) -> Tensor:
        counts = weights > 0
        logs = ops.log(s, ops.select_v2(s, counts, weights, 1)) - y
        terms = ops.select_v2(s, counts, logs, -inf)
        return ops.exp(s, x + _scan_grad(s, call, ops.cumulative_logsumexp, terms))

    return [of_positive(dy) - of_positive(-dy), None]

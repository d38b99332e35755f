"""Ops that reduce the rows of each segment to one."""

from collections.abc import Callable

from . import Call, Gradients, Scope, Tensor, dtypes, ops, rule
from .common import (
    cast,
    conj,
    divide_by_count,
    pad_with_none,
    shape_of,
    to_double,
    upcast,
)
from .recurrences import linear_recurrence


def _gather_segments(s: Scope, call: Call, y: Tensor) -> Tensor:
    """For each input row, return its segment's row of `y`, or zeros if it has none."""
    ids = call.inputs[1]
    if call.type.startswith("Unsorted"):  # A negative id drops its row.
        y = ops.concat_v2(s, [ops.sum(s, y[:0], 0, keep_dims=True), y], 0)
        ids = ops.maximum(s, ops.cast(s, ids, dtypes.int64) + 1, 0)
    return ops.gather_v2(s, y, ids, 0)


def _reduce(s: Scope, call: Call, op: Callable[..., Tensor], x: Tensor) -> Tensor:
    """Reduce `x` over the same segments as the call."""
    return op(s, x, call.inputs[1], shape_of(s, call.outputs[0])[0])


def _count(s: Scope, call: Call, mask: Tensor) -> Tensor:
    return _reduce(s, call, ops.unsorted_segment_sum, ops.cast(s, mask, dtypes.int32))


def _sizes(s: Scope, ids: Tensor, y: Tensor) -> Tensor:
    """Return each segment's number of rows, shaped to broadcast against `y`."""
    shape = shape_of(s, y)
    counts = ops.unsorted_segment_sum(s, ops.ones_like(s, ids), ids, shape[0])
    column = ops.concat_v2(s, [shape[:1], ops.ones_like(s, shape[1:])], 0)
    return ops.reshape(s, counts, column)


@rule("SegmentSum", "UnsortedSegmentSum")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return pad_with_none(call, _gather_segments(s, call, dy))


@rule("SegmentMean")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    shares = divide_by_count(s, dy, _sizes(s, call.inputs[1], dy))
    return pad_with_none(call, _gather_segments(s, call, shares))


@rule("SegmentMax", "SegmentMin", "UnsortedSegmentMax", "UnsortedSegmentMin")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    is_best = ops.equal(s, call.inputs[0], _gather_segments(s, call, call.outputs[0]))
    shares = _gather_segments(s, call, divide_by_count(s, dy, _count(s, call, is_best)))
    return pad_with_none(call, ops.select_v2(s, is_best, shares, 0))


@rule("SegmentProd", "UnsortedSegmentProd")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    x, ids = call.inputs[:2]
    others = _product_of_others(s, to_double(s, conj(s, x)), ids)
    dx = ops.mul_no_nan(s, others, to_double(s, _gather_segments(s, call, dy)))
    return pad_with_none(call, cast(s, dx, x.dtype))


def _product_of_others(s: Scope, x: Tensor, ids: Tensor) -> Tensor:
    """For each row of `x`, multiply the other rows of its segment."""
    count = ops.size(s, ids)
    ids, order = ops.top_k_v2(
        s, ops.reshape(s, cast(s, ids, dtypes.int64), [-1]), count
    )
    width = ops.size(s, x) // ops.maximum(s, count, 1)
    rows = ops.gather_v2(s, ops.reshape(s, x, [count, width]), order, 0)
    index, products = ops.range(s, 0, count, 1), []
    for shift in 1, -1:  # The rows before it, and those after it.
        in_range = ops.equal(s, ops.roll(s, index, shift, 0) + shift, index)
        continues = (in_range & ops.equal(s, ops.roll(s, ids, shift, 0), ids))[:, None]
        factors = ops.select_v2(s, continues, ops.roll(s, rows, shift, 0), 0)
        starts = ops.select_v2(s, continues, 0, ops.ones_like(s, rows))
        products.append(linear_recurrence(s, factors, starts, shift, 0))
    others = ops.gather_v2(
        s, ops.mul(s, *products), ops.invert_permutation(s, order), 0
    )
    return ops.reshape(s, others, shape_of(s, x))


@rule("SparseSegmentSum", "SparseSegmentSumWithNumSegments")
@rule("SparseSegmentMean", "SparseSegmentMeanWithNumSegments")
@rule("SparseSegmentSqrtN", "SparseSegmentSqrtNWithNumSegments")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    # The fused kernels return uninitialized memory if there are no indices.
    x, indices, ids = call.inputs[:3]
    shape, shares = shape_of(s, x), upcast(s, dy)
    if "Sum" not in call.type:
        counts = cast(s, ops.maximum(s, _sizes(s, ids, dy), 1), shares.dtype)
        shares /= counts if "Mean" in call.type else ops.sqrt(s, counts)
    rows = ops.gather_v2(s, shares, ids, 0)
    dx = ops.unsorted_segment_sum(s, rows, indices, shape[0])
    return pad_with_none(call, cast(s, dx, x.dtype))

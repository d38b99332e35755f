"""Ops that reduce the rows of each segment to one."""

from collections.abc import Callable

from ... import _ops as ops
from ... import dtypes
from ..._core.call import Call
from ..._core.scope import Scope
from ..._core.tensor import Tensor
from ..registry import Gradients, rule
from .common import cast, conj, divided, first_only, shape_of, widened


def _spread(s: Scope, call: Call, y: Tensor) -> Tensor:
    """For each row of the data, its segment's row of `y`, or zeros if it has none."""
    ids = call.inputs[1]
    if call.type.startswith("Unsorted"):  # A negative id drops its row.
        y = ops.concat_v2(s, [ops.sum(s, y[:0], 0, keep_dims=True), y], 0)
        ids = ops.maximum(s, ops.cast(s, ids, dtypes.int64) + 1, 0)
    return ops.gather_v2(s, y, ids, 0)


def _reduced(s: Scope, call: Call, by: Callable[..., Tensor], x: Tensor) -> Tensor:
    """Another tensor, reduced over the same segments."""
    return by(s, x, call.inputs[1], shape_of(s, call.outputs[0])[0])


def _count(s: Scope, call: Call, mask: Tensor) -> Tensor:
    return _reduced(s, call, ops.unsorted_segment_sum, ops.cast(s, mask, dtypes.int32))


def _sizes(s: Scope, ids: Tensor, y: Tensor) -> Tensor:
    """How many rows each segment has, in a shape that broadcasts against `y`."""
    shape = shape_of(s, y)
    counts = ops.unsorted_segment_sum(s, ops.ones_like(s, ids), ids, shape[0])
    column = ops.concat_v2(s, [shape[:1], ops.ones_like(s, shape[1:])], 0)
    return ops.reshape(s, counts, column)


@rule("SegmentSum", "UnsortedSegmentSum")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return first_only(call, _spread(s, call, dy))


@rule("SegmentMean")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    shares = divided(s, dy, _sizes(s, call.inputs[1], dy))
    return first_only(call, _spread(s, call, shares))


@rule("SegmentMax", "SegmentMin", "UnsortedSegmentMax", "UnsortedSegmentMin")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    is_best = ops.equal(s, call.inputs[0], _spread(s, call, call.outputs[0]))
    shares = _spread(s, call, divided(s, dy, _count(s, call, is_best)))
    return first_only(call, ops.select_v2(s, is_best, shares, 0))


@rule("SegmentProd", "UnsortedSegmentProd")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    """The product is divided by a factor, or if that is 0 found without it."""
    x, y = conj(s, call.inputs[0]), conj(s, call.outputs[0])
    is_zero = ops.equal(s, x, 0)
    nonzero = ops.select_v2(s, is_zero, 1, x)
    without = _reduced(s, call, ops.unsorted_segment_prod, nonzero)
    at_zero = ops.select_v2(s, _count(s, call, is_zero) > 1, 0, dy * without)
    elsewhere = _spread(s, call, dy * y) / nonzero
    return first_only(
        call, ops.select(s, is_zero, _spread(s, call, at_zero), elsewhere)
    )


@rule("SparseSegmentSum", "SparseSegmentSumWithNumSegments")
@rule("SparseSegmentMean", "SparseSegmentMeanWithNumSegments")
@rule("SparseSegmentSqrtN", "SparseSegmentSqrtNWithNumSegments")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    # Not by the fused kernels, which give uninitialized memory for no indices.
    x, indices, ids = call.inputs[:3]
    shape, shares = shape_of(s, x), widened(s, dy)
    if "Sum" not in call.type:
        counts = cast(s, ops.maximum(s, _sizes(s, ids, dy), 1), shares.dtype)
        shares /= counts if "Mean" in call.type else ops.sqrt(s, counts)
    rows = ops.gather_v2(s, shares, ids, 0)
    dx = ops.unsorted_segment_sum(s, rows, indices, shape[0])
    return first_only(call, cast(s, dx, x.dtype))

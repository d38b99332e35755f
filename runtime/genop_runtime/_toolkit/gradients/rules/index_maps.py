"""Helpers for the rules of ops that copy or rearrange elements.

Running such an op on its input's flat indices shows the source of each output element,
whatever the attrs. The gradient is then scatter-added to those sources.
"""

from . import Scope, Tensor, dtypes, ops
from .common import cast, shape_of, sum_to


def flat_indices(s: Scope, shape: Tensor) -> Tensor:
    """Return 0, 1, 2 and so on, in this shape."""
    return ops.reshape(s, ops.range(s, 0, ops.prod(s, shape, 0), 1), shape)


def scatter_grad(
    s: Scope,
    dy: Tensor,
    sources: Tensor,
    shape: Tensor,
    row_shape: Tensor | None = None,
) -> Tensor:
    """Return a tensor of `shape` with each item of `dy` added at its source.

    Args:
        sources: For each element or row of `dy`, its flat index; negative for none.
        row_shape: The leading sizes of `shape`, if `sources` index rows.
    """
    count = ops.prod(s, shape if row_shape is None else row_shape, 0)
    return ops.reshape(s, ops.unsorted_segment_sum(s, dy, sources, count), shape)


def masked(s: Scope, mask: Tensor, dy: Tensor) -> Tensor:
    return ops.select_v2(s, mask, dy, 0)


def fill_value_grad(s: Scope, filled: Tensor, dy: Tensor, fill_value: Tensor) -> Tensor:
    """Return the gradient of a value that was written wherever `filled` is true."""
    return sum_to(s, masked(s, filled, dy), fill_value)


def falses_like(s: Scope, x: Tensor) -> Tensor:
    return ops.fill(s, shape_of(s, x), False)


def pad_to(s: Scope, x: Tensor, shape: Tensor, begin: Tensor | None = None) -> Tensor:
    """Pad `x` with zeros to `shape`, placing it at `begin` or else at the start."""
    # The Pad op supports only ranks up to 6.
    begin = ops.zeros_like(s, shape) if begin is None else cast(s, begin, dtypes.int32)
    end, steps = begin + shape_of(s, x), ops.ones_like(s, shape)
    return ops.strided_slice_grad(s, shape, begin, end, steps, x)


def drop_overwritten(s: Scope, rows: Tensor, targets: Tensor) -> Tensor:
    """Return `rows` with zeros for each that a later row with its target overwrites."""
    index = flat_indices(s, shape_of(s, targets))
    last = ops.gather_v2(s, ops.dynamic_stitch(s, [targets], [index]), targets, 0)
    return ops.select(s, ops.equal(s, last, index), rows, ops.zeros_like(s, rows))

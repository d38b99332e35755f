"""What the rules of ops that move elements about need.

Run on the numbers of its input's places, such an op tells where each element of its
result came from, whatever its attrs. The gradient is sent back by those numbers.
"""

from ... import _ops as ops
from ... import dtypes
from ..._core.scope import Scope
from ..._core.tensor import Tensor
from .common import cast, shape_of, sum_to


def numbered(s: Scope, shape: Tensor) -> Tensor:
    """0, 1, 2 and so on, in this shape."""
    return ops.reshape(s, ops.range(s, 0, ops.prod(s, shape, 0), 1), shape)


def send_back(
    s: Scope, dy: Tensor, origins: Tensor, shape: Tensor, places: Tensor | None = None
) -> Tensor:
    """For each place in a tensor of `shape`, the sum of `dy` over its copies.

    Args:
        origins: For each element or row of `dy`, its place. Negative means none.
        places: The leading sizes of `shape`, if rows were numbered and not elements.
    """
    count = ops.prod(s, shape if places is None else places, 0)
    return ops.reshape(s, ops.unsorted_segment_sum(s, dy, origins, count), shape)


def only_where(s: Scope, mask: Tensor, dy: Tensor) -> Tensor:
    return ops.select_v2(s, mask, dy, 0)


def of_filler(s: Scope, filled: Tensor, dy: Tensor, filler: Tensor) -> Tensor:
    """The gradient of a value that was put wherever `filled` is true."""
    return sum_to(s, only_where(s, filled, dy), filler)


def falses_like(s: Scope, x: Tensor) -> Tensor:
    return ops.fill(s, shape_of(s, x), False)


def pad_to(s: Scope, x: Tensor, shape: Tensor, begin: Tensor | None = None) -> Tensor:
    """Zeros of `shape`, with `x` at `begin` or else at the start."""
    # Not by Pad, which stops at rank 6.
    begin = ops.zeros_like(s, shape) if begin is None else cast(s, begin, dtypes.int32)
    end, steps = begin + shape_of(s, x), ops.ones_like(s, shape)
    return ops.strided_slice_grad(s, shape, begin, end, steps, x)

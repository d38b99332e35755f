"""Gradients of products and scans, without dividing by a factor.

Division fails at 0, and near 0 its second derivative is lost to cancellation.
"""

from ...control_flow.loops import while_loop
from . import Scope, Tensor, ops


def linear_recurrence(
    s: Scope, a: Tensor, b: Tensor, shift: int, axis: Tensor | int
) -> Tensor:
    """Solve `h[i] = a[i] * h[i - shift] + b[i]` along an axis, in log(n) steps.

    `shift` is 1 or -1, and `a` must be 0 where `i - shift` is out of range.
    """
    length = ops.shape(s, a)[axis]

    def double(s: Scope, distance: Tensor, a: Tensor, b: Tensor) -> list[Tensor]:
        earlier_a, earlier_b = (ops.roll(s, x, distance * shift, axis) for x in (a, b))
        products = ops.mul_no_nan(s, earlier_a, a), ops.mul_no_nan(s, earlier_b, a)
        return [distance * 2, products[0], products[1] + b]

    *_, h = while_loop(s, lambda s, distance, *_: distance < length, double, [1, a, b])
    return h

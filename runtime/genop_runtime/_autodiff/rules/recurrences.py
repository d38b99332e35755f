"""Helpers for the gradients of products, which cannot divide by a factor that is 0."""

from collections.abc import Callable

from ... import Scope, Tensor
from ... import _ops as ops
from ..._program.branches import cond
from ..._program.loops import while_loop

Branch = Callable[[Scope], Tensor]


def if_any_zero(s: Scope, x: Tensor, then: Branch, otherwise: Branch) -> Tensor:
    has_zero = ops.any(s, ops.reshape(s, ops.equal(s, x, 0), [-1]), 0)
    return cond(s, has_zero, then, otherwise)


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

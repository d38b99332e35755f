"""Special functions: those of the error, gamma and Bessel families, and integrals."""

from collections.abc import Callable, Sequence
from math import factorial, pi, sqrt

from ...._binding.base.errors import UnimplementedError
from . import Call, Gradients, Scope, Tensor, ops, rule
from .common import cast, register_derivatives, unbroadcast, upcast

_LOG_SERIES = [-1 / (k + 1) for k in range(12)]
_BESSEL_SERIES = [0.5 / (4**k * factorial(k) * factorial(k + 1)) for k in range(7)]


def _over(s: Scope, y: Tensor, x: Tensor, series: Callable[[Tensor], Tensor]) -> Tensor:
    """Return `y / x`, or near 0/0 a power series, whose derivatives are right too."""
    is_small = abs(x) < 0.05
    near_zero = series(ops.select_v2(s, is_small, x, 0))
    return ops.select_v2(s, is_small, near_zero, y / ops.select_v2(s, is_small, 1, x))


def _polynomial(x: Tensor, coefficients: Sequence[float]) -> Tensor:
    first, *rest = coefficients
    total: Tensor = x * (_polynomial(x, rest) if rest[1:] else rest[0]) + first
    return total


def _i1_over_x(x: Tensor) -> Tensor:
    return _polynomial(x * x, _BESSEL_SERIES)


register_derivatives(
    {
        "Erf": lambda s, x, y: 2 / sqrt(pi) * ops.exp(s, -x * x),
        "Erfc": lambda s, x, y: -2 / sqrt(pi) * ops.exp(s, -x * x),
        "Erfinv": lambda s, x, y: sqrt(pi) / 2 * ops.exp(s, y * y),
        "Ndtri": lambda s, x, y: sqrt(2 * pi) * ops.exp(s, y * y / 2),
        "Lgamma": lambda s, x, y: ops.digamma(s, x),
        "Digamma": lambda s, x, y: cast(s, ops.polygamma(s, 1, upcast(s, x)), x.dtype),
        "Dawsn": lambda s, x, y: 1 - 2 * x * y,
        "Expint": lambda s, x, y: ops.exp(s, x) / x,
        "FresnelCos": lambda s, x, y: ops.cos(s, pi / 2 * x * x),
        "FresnelSin": lambda s, x, y: ops.sin(s, pi / 2 * x * x),
        "Spence": lambda s, x, y: _over(
            s, ops.log(s, x), 1 - x, lambda u: _polynomial(u, _LOG_SERIES)
        ),
        "BesselI0": lambda s, x, y: ops.bessel_i1(s, x),
        "BesselI0e": lambda s, x, y: ops.bessel_i1e(s, x) - ops.sign(s, x) * y,
        "BesselI1": lambda s, x, y: ops.bessel_i0(s, x) - _over(s, y, x, _i1_over_x),
        "BesselI1e": lambda s, x, y: (
            ops.bessel_i0e(s, x)
            - ops.sign(s, x) * y
            - _over(s, y, x, lambda x: _i1_over_x(x) * ops.exp(s, -abs(x)))
        ),
        "BesselJ0": lambda s, x, y: -ops.bessel_j1(s, x),
        "BesselJ1": lambda s, x, y: (
            ops.bessel_j0(s, x)
            - _over(s, y, x, lambda x: _polynomial(-x * x, _BESSEL_SERIES))
        ),
        "BesselK0": lambda s, x, y: -ops.bessel_k1(s, x),
        "BesselK0e": lambda s, x, y: y - ops.bessel_k1e(s, x),
        "BesselK1": lambda s, x, y: -ops.bessel_k0(s, x) - y / x,
        "BesselK1e": lambda s, x, y: y - ops.bessel_k0e(s, x) - y / x,
        "BesselY0": lambda s, x, y: -ops.bessel_y1(s, x),
        "BesselY1": lambda s, x, y: ops.bessel_y0(s, x) - y / x,
    }
)


@rule("Igamma", "Igammac")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    a, x = call.inputs
    dz = dz if call.type == "Igamma" else -dz
    is_flat = x == float("inf")
    x, dz = ops.select_v2(s, is_flat, 1, x), ops.select_v2(s, is_flat, 0, dz)
    factor, log = _split_power(s, x, ops.log(s, x), a - 1, 1)
    return unbroadcast(
        s,
        call,
        lambda: dz * ops.igamma_grad_a(s, a, x),
        lambda: dz * factor * ops.exp(s, log - x - ops.lgamma(s, a)),
    )


def _split_power(
    s: Scope, x: Tensor, log_x: Tensor, power: Tensor, near_zero: Tensor | int
) -> tuple[Tensor, Tensor]:
    """Return `x ** power` as a factor and the log of another, which is constant in x.

    Only a log does not overflow, and only a power has derivatives at 0.

    Args:
        near_zero: What to scale an `x` of 0 by.
    """
    scale = ops.stop_gradient(s, ops.select_v2(s, x == 0, near_zero, x))
    log = ops.stop_gradient(s, ops.select_v2(s, x == 0, ops.log(s, scale), log_x))
    return (x / scale) ** power, power * log


@rule("Polygamma")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    n, x = call.inputs  # The order is a whole number, though its dtype is a float.
    return unbroadcast(s, call, None, lambda: dz * ops.polygamma(s, n + 1, x))


@rule("Zeta")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    if call.needs[0]:
        raise UnimplementedError("there is none for x, only for q: use stop_gradient")
    x, q = call.inputs
    return unbroadcast(s, call, None, lambda: -dz * x * ops.zeta(s, x + 1, q))


@rule("Betainc")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    if any(call.needs[:2]):
        raise UnimplementedError(
            "there is none for a or b, only for x: use stop_gradient"
        )
    a, b, x = call.inputs
    log_beta = ops.lgamma(s, a) + ops.lgamma(s, b) - ops.lgamma(s, a + b)
    left, left_log = _split_power(s, x, ops.log(s, x), a - 1, 1 / (a + b))
    right, right_log = _split_power(s, 1 - x, ops.log1p(s, -x), b - 1, 1 / (a + b))
    density = left * right * ops.exp(s, left_log + right_log - log_beta)
    return unbroadcast(s, call, None, None, lambda: dz * density)

"""Checking gradients against finite differences."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..._binding import EagerScope, Scope, Tensor
from ..._binding.base import dtypes
from ..._binding.base.dtype import listing
from ..._binding.base.errors import ArgumentTypeError, WrongGradientError
from ..._binding.core.arguments import as_tensor
from ..._binding.values.host import Array
from ..._binding.values.nests import flatten
from .gradients import value_and_gradients

_MAX_DIRECTIONS = 100
"""An argument with more elements is checked along this many random directions."""
_CHECKABLE = dtypes.float32, dtypes.float64, dtypes.complex64, dtypes.complex128


def check_gradients(
    fn: Callable[..., object], *arguments: object, tolerance: float | None = None
) -> None:
    """Raise WrongGradientError unless `fn`'s gradients match its finite differences.

    `fn(scope, *arguments)` runs eagerly, many times. Avoid points where it is not
    differentiable, and prefer float64, which reveals far smaller errors.

    Args:
        arguments: Host values. Those of a float or complex dtype are checked.
        tolerance: The error to allow, relative to the size of the gradient. By default
            it is 1e-5 if every tensor has double precision, and otherwise 2e-2.
    """
    scope, random = EagerScope(), np.random.default_rng(0)
    xs = [as_tensor(scope, argument) for argument in arguments]
    ys = _results(scope, fn, xs)
    if not ys or not any(x.dtype in _CHECKABLE for x in xs):
        raise ArgumentTypeError(
            f"an argument and a result must be of {listing(_CHECKABLE)}"
        )
    precision = max(
        np.finfo(t.dtype.numpy).eps for t in (*xs, *ys) if t.dtype in _CHECKABLE
    )
    step, default_tolerance = (1e-6, 1e-5) if precision < 1e-10 else (3e-3, 2e-2)
    tolerance = default_tolerance if tolerance is None else tolerance
    weights = [_random_like(random, np.asarray(y)) for y in ys]
    _, grads = value_and_gradients(
        scope, lambda s, *xs: _results(s, fn, xs), xs, weights
    )

    def weighted_outputs(index: int, value: Array) -> Array:
        perturbed = [*xs]
        perturbed[index] = scope.constant(value, xs[index].dtype)
        pairs = zip(_results(scope, fn, perturbed), weights, strict=True)
        return np.concatenate(
            [(np.asarray(y, complex) * w.conj()).real.ravel() for y, w in pairs]
        )

    for index, (x, dx) in enumerate(zip(xs, grads)):
        if x.dtype not in _CHECKABLE:
            continue
        point = np.asarray(x)
        gradient = np.zeros_like(point) if dx is None else np.asarray(dx)
        scale = np.abs(gradient).max(initial=0)
        for where, direction in _directions(random, point):
            size = step * max(1, np.abs(point * direction).max())
            ahead = weighted_outputs(index, point + size * direction)
            behind = weighted_outputs(index, point - size * direction)
            expected = (ahead - behind).sum() / (2 * size)
            actual = np.vdot(gradient, direction).real
            rounding = 8 * precision * np.linalg.norm(ahead) / size
            allowed = tolerance * max(scale, abs(expected)) + rounding
            if not abs(actual - expected) <= allowed:  # A NaN fails too.
                raise WrongGradientError(
                    f"argument {index}, {where}: the gradient gives {actual:.6g}, but "
                    f"finite differences give {expected:.6g}"
                )


def _results(
    scope: Scope, fn: Callable[..., object], xs: Sequence[Tensor]
) -> list[Tensor]:
    results = flatten(fn(scope, *xs))
    return [y for y in results if isinstance(y, Tensor) and y.dtype in _CHECKABLE]


def _random_like(random: np.random.Generator, array: Array) -> Array:
    """Return random numbers like `array`, with each part at least 0.5 in size."""
    pair = 2, *array.shape
    real, imaginary = random.uniform(0.5, 1.5, pair) * random.choice([-1, 1], pair)
    numbers = real + 1j * imaginary if array.dtype.kind == "c" else real
    return np.asarray(numbers, array.dtype)


def _directions(
    random: np.random.Generator, point: Array
) -> Iterator[tuple[str, Array]]:
    if point.size > _MAX_DIRECTIONS:
        for _ in range(_MAX_DIRECTIONS):
            direction = _random_like(random, point)
            yield "along a random direction", direction / np.linalg.norm(direction)
        return
    for index in np.ndindex(point.shape):
        for unit in (1, 1j) if point.dtype.kind == "c" else (1,):
            direction = np.zeros_like(point)
            direction[index] = unit
            yield f"element {list(index)}", direction

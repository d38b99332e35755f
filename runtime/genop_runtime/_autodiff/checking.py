"""Holding gradients against finite differences."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from .. import dtypes
from .._core.binding import as_tensor
from .._core.scope import Scope
from .._core.tensor import Tensor
from .._eager.backend import EagerScope
from .._values.host import Array
from .._values.nests import flatten
from ..errors import ArgumentTypeError, WrongGradientError
from .gradients import value_and_gradients

_MAX_DIRECTIONS = 100
"""An argument with more elements moves along this many random directions instead."""
_CHECKABLE = dtypes.float32, dtypes.float64, dtypes.complex64, dtypes.complex128


def check_gradients(
    fn: Callable[..., object], *arguments: object, tolerance: float | None = None
) -> None:
    """Raise WrongGradientError unless `fn`'s gradients match its finite differences.

    `fn(scope, *arguments)` runs eagerly, many times. Stay away from its kinks, and
    prefer float64, which shows far smaller mistakes.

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
            f"an argument and a result must be of {dtypes.listing(_CHECKABLE)}"
        )
    precision = max(
        np.finfo(t.dtype.numpy).eps for t in (*xs, *ys) if t.dtype in _CHECKABLE
    )
    step, usual = (1e-6, 1e-5) if precision < 1e-10 else (3e-3, 2e-2)
    tolerance = usual if tolerance is None else tolerance
    weights = [_like(random, np.asarray(y)) for y in ys]
    _, slopes = value_and_gradients(
        scope, lambda s, *xs: _results(s, fn, xs), xs, weights
    )

    def terms(index: int, value: Array) -> Array:
        moved = [*xs[:index], scope.constant(value, xs[index].dtype), *xs[index + 1 :]]
        pairs = zip(_results(scope, fn, moved), weights, strict=True)
        return np.concatenate(
            [(np.asarray(y, complex) * w.conj()).real.ravel() for y, w in pairs]
        )

    for index, (x, slope) in enumerate(zip(xs, slopes)):
        if x.dtype not in _CHECKABLE:
            continue
        point = np.asarray(x)
        gradient = np.zeros_like(point) if slope is None else np.asarray(slope)
        scale = np.abs(gradient).max(initial=0)
        for where, direction in _directions(random, point):
            size = step * max(1, np.abs(point * direction).max())
            ahead, behind = (terms(index, point + h * direction) for h in (size, -size))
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


def _like(random: np.random.Generator, model: Array) -> Array:
    """Random numbers that are neither small nor alike."""
    pair = 2, *model.shape
    real, imaginary = random.uniform(0.5, 1.5, pair) * random.choice([-1, 1], pair)
    numbers = real + 1j * imaginary if model.dtype.kind == "c" else real
    return np.asarray(numbers, model.dtype)


def _directions(
    random: np.random.Generator, point: Array
) -> Iterator[tuple[str, Array]]:
    if point.size > _MAX_DIRECTIONS:
        for _ in range(_MAX_DIRECTIONS):
            direction = _like(random, point)
            yield "along a random direction", direction / np.linalg.norm(direction)
        return
    for place in np.ndindex(point.shape):
        for unit in (1, 1j) if point.dtype.kind == "c" else (1,):
            direction = np.zeros_like(point)
            direction[place] = unit
            yield f"element {list(place)}", direction

"""Inverses, determinants, square roots and linear systems."""

from collections.abc import Callable, Sequence
from functools import partial

from ...control_flow.branches import cond
from . import Call, Gradients, Scope, Tensor, ops, rule
from .common import (
    attrs_of,
    cast,
    conj,
    if_needed,
    real_part,
    shape_of,
    to_double,
    unbroadcast,
    zeros_if_empty,
)
from .matrices import adjoint, excess_rows, inner, is_negligible, outer, sides

_MAX_CONDITION = 1e6
"""Beyond this, a determinant's second derivative by the inverse loses its digits."""


@rule("MatrixInverse")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    [y] = call.outputs
    if call.attr("adjoint"):
        return [-outer(s, y, dy) @ y]
    return [-outer(s, inner(s, y, dy), y)]


@rule("MatrixDeterminant")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    a = to_double(s, call.inputs[0])
    y = ops.matrix_determinant(s, a)

    def by_inverse(s: Scope) -> Tensor:
        inverse = ops.matrix_inverse(s, a, adjoint=True)
        norms = [abs(ops.euclidean_norm(s, x, [-2, -1])) for x in (a, inverse)]
        is_safe = _all(s, norms[0] * norms[1] < _MAX_CONDITION)
        return cond(s, is_safe, lambda s: conj(s, y)[..., None, None] * inverse, by_svd)

    def by_svd(s: Scope) -> Tensor:
        """Compute the cofactors by SVD: slower, but it allows a singular matrix."""
        values, u, v = ops.svd(s, a)
        values = _guard_ties(s, values)
        others = ops.cumprod(s, values, -1, exclusive=True)
        others *= ops.cumprod(s, values, -1, exclusive=True, reverse=True)
        others *= ops.matrix_determinant(s, outer(s, v, u))[..., None]
        return outer(s, u * others[..., None, :], v)

    cofactors = cond(s, _all(s, y != 0), by_inverse, by_svd)
    return [dy[..., None, None] * cast(s, cofactors, dy.dtype)]


def _all(s: Scope, x: Tensor) -> Tensor:
    return ops.all(s, ops.reshape(s, x, [-1]), 0)


def _guard_ties(s: Scope, values: Tensor) -> Tensor:
    """Return sorted singular values, with a gradient that fails if two are equal.

    The SVD's own would be wrong there. The error is TensorFlow's for a singular matrix.
    """
    largest = values[..., :1]
    is_tie = is_negligible(s, values[..., :-1] - values[..., 1:], abs(largest))
    pivots = (
        largest - ops.stop_gradient(s, largest) + ops.cast(s, ~is_tie, values.dtype)
    )
    signs, _ = ops.log_matrix_determinant(s, pivots[..., None, None])
    return ops.add_v2(s, values, ops.sum(s, signs - signs, -1, keep_dims=True))


@rule("LogMatrixDeterminant")
def _(s: Scope, call: Call, dsign: Tensor, dlog: Tensor) -> Gradients:
    phase_term = dsign * conj(s, call.outputs[0])  # A complex sign has a gradient too.
    weight = real_part(s, dlog) + phase_term - real_part(s, phase_term)
    inverse = ops.matrix_inverse(s, call.inputs[0], adjoint=True)
    return [weight[..., None, None] * inverse]


@rule("MatrixSquareRoot")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    # The root of [[A, E], [0, A]] has in its corner the derivative along E.
    a = adjoint(s, call.inputs[0])
    norm = partial(ops.euclidean_norm, s, axis=[-2, -1], keep_dims=True)
    scale = ops.stop_gradient(s, norm(dy) / norm(a))  # Gives the blocks similar norms.
    scale = ops.select_v2(s, scale == 0, 1, scale)
    top = ops.concat_v2(s, [a, dy / scale], -1)
    bottom = ops.concat_v2(s, [ops.zeros_like(s, a), a], -1)
    root = ops.matrix_square_root(s, ops.concat_v2(s, [top, bottom], -2))
    n, _ = sides(s, a)
    return [root[..., :n, n:] * scale]


def _solve_grads(
    s: Scope, call: Call, solve: Callable[..., Tensor], dx: Tensor
) -> tuple[Callable[[], Tensor], Tensor]:
    """For `a @ x = b`, return a function for a dense `a`'s gradient, and `b`'s."""
    [x], flipped = call.outputs, call.attr("adjoint")
    db = solve(s, call.inputs[0], dx, adjoint=not flipped, **attrs_of(call, "lower"))
    return (lambda: outer(s, x, -db) if flipped else outer(s, -db, x)), db


@rule("MatrixSolve")
def _(s: Scope, call: Call, dx: Tensor) -> Gradients:
    da, db = _solve_grads(s, call, ops.matrix_solve, dx)
    return if_needed(call, da, lambda: db)


@rule("MatrixTriangularSolve")
def _(s: Scope, call: Call, dx: Tensor) -> Gradients:
    da, db = _solve_grads(s, call, ops.matrix_triangular_solve, dx)
    below, above = (-1, 0) if call.attr("lower") else (0, -1)
    return unbroadcast(
        s, call, lambda: ops.matrix_band_part(s, da(), below, above), lambda: db
    )


@rule("BandedTriangularSolve")
def _(s: Scope, call: Call, dx: Tensor) -> Gradients:
    da, db = _solve_grads(s, call, ops.banded_triangular_solve, dx)

    def dbands() -> Tensor:
        count, n = sides(s, call.inputs[0])
        offsets = [1 - count, 0] if call.attr("lower") else [0, count - 1]
        bands = ops.matrix_diag_part_v3(s, da(), offsets, 0, align="LEFT_RIGHT")
        sizes = ops.concat_v2(s, [shape_of(s, db)[:-2], [count, n]], 0)
        return ops.reshape(s, bands, sizes)  # A single band comes without its axis.

    return unbroadcast(s, call, dbands, lambda: db)


@rule("MatrixSolveLs")
def _(s: Scope, call: Call, dx: Tensor) -> Gradients:
    (a, b, ridge), [x] = call.inputs, call.outputs

    def solve(a: Tensor, b: Tensor) -> Tensor:
        return ops.matrix_solve_ls(s, a, b, ridge, fast=call.attr("fast"))

    db = zeros_if_empty(s, dx, solve(adjoint(s, a), dx))
    residual, dresidual = b - a @ x, dx - inner(s, a, db)
    if not call.attr("fast"):  # The pseudo-inverse, which ignores the regularizer.
        da = outer(s, residual, solve(a, db))
        da += outer(s, solve(adjoint(s, a), x), dresidual)
        return [da - outer(s, db, x), db, None]

    def divide(s: Scope, gram: Tensor, rhs: Tensor) -> Tensor:
        diagonal = ops.matrix_diag_part(s, gram) + ops.cast(s, ridge, a.dtype)
        return ops.matrix_solve(s, ops.matrix_set_diag(s, gram, diagonal), rhs)

    def tall(s: Scope) -> tuple[Tensor, Tensor]:
        return ops.identity(s, residual), divide(s, inner(s, a, a), dx)

    def wide(s: Scope) -> tuple[Tensor, Tensor]:
        return divide(s, outer(s, a, a), b), ops.identity(s, dresidual)

    if (excess := excess_rows(a)) is None:
        rows, columns = sides(s, a)
        left, right = cond(s, rows >= columns, tall, wide)
    else:
        left, right = tall(s) if excess >= 0 else wide(s)

    def dridge() -> Tensor:
        rows, columns = sides(s, a)
        terms = [conj(s, right) * x, conj(s, db) * left]
        sums = [ops.sum(s, ops.reshape(s, term, [-1]), 0) for term in terms]
        return -ops.cast(s, ops.select_v2(s, rows >= columns, *sums), ridge.dtype)

    return if_needed(
        call, lambda: outer(s, left, right) - outer(s, db, x), lambda: db, dridge
    )


def _neighbors(s: Scope, x: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """Return `x` shifted back and forward by one along axis -1 or -2, zero-filled."""
    rest = (slice(None),) * (-1 - axis)
    zeros = ops.zeros_like(s, x[..., :1, *rest])
    return (
        ops.concat_v2(s, [x[..., 1:, *rest], zeros], axis),
        ops.concat_v2(s, [zeros, x[..., :-1, *rest]], axis),
    )


def _adjoint_bands(s: Scope, bands: Sequence[Tensor]) -> list[Tensor]:
    above, main, below = (conj(s, band) for band in bands)
    return [_neighbors(s, below, -1)[0], main, _neighbors(s, above, -1)[1]]


def _outer_bands(s: Scope, dy: Tensor, x: Tensor) -> list[Tensor]:
    """Return the three middle diagonals of `outer(dy, x)`, each as a row."""
    x = conj(s, x)
    following, preceding = _neighbors(s, x, -2)
    return [ops.sum(s, dy * z, -1)[..., None, :] for z in (following, x, preceding)]


@rule("TridiagonalMatMul")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    *bands, x = call.inputs
    above, main, below = _adjoint_bands(s, bands)
    dx = ops.tridiagonal_mat_mul(s, above, main, below, dy)
    return [*_outer_bands(s, dy, x), dx]


@rule("TridiagonalSolve")
def _(s: Scope, call: Call, dx: Tensor) -> Gradients:
    bands = _adjoint_bands(s, ops.split(s, -2, call.inputs[0], 3))
    attrs = attrs_of(call, "partial_pivoting", "perturb_singular")
    db = ops.tridiagonal_solve(s, ops.concat_v2(s, bands, -2), dx, **attrs)
    return [ops.concat_v2(s, _outer_bands(s, -db, call.outputs[0]), -2), db]

"""Factorizations of matrices.

As in TensorFlow, a result must not depend on what a factorization leaves open: the
phase of a complex eigenvector or singular pair, or the basis for a repeated value.
"""

from functools import partial

import numpy as np

from ... import _ops as ops
from ..._core.call import Call
from ..._core.scope import Scope
from ..._core.tensor import Tensor
from ...errors import UnimplementedError
from ..registry import Gradients, rule
from .common import conj, real_part, shape_of
from .matrices import (
    adjoint,
    excess_rows,
    inner,
    lower_half,
    outer,
    plus_adjoint,
    sides,
)


@rule("Cholesky")
def _(s: Scope, call: Call, dl: Tensor) -> Gradients:
    """The input counts as Hermitian, so its two triangles share the gradient."""
    [factor] = call.outputs
    divide = partial(ops.matrix_triangular_solve, s, factor, adjoint=True)
    middle = plus_adjoint(s, lower_half(s, inner(s, factor, dl))) * 0.5
    return [divide(adjoint(s, divide(middle)))]


@rule("Qr")
def _(s: Scope, call: Call, dq: Tensor, dr: Tensor) -> Gradients:
    [a], (q, r) = call.inputs, call.outputs
    k = ops.minimum(s, *sides(s, a))
    if call.attr("full_matrices"):
        dq = _unless_arbitrary(s, call, dq, 0, spare=0)
        q, dq, r, dr = q[..., :k], dq[..., :k], r[..., :k, :], dr[..., :k, :]
    # The columns past the first k, if any, are only multiplied by Q's adjoint.
    square, drest = r[..., :k], dr[..., k:]
    dq += outer(s, a[..., k:], drest)
    middle = lower_half(s, outer(s, square, dr[..., :k]) - inner(s, dq, q))
    product = adjoint(s, dq + q @ plus_adjoint(s, middle))
    da = adjoint(s, ops.matrix_triangular_solve(s, square, product, lower=False))
    return [ops.concat_v2(s, [da, q @ drest], -1)]


@rule("SelfAdjointEigV2")
def _(s: Scope, call: Call, de: Tensor, dv: Tensor) -> Gradients:
    has_vectors = call.attr("compute_v")
    e, v = call.outputs if has_vectors else ops.self_adjoint_eig_v2(s, call.inputs[0])
    middle = ops.matrix_diag(s, de)
    if has_vectors and call.reached[1]:
        middle += _over_gaps(s, inner(s, v, dv), e)
    # The op reads only the lower triangle.
    return [lower_half(s, plus_adjoint(s, outer(s, v @ middle, v)))]


@rule("Eig")
def _(s: Scope, call: Call, de: Tensor, dv: Tensor) -> Gradients:
    [a], has_vectors = call.inputs, call.attr("compute_v")
    e, v = call.outputs if has_vectors else ops.eig(s, a, de.dtype)
    middle = ops.matrix_diag(s, de)
    if has_vectors and call.reached[1]:
        turn = inner(s, v, dv)
        stretch = real_part(s, ops.matrix_diag_part(s, turn))  # Lengths stay 1.
        turn -= inner(s, v, v) * stretch[..., None, :]
        middle += _over_gaps(s, turn, conj(s, e))
    da = ops.matrix_solve(s, v, outer(s, middle, v), adjoint=True)
    return [ops.cast(s, da, a.dtype)]


@rule("Svd")
def _(s: Scope, call: Call, dvalues: Tensor, du: Tensor, dv: Tensor) -> Gradients:
    [a], has_vectors = call.inputs, call.attr("compute_uv")
    values, u, v = call.outputs if has_vectors else ops.svd(s, a)
    rows, columns = sides(s, a)
    k = ops.minimum(s, rows, columns)
    left, right = u[..., :k], v[..., :k]
    da = outer(s, left * real_part(s, dvalues)[..., None, :], right)
    if has_vectors and call.reached[1]:
        du = _unless_arbitrary(s, call, du, 1, spare=1)
        da += outer(s, _turned(s, values, u, du, rows > columns, rows > columns), right)
    if has_vectors and call.reached[2]:
        dv = _unless_arbitrary(s, call, dv, 2, spare=1)
        da += outer(s, left, _turned(s, values, v, dv, rows < columns, rows <= columns))
    return [da]


def _turned(
    s: Scope, values: Tensor, u: Tensor, du: Tensor, is_long: Tensor, has_phase: Tensor
) -> Tensor:
    """What one side's singular vectors add, before the product with the other side's.

    Args:
        is_long: Whether there is room for them to leave the space that they span.
        has_phase: Whether this side accounts for the phase of each complex pair.
    """
    k, row = shape_of(s, values)[-1], values[..., None, :]
    u, rest, du, drest = u[..., :k], u[..., k:], du[..., :k], du[..., k:]
    turn = inner(s, u, du)
    skew = turn - adjoint(s, turn)
    within = _over_gaps(
        s, ops.div_no_nan(s, skew * row, values[..., None] + row), values
    )
    phase = ops.div_no_nan(s, ops.matrix_diag_part(s, skew), values * 2)
    within += ops.matrix_diag(s, ops.select_v2(s, has_phase, phase, 0))
    leaving = ops.div_no_nan(s, du - u @ turn - rest @ inner(s, drest, u), row)
    total: Tensor = u @ within + ops.select_v2(s, is_long, leaving, 0)
    return total


def _over_gaps(s: Scope, a: Tensor, values: Tensor) -> Tensor:
    """`a[i, j] / (values[j] - values[i])`, or zero if they differ only by rounding."""
    gaps = values[..., None, :] - values[..., None]
    largest = ops.max(s, abs(values), -1)[..., None, None]
    tied = abs(gaps) <= largest * float(4 * np.finfo(values.dtype.numpy).eps)
    return ops.div_no_nan(s, a, ops.select_v2(s, tied, 0, gaps))


def _unless_arbitrary(
    s: Scope, call: Call, dy: Tensor, index: int, spare: int
) -> Tensor:
    """`dy`, unless its output completes a basis with more than `spare` free vectors."""
    if not call.attr("full_matrices") or not call.reached[index]:
        return dy
    [a], sign = call.inputs, -1 if call.type == "Svd" and index == 2 else 1
    message = "there is none for the arbitrary vectors that full_matrices=True adds"
    if (excess := excess_rows(a)) is None:
        rows, columns = sides(s, a)
        holds = (rows - columns) * sign <= spare
        check = ops.assert_(s, holds, [f"the gradient of {call.type}: {message}"])
        return ops.identity(s.with_control_dependencies(check), dy)
    if excess * sign > spare:
        raise UnimplementedError(message)
    return dy

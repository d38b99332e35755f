"""Factorizations of matrices.

As in TensorFlow, a result must not depend on what a factorization leaves free: the
phase of a complex eigenvector or singular pair, or the basis for a repeated value.
A first derivative cannot show whether it does.
"""

from functools import partial

from ...._binding.base.errors import UnimplementedError
from . import Call, Gradients, Scope, Tensor, dtypes, ops, rule
from .common import conj, real_part, shape_of
from .matrices import (
    adjoint,
    excess_rows,
    inner,
    is_negligible,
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
        dq = _check_full_matrices(s, call, dq, 0, max_extra=0)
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
        middle += _divide_by_gaps(s, inner(s, v, _check_ties(s, e, de, dv)), e)
    # The op reads only the lower triangle.
    return [lower_half(s, plus_adjoint(s, outer(s, v @ middle, v)))]


@rule("Eig")
def _(s: Scope, call: Call, de: Tensor, dv: Tensor) -> Gradients:
    [a], has_vectors = call.inputs, call.attr("compute_v")
    e, v = call.outputs if has_vectors else ops.eig(s, a, de.dtype)
    middle = ops.matrix_diag(s, de)
    if has_vectors and call.reached[1]:
        projection = inner(s, v, _check_ties(s, e, de, dv))
        norm_change = real_part(s, ops.matrix_diag_part(s, projection))  # Norms stay 1.
        projection -= inner(s, v, v) * norm_change[..., None, :]
        middle += _divide_by_gaps(s, projection, conj(s, e))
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
        du = _check_full_matrices(s, call, du, 1, max_extra=1)
        du = _check_ties(s, values, dvalues, du)
        term = _singular_vector_term(s, values, u, du, rows > columns, rows > columns)
        da += outer(s, term, right)
    if has_vectors and call.reached[2]:
        dv = _check_full_matrices(s, call, dv, 2, max_extra=1)
        dv = _check_ties(s, values, dvalues, dv)
        term = _singular_vector_term(s, values, v, dv, rows < columns, rows <= columns)
        da += outer(s, left, term)
    return [da]


def _singular_vector_term(
    s: Scope,
    values: Tensor,
    u: Tensor,
    du: Tensor,
    has_complement: Tensor,
    has_phase: Tensor,
) -> Tensor:
    """Return the term from U or V, before it is multiplied by the other's adjoint.

    Args:
        has_complement: Whether the vectors span less than the whole space.
        has_phase: Whether this side accounts for the phase of each complex pair.
    """
    k, row = shape_of(s, values)[-1], values[..., None, :]
    u, rest, du, drest = u[..., :k], u[..., k:], du[..., :k], du[..., k:]
    projection = inner(s, u, du)
    skew = projection - adjoint(s, projection)
    scaled = ops.div_no_nan(s, skew * row, values[..., None] + row)
    within = _divide_by_gaps(s, scaled, values)
    phase = ops.div_no_nan(s, ops.matrix_diag_part(s, skew), values * 2)
    within += ops.matrix_diag(s, ops.select_v2(s, has_phase, phase, 0))
    outside = ops.div_no_nan(s, du - u @ projection - rest @ inner(s, drest, u), row)
    total: Tensor = u @ within + ops.select_v2(s, has_complement, outside, 0)
    return total


def _divide_by_gaps(s: Scope, a: Tensor, values: Tensor) -> Tensor:
    """Return `a[i, j] / (values[j] - values[i])`; zero where those are nearly equal."""
    gaps, tied = _gaps(s, values)
    return ops.div_no_nan(s, a, ops.select_v2(s, tied, 0, gaps))


def _gaps(s: Scope, values: Tensor) -> tuple[Tensor, Tensor]:
    """Return `values[j] - values[i]`, and whether that is negligible."""
    gaps = values[..., None, :] - values[..., None]
    return gaps, is_negligible(s, gaps, ops.max(s, abs(values), -1)[..., None, None])


def _check_ties(s: Scope, values: Tensor, dvalues: Tensor, dvectors: Tensor) -> Tensor:
    """Return `dvectors`. Fail if a result uses both a repeated value and its vectors.

    The true gradient then has a term that these two gradients do not determine.
    """
    is_repeated = ops.sum(s, ops.cast(s, _gaps(s, values)[1], dtypes.int32), -1) > 1
    has_vector = ops.any(s, dvectors != 0, -2)[..., : shape_of(s, values)[-1]]
    is_lost = ops.reshape(s, is_repeated & has_vector & (dvalues != 0), [-1])
    message = "there is no gradient through both a repeated value and its vectors"
    # XLA drops every check, and then gives this NaN.
    flag = ops.select_v2(s, ops.any(s, is_lost, 0), float("nan"), 0.0)
    return dvectors + ops.cast(s, ops.check_numerics(s, flag, message), dvectors.dtype)


def _check_full_matrices(
    s: Scope, call: Call, dy: Tensor, index: int, max_extra: int
) -> Tensor:
    """Return `dy`, or raise if `full_matrices` adds over `max_extra` free vectors."""
    if not call.attr("full_matrices") or not call.reached[index]:
        return dy
    [a], sign = call.inputs, -1 if call.type == "Svd" and index == 2 else 1
    message = "there is none for the arbitrary vectors that full_matrices=True adds"
    if (excess := excess_rows(a)) is None:
        rows, columns = sides(s, a)
        holds = (rows - columns) * sign <= max_extra
        check = ops.assert_(s, holds, [f"the gradient of {call.type}: {message}"])
        return ops.identity(s.with_control_dependencies(check), dy)
    if excess * sign > max_extra:
        raise UnimplementedError(message)
    return dy

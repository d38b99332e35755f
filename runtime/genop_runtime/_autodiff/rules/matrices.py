"""Algebra on batches of matrices of any rank, for the rules of linear algebra."""

from ... import _ops as ops
from ..._core.scope import Scope
from ..._core.tensor import Tensor
from .common import conj, shape_of


def adjoint(s: Scope, a: Tensor) -> Tensor:
    return conj(s, ops.einsum(s, [a], "...ij->...ji"))


def inner(s: Scope, a: Tensor, b: Tensor) -> Tensor:
    """The adjoint of `a`, times `b`."""
    return ops.batch_mat_mul_v2(s, a, b, adj_x=True)


def outer(s: Scope, a: Tensor, b: Tensor) -> Tensor:
    """`a`, times the adjoint of `b`."""
    return ops.batch_mat_mul_v2(s, a, b, adj_y=True)


def plus_adjoint(s: Scope, a: Tensor) -> Tensor:
    total: Tensor = a + adjoint(s, a)
    return total


def lower_half(s: Scope, a: Tensor) -> Tensor:
    """The lower triangle, with half of the diagonal."""
    halved = ops.matrix_diag_part(s, a) * 0.5
    return ops.matrix_set_diag(s, ops.matrix_band_part(s, a, -1, 0), halved)


def sides(s: Scope, a: Tensor) -> tuple[Tensor, Tensor]:
    """The numbers of rows and of columns."""
    sizes = shape_of(s, a)
    return sizes[-2], sizes[-1]


def excess_rows(a: Tensor) -> int | None:
    """How many more rows than columns there are, if that is known."""
    rows, columns = (a.shape or (None, None))[-2:]
    return None if rows is None or columns is None else rows - columns

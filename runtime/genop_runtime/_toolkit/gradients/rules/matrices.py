"""Algebra on batches of matrices of any rank, for the rules of linear algebra."""

import numpy as np

from . import Scope, Tensor, ops
from .common import conj, shape_of


def adjoint(s: Scope, a: Tensor) -> Tensor:
    return conj(s, ops.einsum(s, [a], "...ij->...ji"))


def inner(s: Scope, a: Tensor, b: Tensor) -> Tensor:
    """Return `adjoint(a) @ b`."""
    return ops.batch_mat_mul_v2(s, a, b, adj_x=True)


def outer(s: Scope, a: Tensor, b: Tensor) -> Tensor:
    """Return `a @ adjoint(b)`."""
    return ops.batch_mat_mul_v2(s, a, b, adj_y=True)


def is_negligible(s: Scope, x: Tensor, scale: Tensor) -> Tensor:
    """Whether `x` is within rounding error of 0, among numbers as large as `scale`."""
    return ops.less_equal(s, abs(x), scale * float(4 * np.finfo(x.dtype.numpy).eps))


def plus_adjoint(s: Scope, a: Tensor) -> Tensor:
    total: Tensor = a + adjoint(s, a)
    return total


def lower_half(s: Scope, a: Tensor) -> Tensor:
    """Return the lower triangle, with the diagonal halved."""
    halved = ops.matrix_diag_part(s, a) * 0.5
    return ops.matrix_set_diag(s, ops.matrix_band_part(s, a, -1, 0), halved)


def sides(s: Scope, a: Tensor) -> tuple[Tensor, Tensor]:
    """Return the numbers of rows and of columns."""
    sizes = shape_of(s, a)
    return sizes[-2], sizes[-1]


def excess_rows(a: Tensor) -> int | None:
    """Return the number of rows minus that of columns, if it is static."""
    rows, columns = (a.shape or (None, None))[-2:]
    return None if rows is None or columns is None else rows - columns

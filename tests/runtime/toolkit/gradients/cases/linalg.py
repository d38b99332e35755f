import numpy as np

from tests.runtime.toolkit.gradients.cases import WRONG, Case, normal

DTYPES = np.float64, np.complex128
BOTH = False, True


def well_conditioned(*shape, dtype=np.float64):
    """Matrices that are far from singular."""
    return normal(*shape, dtype=dtype) + 4 * np.eye(*shape[-2:], dtype=dtype)


def diagonally_dominant(row, *shape, dtype):
    """Bands, of which this one is the main diagonal."""
    bands = normal(*shape, dtype=dtype)
    bands[..., row, :] += 5
    return bands


def cases(dtype):
    if_complex = WRONG if dtype is np.complex128 else ""

    def rhs(*shape):
        return normal(*shape, dtype=dtype)

    for shape in (3, 3), (2, 1, 3, 3):
        a = well_conditioned(*shape, dtype=dtype)
        for op in "MatrixDeterminant", "MatrixSquareRoot":
            yield Case(op, input=a).options(second=True, no_oracle=if_complex)
        yield Case("LogMatrixDeterminant", input=a).options(no_oracle=if_complex)
        for adjoint in BOTH:
            yield Case("MatrixInverse", input=a, adjoint=adjoint).options(second=True)
            yield Case(
                "MatrixSolve", matrix=a, rhs=rhs(*shape[:-1], 2), adjoint=adjoint
            ).options(second=True)
    for adjoint in BOTH:
        for lower in BOTH:
            attrs = {"adjoint": adjoint, "lower": lower}
            yield Case(
                "MatrixTriangularSolve",
                matrix=well_conditioned(2, 1, 3, 3, dtype=dtype),
                rhs=rhs(2, 3, 2),
                **attrs,
            )
            for count in 1, 3:
                bands = diagonally_dominant(
                    0 if lower else -1, 2, count, 4, dtype=dtype
                )
                yield Case(
                    "BandedTriangularSolve", matrix=bands, rhs=rhs(2, 4, 2), **attrs
                ).options(no_oracle="it drops an axis" if count == 1 else "")
    for rows, columns in (4, 2), (3, 3), (2, 4):
        system = {
            "matrix": well_conditioned(2, rows, columns, dtype=dtype),
            "rhs": rhs(2, rows, 3),
        }
        for ridge in 0.0, 0.5:
            yield Case("MatrixSolveLs", **system, l2_regularizer=ridge).options(
                no_oracle=if_complex if rows >= columns else ""
            )
        yield Case("MatrixSolveLs", **system, l2_regularizer=np.float64(0.5)).options(
            no_oracle="TensorFlow gives the regularizer none"
        )
        yield Case("MatrixSolveLs", **system, l2_regularizer=0.5, fast=False).options(
            no_oracle="TensorFlow refuses fast=False"
        )
    yield Case(
        "TridiagonalMatMul",
        superdiag=rhs(2, 1, 4),
        maindiag=rhs(2, 1, 4),
        subdiag=rhs(2, 1, 4),
        rhs=rhs(2, 4, 3),
    )
    for attrs in {}, {"partial_pivoting": False}, {"perturb_singular": True}:
        yield Case(
            "TridiagonalSolve",
            diagonals=diagonally_dominant(1, 2, 3, 4, dtype=dtype),
            rhs=rhs(2, 4, 2),
            **attrs,
        ).options(no_oracle=if_complex)


SINGULAR = np.array(
    [[[1, 2, 3], [2, 4, 6], [1, 0, -1]], np.ones((3, 3)), well_conditioned(3, 3)]
)

CASES = [
    *cases(np.float64),
    *cases(np.complex128),
    *(
        Case(op, input=well_conditioned(2, 3, 3, dtype=np.float32))
        for op in (
            "MatrixInverse",
            "MatrixDeterminant",
            "LogMatrixDeterminant",
            "MatrixSquareRoot",
        )
    ),
    Case("MatrixSquareRoot", input=well_conditioned(4, 4) * 1e-3),
    Case("MatrixSquareRoot", input=np.eye(3)),
    Case("MatrixDeterminant", input=SINGULAR),
    Case("MatrixDeterminant", input=SINGULAR * [1j, 2, 1 - 1j]),
    Case("MatrixDeterminant", input=np.eye(3)).options(second=True, no_oracle=WRONG),
    Case("MatrixSolveLs", matrix=normal(40, 0), rhs=normal(40, 3), l2_regularizer=0.0),
    Case(
        "BandedTriangularSolve",
        matrix=diagonally_dominant(0, 2, 4, dtype=float),
        rhs=normal(3, 4, 2),
    ),
    Case(
        "TridiagonalSolve",
        diagonals=diagonally_dominant(1, 3, 1, dtype=float),
        rhs=normal(1, 2),
    ),
]

import numpy as np

from tests.runtime.toolkit.gradients.cases import Case, int32, int64, normal

NO_FILLER = "it gives the padding value no gradient"
MISALIGNED = "it aligns the diagonals of V2 as V3 does by default"
ALIGNMENTS = "LEFT_RIGHT", "RIGHT_LEFT", "LEFT_LEFT", "RIGHT_RIGHT"


def banded(version, k, band, dtype=float, why="", **attrs):
    """The ops that make and read the diagonals `k` of two 3 by 4 matrices."""
    x, diagonal = normal(2, 3, 4, dtype=dtype), normal(2, *band, dtype=dtype)
    given = {"k": int32(k), "padding_value": normal(dtype=dtype), **attrs}
    size = {"num_rows": 3, "num_cols": 4}
    return [
        case.options(**how)
        for how in (
            {"fixed": ("padding_value",), "no_oracle": why},
            {"no_oracle": NO_FILLER},
        )
        for case in (
            Case(f"MatrixDiag{version}", diagonal=diagonal, **size, **given),
            Case(f"MatrixDiagPart{version}", input=x, **given),
        )
    ]


def set_band(version, **attrs):
    # The constant keeps the sizes known, or the op's shape function refuses a band.
    x = [normal(3, 4), normal(3, 4).tolist()]
    return Case(
        f"MatrixSetDiag{version}", input=x, diagonal=normal(2, 5, 3), k=[-2, 2], **attrs
    )


CASES = [
    Case("Diag", diagonal=normal(2, 3, dtype=complex)).options(second=True),
    Case("Diag", diagonal=normal(0)),
    Case("DiagPart", input=normal(2, 3, 2, 3, dtype=np.float16)),
    Case(
        "MatrixBandPart", input=normal(2, 3, 4), num_lower=int64(1), num_upper=int64(-1)
    ),
    Case(
        "MatrixBandPart",
        input=normal(3, 2, dtype=complex),
        num_lower=int32(0),
        num_upper=int32(1),
    ),
    Case("MatrixDiag", diagonal=normal(2, 3)).options(second=True),
    Case("MatrixDiag", diagonal=normal(0)),
    Case("MatrixDiagPart", input=normal(2, 4, 3)),
    Case("MatrixDiagPart", input=normal(0, 3)),
    Case("MatrixSetDiag", input=normal(2, 3, 4), diagonal=normal(2, 3)),
    Case(
        "MatrixSetDiagV3",
        input=normal(2, 3, 4, dtype=complex),
        diagonal=normal(2, 2, dtype=complex),
        k=int32(2),
    ),
    Case(
        "MatrixDiagV3",
        diagonal=normal(2),
        k=int32(-1),
        num_rows=-1,
        num_cols=-1,
        padding_value=0.0,
    ),
    Case("MatrixDiagPartV3", input=normal(2, 3, 3), k=[-1, 1], padding_value=0.0),
    set_band("V2").options(no_oracle=MISALIGNED),
    *(set_band("V3", align=align) for align in ALIGNMENTS),
    *banded("V2", [-2, 2], (5, 3), why=MISALIGNED),
    *(case for a in ALIGNMENTS for case in banded("V3", [-2, 2], (5, 3), align=a)),
    *banded("V3", 2, (2,), complex),
    *banded("V3", [-1, -1], (2,), np.float32),
    *banded("V3", [-1, -1], (2,), np.float16)[:2],
]

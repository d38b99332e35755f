from itertools import product

import numpy as np

from tests.runtime.toolkit.gradients.cases import (
    WRONG,
    Case,
    bfloat16,
    distinct,
    int32,
    int64,
    normal,
)

REDUCTIONS = "Sum Mean Max Min Prod EuclideanNorm".split()
SCANS = "Cumsum Cumprod CumulativeLogsumexp".split()
SHAPES_AND_AXES = [
    ((), int32([])),
    ((2, 3), int32([])),
    ((2, 3), int32([1, 0])),
    ((2, 3, 2), int64(-2)),
    ((2, 3, 2), int32([-1])),
    ((2, 3, 1, 2), int64([-1, 0])),
    ((0, 3), int32(1)),
]
DIRECTIONS = [
    {"exclusive": exclusive, "reverse": reverse}
    for exclusive, reverse in product((False, True), repeat=2)
]
TIES_AND_ZEROS = np.array([[2.0, 0, 3, 3], [0, 1.5, 0, 2], [0, 0, 0, 0], [1, 2, 3, 0]])

CASES = [
    *(
        Case(op, input=distinct(*shape), axis=axis)
        for op, (shape, axis) in product(REDUCTIONS, SHAPES_AND_AXES)
    ),
    *(
        Case(op, input=distinct(2, 3, 2), axis=int32([0, -1]), keep_dims=keep).options(
            second=True
        )
        for op, keep in product(REDUCTIONS, (False, True))
    ),
    *(
        Case(op, input=normal(2, 0), axis=int32(1)).options(smooth=False)
        for op in REDUCTIONS
    ),
    *(
        Case(op, input=distinct(2, 3, dtype=dtype), axis=1)
        for op, dtype in product(REDUCTIONS, (np.float16, bfloat16))
    ),
    *(
        Case(op, input=normal(2, 3, dtype=complex), axis=1)
        for op in ("Sum", "Mean", "Prod")
    ),
    Case("EuclideanNorm", input=normal(2, 3, dtype=complex), axis=1).options(
        no_oracle=WRONG
    ),
    *(
        Case(op, input=TIES_AND_ZEROS, axis=1).options(smooth=op == "Prod")
        for op in REDUCTIONS[2:]
    ),
    Case("Max", input=np.array([[np.nan, 1], [-np.inf, -np.inf]]), axis=1).options(
        smooth=False
    ),
    *(
        Case(op, x=normal(2, 4), axis=axis, **how)
        for op, axis, how in product(SCANS, (int32(0), int64(-1)), DIRECTIONS)
    ),
    *(Case(op, x=normal(4), axis=0).options(second=True) for op in SCANS[:2]),
    *(Case(op, x=normal(2, 0), axis=1) for op in SCANS),
    *(
        Case(op, x=distinct(2, 3, dtype=dtype), axis=1)
        for op, dtype in product(SCANS, (np.float16, bfloat16))
    ),
    Case("Cumsum", x=normal(4, dtype=complex), axis=0),
    Case("Cumprod", x=normal(4, dtype=complex), axis=0).options(no_oracle=WRONG),
    *(Case("Cumprod", x=TIES_AND_ZEROS, axis=1, **how) for how in DIRECTIONS),
    Case("CumulativeLogsumexp", x=np.array([-900.0, 0, 900, -np.inf]), axis=0).options(
        smooth=False
    ),
]

from itertools import product

import numpy as np

from tests.runtime.toolkit.gradients.cases import (
    UNINITIALIZED,
    WRONG,
    Case,
    bfloat16,
    distinct,
    int32,
    int64,
    normal,
)

KINDS = "Sum Prod Max Min".split()
SORTED = [f"Segment{kind}" for kind in [*KINDS, "Mean"]]
UNSORTED = [f"UnsortedSegment{kind}" for kind in KINDS]
SPARSE = [f"SparseSegment{kind}" for kind in ("Sum", "Mean", "SqrtN")]
TIES_AND_ZEROS = np.array([[0.0, 0, 2], [0, 3, 2], [2, 3, 1], [0, 1, 0]])


def dense(op, data, ids, count=4):
    extra = {"num_segments": np.array(count, ids.dtype.char.replace("h", "i"))}
    return Case(op, data=data, segment_ids=ids, **(extra if op in UNSORTED else {}))


def sparse(op, data, kind, indices=(3, 0, 3, 1), ids=(0, 0, 0, 2), **attrs):
    if op.endswith("WithNumSegments"):
        attrs["num_segments"] = kind(5)
    return Case(op, data=data, indices=kind(indices), segment_ids=kind(ids), **attrs)


ALL_SPARSE = SPARSE + [f"{op}WithNumSegments" for op in SPARSE]
CASES = [
    *(
        dense(op, data, ids)
        for op in SORTED + UNSORTED
        for data, ids in [
            (distinct(5), int32([0, 0, 1, 3, 3])),
            (distinct(4, 2, 3), int64([1, 1, 1, 3])),
            (distinct(0, 2), int32([])),
            (distinct(2, 0), int32([0, 0])),
            (distinct(3, 2, dtype=np.float16), int32([0, 0, 1])),
            (distinct(3, 2, dtype=bfloat16), int32([0, 0, 1])),
        ]
    ),
    *(
        dense(op, distinct(4, 2), int32([0, 0, 0, 1]), 2).options(second=True)
        for op in SORTED + UNSORTED
    ),
    *(
        dense(op, TIES_AND_ZEROS, int32([0, 0, 0, 1]), 2).options(smooth="Prod" in op)
        for op in SORTED + UNSORTED
    ),
    *(
        dense(op, normal(3, 2, dtype=complex), int32([0, 0, 1])).options(
            no_oracle=WRONG if "Prod" in op else ""
        )
        for op in [*SORTED[:2], *UNSORTED[:2], "SegmentMean"]
    ),
    *(
        dense(op, distinct(2, 3, 2), ids)
        for op in UNSORTED
        for ids in [int32([[2, -1, 0], [2, 2, -5]]), int64(1)]
    ),
    dense("UnsortedSegmentSum", distinct(2, 3), np.int16([1, 1])),
    *(
        dense(op, distinct(2), int32([-1, -1]), 0).options(no_oracle="it raises")
        for op in UNSORTED
    ),
    *(sparse(op, normal(5, 2, 3), int32) for op in ALL_SPARSE),
    *(sparse(op, normal(5), int64, sparse_gradient=True) for op in ALL_SPARSE),
    *(
        sparse(op, normal(50, 2), int32, [], []).options(no_oracle=UNINITIALIZED)
        for op in ALL_SPARSE
    ),
    *(
        sparse(op, normal(5, 2, dtype=dtype), int32)
        for op, dtype in product(SPARSE, (np.float16, bfloat16))
    ),
]

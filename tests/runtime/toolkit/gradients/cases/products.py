from itertools import product

import numpy as np

import genop_runtime as rt
from tests.runtime.toolkit.gradients.cases import Case, bfloat16, normal

FLIPS = list(product((False, True), repeat=2))
EXEMPT = {"*MatMul*.grad_?": "a hint to compilers, which changes no value"}


def matrices(rows, columns, flip, batch=(), dtype=np.float64):
    return normal(*batch, *((columns, rows) if flip else (rows, columns)), dtype=dtype)


def plain(op, flips, dtypes, inner=3, **attrs):
    a = matrices(2, inner, flips[0], dtype=dtypes[0])
    b = matrices(inner, 4, flips[1], dtype=dtypes[1])
    return Case(op, a=a, b=b, transpose_a=flips[0], transpose_b=flips[1], **attrs)


def batched(op, flips, batches, dtype=np.float64, **attrs):
    x = matrices(2, 3, flips[0], batches[0], dtype)
    y = matrices(3, 4, flips[1], batches[1], dtype)
    return Case(op, x=x, y=y, adj_x=flips[0], adj_y=flips[1], **attrs)


CASES = [
    *(
        plain("MatMul", flips, [dtype] * 2).options(second=True)
        for flips, dtype in product(FLIPS, (float, complex))
    ),
    *(plain("MatMul", FLIPS[1], [dtype] * 2) for dtype in (np.float16, bfloat16)),
    plain("MatMul", FLIPS[0], [float] * 2, inner=0),
    *(plain("MatMul", FLIPS[0], [float] * 2).options(fixed=[name]) for name in "ab"),
    *(
        plain("SparseMatMul", flips, dtypes, a_is_sparse=True, b_is_sparse=flips[0])
        for flips, dtypes in zip(FLIPS, product((np.float32, bfloat16), repeat=2))
    ),
    *(batched("BatchMatMul", flips, [(2,), (2,)], complex) for flips in FLIPS),
    *(
        batched("BatchMatMulV2", flips, [(2, 1), (3,)], complex).options(second=True)
        for flips in FLIPS
    ),
    *(
        batched("BatchMatMulV2", FLIPS[0], batches)
        for batches in [((), ()), ((2, 3), ()), ((), (2,)), ((0,), (1,)), ((2,), (2,))]
    ),
    *(
        batched("BatchMatMulV2", FLIPS[2], [(2,), ()], dtype)
        for dtype in (np.float16, bfloat16)
    ),
    batched("BatchMatMulV3", FLIPS[3], [(2,), ()], Tout=rt.float64),
    batched("BatchMatMulV3", FLIPS[0], [(2,), ()], bfloat16, Tout=rt.bfloat16),
    Case("Cross", a=normal(2, 3), b=normal(2, 3)).options(second=True),
    Case("Cross", a=normal(3, dtype=np.float16), b=normal(3, dtype=np.float16)),
]

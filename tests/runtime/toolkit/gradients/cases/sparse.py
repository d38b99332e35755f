import numpy as np

from tests.runtime.toolkit.gradients.cases import Case, int32, int64, normal, positive

SHAPE = int64([3, 4])
INDICES = int64([[0, 1], [0, 3], [2, 0], [2, 1], [2, 2]])
SHUFFLED = INDICES[[3, 0, 4, 1, 2]]
OTHERS = int64([[0, 1], [1, 1], [2, 1], [2, 3]])
NONE = INDICES[:0]
CUBE = int64([[0, 0, 1], [0, 2, 0], [0, 2, 1], [1, 0, 0], [1, 0, 1]])


def sparse(prefix, indices=INDICES, dtype=float, shape=SHAPE):
    values = normal(len(indices), dtype=dtype)
    parts = {"indices": indices, "values": values, "shape": shape}
    return {prefix + name: part for name, part in parts.items()}


def product(adjoint_a=False, adjoint_b=False, indices=SHUFFLED, dtype=float):
    b = normal(3 if adjoint_a else 4, 2, dtype=dtype)
    return Case(
        "SparseTensorDenseMatMul",
        **sparse("a_", indices, dtype),
        b=b.T if adjoint_b else b,
        adjoint_a=adjoint_a,
        adjoint_b=adjoint_b,
    )


def to_dense(indices, shape, values, **attrs):
    return Case(
        "SparseToDense",
        sparse_indices=indices,
        output_shape=shape,
        sparse_values=values,
        default_value=normal(dtype=values.dtype),
        **attrs,
    )


def fill_rows(indices, dtype=float):
    return Case(
        "SparseFillEmptyRows",
        indices=indices,
        values=normal(len(indices), dtype=dtype),
        dense_shape=SHAPE,
        default_value=normal(dtype=dtype),
    )


CASES = [
    *(product(a, b, dtype=complex) for a in (False, True) for b in (False, True)),
    product(indices=int32([[1, 2], [1, 2], [0, 0]])),
    product(indices=NONE),
    product(dtype=np.float16),
    Case(
        "SparseTensorDenseAdd",
        **sparse("a_", dtype=complex),
        b=normal(3, 4, dtype=complex),
    ),
    Case(
        "SparseTensorDenseAdd",
        **sparse("a_", int32([[1], [1]]), shape=int32([3])),
        b=normal(3),
    ),
    Case("SparseTensorDenseAdd", **sparse("a_", NONE), b=normal(3, 4)),
    *(
        Case(
            f"SparseDenseCwise{name}", **sparse("sp_", indices), dense=positive(*shape)
        ).options(no_oracle="it has no gradient" if name == "Add" else "")
        for name in ("Add", "Mul", "Div")
        for indices, shape in [
            (SHUFFLED, (3, 4)),
            (INDICES, (3, 1)),
            (INDICES, (4,)),
            (INDICES, (1,)),
            (NONE, (4,)),
        ]
    ),
    to_dense(INDICES, SHAPE, normal(5, dtype=complex)),
    to_dense(NONE, SHAPE, normal(0)),
    to_dense(int32([1, 3]), int32([5]), normal()).options(
        no_oracle="it takes a matrix of indices and a vector of values"
    ),
    to_dense(int32(1), int32([3]), normal()).options(
        no_oracle="it takes a matrix of indices and a vector of values"
    ),
    to_dense(
        int64([[2], [0], [2]]), int64([4]), normal(3), validate_indices=False
    ).options(no_oracle="it gives a gradient to values that were overwritten"),
    *(
        Case(
            "SparseReduceSum",
            **sparse("input_", CUBE, complex, int64([2, 3, 2])),
            reduction_axes=int32(axes),
            keep_dims=keep_dims,
        )
        for axes, keep_dims in [
            (1, False),
            ([-1, 0], True),
            ([0, 1, 2], False),
            ([], False),
        ]
    ),
    Case("SparseReduceSum", **sparse("input_", SHUFFLED), reduction_axes=[0]),
    Case("SparseReduceSum", **sparse("input_", NONE), reduction_axes=[0]),
    Case("SparseSoftmax", **sparse("sp_")),
    Case("SparseSoftmax", **sparse("sp_", NONE)),
    Case("SparseSoftmax", **sparse("sp_", CUBE, np.float32, int64([2, 3, 2]))),
    Case("SparseSoftmax", **sparse("sp_", SHUFFLED)).options(
        no_oracle="it takes the results to be in the order of the input"
    ),
    Case(
        "SparseAdd", **sparse("a_"), **sparse("b_", OTHERS), thresh=np.float64(0.7)
    ).options(fixed=("thresh",)),
    Case(
        "SparseAdd",
        **sparse("a_", NONE, complex),
        **sparse("b_", OTHERS, complex),
        thresh=np.float64(0),
    ).options(fixed=("thresh",)),
    *(
        Case(op, **sparse("a_", indices), **sparse("b_", OTHERS)).options(
            no_oracle="it has no gradient"
        )
        for op in ("SparseSparseMaximum", "SparseSparseMinimum")
        for indices in (INDICES, OTHERS, NONE)
    ),
    *(Case("SparseReorder", **sparse("input_", i, complex)) for i in (SHUFFLED, NONE)),
    *(
        Case("SparseSlice", **sparse(""), start=int64(start), size=int64([3, 2]))
        for start in ([0, 1], [1, 3])
    ),
    fill_rows(INDICES),
    fill_rows(SHUFFLED, complex),
    fill_rows(NONE),
]

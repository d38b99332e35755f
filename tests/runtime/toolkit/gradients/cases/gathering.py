import numpy as np

import genop_runtime as rt
from tests.runtime.toolkit.gradients.cases import (
    Case,
    Variable,
    bfloat16,
    distinct,
    int32,
    int64,
    integers,
    normal,
)

SCATTERS = "TensorScatterAdd", "TensorScatterSub", "TensorScatterUpdate"
EXTREMES = "TensorScatterMax", "TensorScatterMin"
IGNORE = {"bad_indices_policy": "IGNORE"}
FAILS = "it fails on these indices"
OVERWRITTEN = "it gives a gradient to updates that were overwritten"


def in_dtype(dtype):
    x, indices = normal(3, 2, dtype=dtype), int32([[2], [0]])
    updates = normal(2, 2, dtype=dtype)
    return [
        Case("GatherV2", params=x, indices=[1, 1, 0], axis=1),
        Case("GatherNd", params=x, indices=indices),
        Case("ScatterNd", indices=indices, updates=updates, shape=int32([3, 2])),
        *(
            Case(op, tensor=x, indices=indices, updates=updates)
            for op in (SCATTERS if dtype is complex else SCATTERS + EXTREMES)
        ),
    ]


def scatters(indices, *shape, **attrs):
    """Each way to write updates of `shape` into a tensor of shape (3, 2)."""
    x, given = distinct(3, 2), {"indices": indices, "updates": distinct(*shape) + 0.03}
    return [
        Case("ScatterNd", shape=np.array(x.shape, indices.dtype), **given, **attrs),
        Case("ScatterNdNonAliasingAdd", input=x, **given, **attrs),
        *(Case(op, tensor=x, **given, **attrs) for op in SCATTERS + EXTREMES),
    ]


def from_variable(op, value, indices, **attrs):
    dtype = getattr(rt, value.dtype.name)
    return Case(op, resource=Variable(value), indices=indices, dtype=dtype, **attrs)


CASES = [
    *(case for d in (np.float16, bfloat16, complex) for case in in_dtype(d)),
    Case("Gather", params=normal(3, 2), indices=int64([[2, 0], [2, 2]])),
    Case("Gather", params=normal(3), indices=int32(1), validate_indices=False),
    *(
        Case("GatherV2", params=normal(2, 3, 4), indices=indices, axis=axis)
        for indices in (int32(1), int64([[1, 0, 1]]), int32([]))
        for axis in (0, int32(1), int64(-1))
    ),
    *(
        Case(
            "GatherV2",
            params=normal(2, 3, 4, 2),
            indices=integers(2, *shape),
            axis=axis,
            batch_dims=batch_dims,
        )
        for shape, axis, batch_dims in [
            ((2, 5), 1, 1),
            ((2,), 1, 1),
            ((2, 5), -2, 1),
            ((2, 3, 2, 2), 3, 2),
            ((2, 3, 5), 2, -1),
            ((2, 0), 2, 1),
        ]
    ),
    Case("GatherV2", params=normal(3, 0), indices=[2, 2], axis=0),
    Case("GatherV2", params=normal(0, 3), indices=[2, 2], axis=1),
    Case("GatherV2", params=normal(0, 3), indices=int32([]), axis=0),
    Case("GatherV2", params=normal(3), indices=np.int16([2, 2]), axis=0),
    Case("GatherNd", params=normal(3, 2, 2), indices=int64([[[2, 1]], [[2, 1]]])),
    *(
        Case("GatherNd", params=normal(3, 2), indices=indices).options(no_oracle=FAILS)
        for indices in (int32([2, 1]), np.int16([[2], [2]]), integers(1, 2, 0))
    ),
    Case("GatherNd", params=normal(3, 2), indices=integers(1, 0, 2)),
    Case("GatherNd", params=normal(0, 2), indices=integers(1, 0, 1)),
    Case("GatherNd", params=normal(3, 2), indices=[[0, 2], [1, 1], [-1, 0]], **IGNORE),
    from_variable("ResourceGather", normal(4, 2), int64([[3, 0], [3, 1]])),
    from_variable(
        "ResourceGather", normal(4, dtype=complex), int32(2), validate_indices=False
    ),
    from_variable(
        "ResourceGather", normal(2, 3, 2), integers(3, 2, 4), batch_dims=1
    ).options(no_oracle=FAILS),
    from_variable("ResourceGather", normal(4, 2, dtype=np.float16), int32([])),
    from_variable("ResourceGatherNd", normal(3, 2, 2), int64([[2, 1], [0, 0], [2, 1]])),
    from_variable("ResourceGatherNd", normal(3, 2), int32([[2], [0]])),
    *scatters(int64([[[2, 1], [0, 0]]]), 1, 2),
    *scatters(integers(1, 0, 1), 0, 2),
    *(
        case.options(no_oracle="" if case.op in EXTREMES else FAILS)
        for case in scatters(int32([[3], [1], [-1]]), 3, 2, **IGNORE)
    ),
    *(
        case.options(no_oracle=OVERWRITTEN if case.op.endswith("Update") else "")
        for case in scatters(int32([[1], [0], [1]]), 3, 2)
    ),
    *(
        Case(
            op,
            tensor=np.ones(3),
            indices=[[0], [0], [1], [2]],
            updates=np.array([1.0, 1, 0, 2]),
        ).options(smooth=False)
        for op in EXTREMES
    ),
]

from tests.runtime.toolkit.gradients.cases import Case, int32, int64, normal

SPLITS, OUTER = [0, 2, 2, 5], [0, 1, 3]


def gather(splits, values, indices):
    return Case(
        "RaggedGather",
        params_nested_splits=splits,
        params_dense_values=values,
        indices=indices,
        OUTPUT_RAGGED_RANK=len(splits) + indices.ndim - 1,
    )


def to_tensor(shape, values, filler, **partitions):
    return Case(
        "RaggedTensorToTensor",
        shape=shape,
        values=values,
        default_value=filler,
        row_partition_tensors=list(partitions.values()),
        row_partition_types=list(partitions),
    )


CASES = [
    *(
        Case(
            "RaggedFillEmptyRows",
            value_rowids=int64(rows),
            values=normal(len(rows)),
            nrows=int64(4),
            default_value=normal(),
        )
        for rows in ([0, 0, 2], [])
    ),
    gather([int64(SPLITS)], normal(5, 2), int32([2, 0, 2, 1])),
    gather([int32(OUTER), int32(SPLITS)], normal(5, dtype=complex), int64([[1], [1]])),
    gather([int64(SPLITS)], normal(5), int32([])),
    to_tensor(int64([-1, -1]), normal(5), normal(), ROW_SPLITS=int64(SPLITS)),
    to_tensor(int32([4, 2, 2]), normal(5, 2), normal(2), ROW_SPLITS=int32(SPLITS)),
    to_tensor(
        int64([-1, 4]),
        normal(3, dtype=complex),
        normal(dtype=complex),
        FIRST_DIM_SIZE=int64(3),
        VALUE_ROWIDS=int64([0, 0, 2]),
    ),
    to_tensor(int64([2, 2]), normal(0), normal(), ROW_SPLITS=int64([0, 0])),
    Case(
        "RaggedTensorToSparse",
        rt_nested_splits=[int64(SPLITS)],
        rt_dense_values=normal(5, 2),
    ),
    Case(
        "RaggedTensorToSparse",
        rt_nested_splits=[int32(OUTER), int32(SPLITS)],
        rt_dense_values=normal(5),
    ),
]

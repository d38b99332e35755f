import numpy as np

from tests.runtime.toolkit.gradients.cases import Case, bfloat16, int32, int64, normal


def in_dtype(dtype):
    def x(*shape):
        return normal(*shape, dtype=dtype)

    return [
        Case("Pack", values=[x(2), x(2)]),
        Case("Unpack", value=x(2, 3), num=2),
        Case("ConcatV2", values=[x(2, 1), x(2, 3)], axis=1),
        Case("Split", axis=0, value=x(4), num_split=2),
        Case("DynamicPartition", data=x(3), partitions=[1, 0, 1], num_partitions=2),
        Case("DynamicStitch", indices=[int32([2, 0]), int32([1])], data=[x(2), x(1)]),
    ]


def stitches(op):
    return [
        Case(
            op,
            indices=[int32([[2], [0]]), int32(1), int32([])],
            data=[normal(2, 1, 3), normal(3), normal(0, 3)],
        ),
        Case(op, indices=[int32([1, 0])], data=[normal(2, 0)]),
        Case(op, indices=[int32([])], data=[normal(0, 2)]),
        Case(op, indices=[int32([1, 0, 1])], data=[normal(3, 2)]),
    ]


CASES = [
    *(case for d in (np.float16, bfloat16, complex) for case in in_dtype(d)),
    Case("Pack", values=[normal(2, 3), normal(2, 3)], axis=-1).options(second=True),
    Case("Pack", values=[normal()]),
    Case("Pack", values=[normal(0), normal(0)], axis=1),
    Case("Unpack", value=normal(2, 3, 2), num=3, axis=-2).options(ignored=(1,)),
    Case("Unpack", value=normal(1), num=1),
    Case("Concat", concat_dim=int32(-1), values=[normal(2, 1), normal(2, 3)]),
    Case("Concat", concat_dim=0, values=[normal(2), normal(0), normal(1)]),
    Case(
        "ConcatV2",
        values=[normal(2, 1, 2), normal(2, 0, 2), normal(2, 3, 2)],
        axis=int64(-2),
    ).options(second=True),
    Case("ConcatV2", values=[normal(0, 1), normal(0, 2)], axis=int32(1)),
    Case("ConcatV2", values=[normal(0), normal(0)], axis=0),
    Case("Split", axis=int32(-1), value=normal(2, 6), num_split=3).options(
        ignored=(0,)
    ),
    Case("Split", axis=0, value=normal(2), num_split=1),
    Case(
        "SplitV",
        value=normal(2, 5),
        size_splits=int64([2, 0, -1]),
        axis=int32(-1),
        num_split=3,
    ),
    Case("SplitV", value=normal(3), size_splits=int32([3]), axis=0, num_split=1),
    Case(
        "DynamicPartition",
        data=normal(2, 2, 3),
        partitions=int32([[2, 0], [2, 2]]),
        num_partitions=4,
    ),
    Case("DynamicPartition", data=normal(3), partitions=int32(1), num_partitions=2),
    Case("DynamicPartition", data=normal(0, 2), partitions=int32([]), num_partitions=1),
    *stitches("DynamicStitch"),
    *stitches("ParallelDynamicStitch"),
    Case(
        "DynamicStitch",
        indices=[int32([0, 1, 2]), int32([1])],
        data=[normal(3), normal(1)],
    ),
]

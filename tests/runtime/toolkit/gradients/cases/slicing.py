import numpy as np

from tests.runtime.toolkit.gradients.cases import Case, bfloat16, int32, int64, normal

NO_FILLER = "it gives the padding value no gradient"
# For a tensor of shape (3, 4, 2): begin, end, strides, masks, and the block's shape.
KEYS = [
    ([0, 3], [2, 0], [1, -2], {}, (2, 2, 2)),
    ([1, 1], [2, 2], [2, 1], {"begin_mask": 1, "end_mask": 3}, (2, 3, 2)),
    ([0, -1], [0, 0], [1, 1], {"ellipsis_mask": 1, "shrink_axis_mask": 2}, (3, 4)),
    ([0, 1], [0, 3], [1, 1], {"new_axis_mask": 1}, (1, 2, 4, 2)),
    ([1, 2, 0], [2, 3, 1], [1, 1, 1], {"shrink_axis_mask": 7}, ()),
    ([2], [1], [1], {}, (0, 4, 2)),
]


def strided(begin, end, strides, masks, block, index=int32, dtype=float):
    key = {"begin": index(begin), "end": index(end), "strides": index(strides), **masks}
    whole, part = normal(3, 4, 2, dtype=dtype), normal(*block, dtype=dtype)
    return [
        Case("StridedSlice", input=whole, **key),
        Case("StridedSliceGrad", shape=index(whole.shape), dy=part, **key),
        Case("TensorStridedSliceUpdate", input=whole, value=part, **key),
    ]


def in_dtype(dtype):
    x, paddings = normal(2, 3, dtype=dtype), [[1, 0], [2, 1]]
    return [
        *strided(*KEYS[0], int64, dtype),
        Case("Slice", input=x, begin=[1, 0], size=[1, 2]),
        Case("Pad", input=x, paddings=paddings),
        Case(
            "PadV2",
            input=x,
            paddings=int64(paddings),
            constant_values=normal(dtype=dtype),
        ).options(fixed=("constant_values",)),
        Case("MirrorPad", input=x, paddings=paddings, mode="REFLECT"),
    ]


NO_PADDINGS = np.zeros((0, 2), np.int32)
CASES = [
    *(case for d in (np.float16, bfloat16, complex) for case in in_dtype(d)),
    *(case for key in KEYS for case in strided(*key)),
    Case("StridedSlice", input=normal(5), begin=[1], end=[5], strides=[2]).options(
        second=True
    ),
    Case(
        "StridedSlice", input=normal(), begin=[0], end=[0], strides=[1], new_axis_mask=1
    ),
    *(
        Case(
            "TensorStridedSliceUpdate",
            input=normal(4, 3),
            begin=[1],
            end=[3],
            strides=[1],
            value=normal(*shape),
        )
        for shape in [(), (3,), (2, 1)]
    ),
    Case("Slice", input=normal(3, 4), begin=int64([1, 2]), size=int64([-1, 1])).options(
        second=True
    ),
    Case("Slice", input=normal(3, 4), begin=int32([3, 0]), size=int32([0, 4])),
    Case("Slice", input=normal(), begin=int32([]), size=int32([])),
    Case("Slice", input=normal(*[2] * 7), begin=[1] * 7, size=[1] * 7).options(
        no_oracle="it fails beyond rank 6"
    ),
    Case("Pad", input=normal(2, 0), paddings=int64([[1, 0], [2, 1]])),
    Case("Pad", input=normal(), paddings=NO_PADDINGS),
    Case("PadV2", input=normal(2), paddings=[[1, 2]], constant_values=normal()).options(
        no_oracle=NO_FILLER
    ),
    Case(
        "MirrorPad",
        input=normal(2, 3),
        paddings=int64([[2, 1], [0, 3]]),
        mode="SYMMETRIC",
    ).options(second=True),
    Case("MirrorPad", input=normal(), paddings=NO_PADDINGS, mode="REFLECT"),
    Case(
        "MirrorPad", input=normal(0, 3), paddings=[[0, 0], [1, 1]], mode="SYMMETRIC"
    ).options(no_oracle="it fails on an empty input"),
    Case("MirrorPadGrad", input=normal(6), paddings=int64([[2, 1]]), mode="REFLECT"),
    Case("MirrorPadGrad", input=normal(6), paddings=[[2, 1]], mode="SYMMETRIC"),
]

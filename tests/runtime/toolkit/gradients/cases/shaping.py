import numpy as np

from tests.runtime.toolkit.gradients.cases import Case, bfloat16, int32, int64, normal


def in_dtype(dtype):
    def x(*shape):
        return normal(*shape, dtype=dtype)

    window = {"ksizes": [1, 2, 2, 1], "strides": [1] * 4, "rates": [1] * 4}
    return [
        Case("Transpose", x=x(2, 3), perm=[1, 0]),
        Case("ConjugateTranspose", x=x(2, 3, 4), perm=[1, 2, 0]),
        Case("BroadcastTo", input=x(3, 1), shape=[2, 3, 2]),
        Case("Tile", input=x(2, 3), multiples=[2, 2]),
        Case("Roll", input=x(4), shift=1, axis=0),
        Case("ExtractImagePatches", images=x(1, 3, 3, 2), padding="SAME", **window),
    ]


def image_patches(images, size, strides, rates, padding):
    pairs = {"ksizes": size, "strides": strides, "rates": rates}
    window = {name: [1, *pair, 1] for name, pair in pairs.items()}
    return Case("ExtractImagePatches", images=images, padding=padding, **window)


def volume_patches(volume, size, strides, padding):
    window = {"ksizes": [1, *size, 1], "strides": [1, *strides, 1]}
    # The constant keeps the sizes known, or the op's shape function gives rank 4.
    batch = [volume, volume.tolist()]
    return Case("ExtractVolumePatches", input=batch, padding=padding, **window)


CASES = [
    *(case for d in (np.float16, bfloat16, complex) for case in in_dtype(d)),
    Case("Reshape", tensor=normal(2, 3), shape=[-1, 2]).options(second=True),
    Case("Reshape", tensor=normal(), shape=int64([1, 1])),
    Case("Reshape", tensor=normal(0, 3), shape=int32([3, 0, 2])),
    Case("ExpandDims", input=normal(2, 3), axis=int64(-1)),
    Case("ExpandDims", input=normal(), axis=0),
    Case("Squeeze", input=normal(1, 3, 1)),
    Case("Squeeze", input=normal(1, 3, 1), axis=[-1]),
    Case("Transpose", x=normal(2, 3, 4), perm=int64([2, 0, 1])).options(second=True),
    Case("Transpose", x=normal(2, 3, 4), perm=int32([-1, 0, -2])).options(
        no_oracle="it fails on negative axes"
    ),
    Case("Transpose", x=normal(), perm=int32([])),
    Case("Transpose", x=normal(0, 2), perm=[1, 0]),
    Case("ConjugateTranspose", x=normal(2, 3), perm=int64([1, 0])),
    Case("BroadcastTo", input=normal(), shape=int64([2, 3])),
    Case("BroadcastTo", input=normal(1, 3), shape=int32([0, 3])),
    Case("BroadcastTo", input=normal(2, 3), shape=int32([2, 3])),
    Case("Fill", dims=int64([2, 0]), value=normal()),
    Case("Fill", dims=int32([]), value=normal()),
    Case("Fill", dims=[2, 3], value=normal(dtype=complex)),
    Case("Tile", input=normal(2, 1, 3), multiples=int64([2, 3, 1])),
    Case("Tile", input=normal(2, 3), multiples=int32([0, 2])),
    Case("Tile", input=normal(0, 3), multiples=int32([2, 2])),
    Case("Tile", input=normal(), multiples=int32([])),
    Case("Tile", input=normal(2, 2, 2, 2, 2), multiples=[2] * 5),
    Case("Reverse", tensor=normal(2, 3), dims=np.array([False, True])),
    Case("ReverseV2", tensor=normal(2, 3, 2), axis=int64([-1, 0])),
    Case("ReverseV2", tensor=normal(), axis=int32([])),
    Case("ReverseSequence", input=normal(2, 4), seq_lengths=int64([3, 0]), seq_dim=1),
    Case(
        "ReverseSequence",
        input=normal(4, 2, 3),
        seq_lengths=int32([4, 2, 3]),
        seq_dim=0,
        batch_dim=2,
    ),
    Case("Roll", input=normal(3, 4), shift=int64([1, -6, 1]), axis=int64([0, -1, 1])),
    Case("Roll", input=normal(0, 4), shift=1, axis=0),
    Case(
        "SpaceToBatch",
        input=normal(1, 3, 2, 2),
        paddings=int64([[1, 0], [2, 0]]),
        block_size=2,
    ),
    Case(
        "BatchToSpace",
        input=normal(4, 2, 2, 1),
        crops=int64([[1, 0], [0, 2]]),
        block_size=2,
    ),
    Case(
        "SpaceToBatchND",
        input=normal(2, 4, 2),
        block_shape=[3],
        paddings=int64([[0, 2]]),
    ),
    Case(
        "BatchToSpaceND",
        input=normal(6, 2, 2),
        block_shape=[np.int64(3), 2],
        crops=int64([[1, 2], [0, 1]]),
    ),
    Case(
        "SpaceToBatchND",
        input=normal(1, 2, 2),
        block_shape=[np.int64(1), 2],
        paddings=[[0, 1], [2, 0]],
    ),
    Case("SpaceToDepth", input=normal(1, 2, 4, 3), block_size=2),
    Case("DepthToSpace", input=normal(1, 2, 1, 8), block_size=2),
    image_patches(normal(2, 5, 6, 2), (2, 3), (2, 1), (1, 2), "SAME"),
    image_patches(normal(2, 5, 6, 2), (2, 3), (1, 2), (3, 1), "VALID"),
    image_patches(normal(0, 3, 3, 2), (2, 2), (1, 1), (1, 1), "VALID").options(
        no_oracle="it fails on an empty batch"
    ),
    volume_patches(normal(3, 4, 3, 2), (2, 3, 1), (1, 2, 2), "SAME"),
    volume_patches(normal(3, 4, 3, 2), (2, 1, 2), (1, 2, 1), "VALID"),
]
EXEMPT = {
    "SpaceToDepth.data_format": "the CPU has NHWC alone",
    "DepthToSpace.data_format": "the CPU has NHWC alone",
}

import numpy as np

from tests.runtime.toolkit.gradients.cases import Case, bfloat16, int32, normal

EXEMPT = {"AdjustContrastv2.T": "a CPU has only float32"}
X = 2, 4, 5, 2
RESIZES = "ResizeNearestNeighbor", "ResizeBilinear", "ResizeBicubic"
GRIDS = {}, {"align_corners": True}, {"half_pixel_centers": True}
BOXES = np.array(
    [[0.11, 0.21, 0.75, 0.9], [0.9, 0.17, 0.2, 1.23], [0.23, 0.3, 0.6, 0.7]], "f4"
)


def images(dtype=np.float32):
    return normal(*X, dtype=dtype)


def scaled(dtype=np.float32, **attrs):
    scale, translation = np.array([[1.5, 0.6], [0.3, -0.4]], "f4")
    return Case(
        "ScaleAndTranslate",
        images=images(dtype),
        size=[5, 3],
        scale=scale,
        translation=translation,
        **attrs,
    )


def cropped(dtype=np.float32, **attrs):
    return Case(
        "CropAndResize",
        image=images(dtype),
        boxes=BOXES,
        box_ind=int32([1, 0, 1]),
        crop_size=[3, 2],
        **attrs,
    )


CASES = [
    *(
        Case(op, images=images(), size=size, **grid)
        for op in RESIZES
        for grid in GRIDS
        for size in ([7, 3], int32([2, 8]))
    ),
    *(Case(op, images=images(np.float64), size=[6, 6]) for op in RESIZES),
    *(
        Case(op, images=images(dtype), size=[6, 6])
        for op in RESIZES[:2]
        for dtype in (np.float16, bfloat16)
    ),
    *(
        scaled(**attrs).options(fixed=("scale", "translation"))
        for attrs in ({}, {"kernel_type": "triangle"}, {"antialias": False})
    ),
    scaled().options(refused="`scale` or `translation`"),
    cropped(),
    cropped(np.float64, extrapolation_value=2.0),
    cropped(np.float16),
    cropped(method="nearest").options(fixed=("boxes",)),
    cropped(method="nearest").options(
        no_oracle="TensorFlow gives the boxes the bilinear gradient"
    ),
    Case("AdjustContrastv2", images=images(), contrast_factor=np.float32(1.7)),
    Case("AdjustContrastv2", images=images()[0], contrast_factor=np.float32(0.4)),
]

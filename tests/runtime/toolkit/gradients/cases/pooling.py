import numpy as np

from tests.runtime.toolkit.gradients.cases import (
    Case,
    bfloat16,
    distinct,
    int32,
    integers,
    normal,
)

EXEMPT = {
    "*Pool*.data_format": "a CPU has channels first only with oneDNN",
    "MaxPool3DGrad.T*": "its transpose has only float32 on a CPU",
    "MaxPoolWithArgmax.Targmax": "a CPU has only int64",
    "Fractional*.deterministic": "the cases need the same pools in every run",
}
SAME = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 1, 1], "padding": "SAME"}
VALID = {"ksize": [1, 2, 2, 1], "strides": [1, 2, 3, 1], "padding": "VALID"}
EXPLICIT = SAME | {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 2, 1, 0, 0, 0]}
VOLUME = {"ksize": [1, 2, 3, 2, 1], "strides": [1, 2, 1, 2, 1], "padding": "SAME"}
X, X3 = (2, 5, 6, 2), (2, 3, 4, 3, 2)
TIED = integers(2, *X, dtype=np.float64)
SEEDED = {"deterministic": True, "seed": 3, "seed2": 4}


def fed(window):
    return window | {name: int32(window[name]) for name in ("ksize", "strides")}


def max_pool_kernels(pool, rank, version="", dtype=np.float32):
    """The backward kernels, on whole windows of two along each axis."""
    x = distinct(2, *[4] * rank, 2, dtype=dtype)
    y = x.reshape(2, *[2, 2] * rank, 2).max(tuple(range(2, 2 * rank + 1, 2)))
    sizes = [1, *[2] * rank, 1]
    for op, like in [("Grad", y), ("GradGrad", x)]:
        yield Case(
            f"{pool}{op}{version}",
            orig_input=x,
            orig_output=y,
            grad=normal(*like.shape, dtype=dtype),
            ksize=sizes,
            strides=sizes,
            padding="VALID",
        ).options(
            fixed=("orig_input", "orig_output"),
            no_oracle="TensorFlow has none" if op + version == "GradGradV2" else "",
        )


CASES = [
    *(
        Case("AvgPool", value=normal(*X), **w).options(second=True)
        for w in (SAME, VALID)
    ),
    *(
        Case("MaxPool", input=distinct(*X), **w).options(second=True)
        for w in (SAME, VALID)
    ),
    *(
        Case("MaxPoolV2", input=distinct(*X), **fed(w)).options(second=True)
        for w in (SAME, VALID)
    ),
    *(
        case
        for dtype in (np.float32, np.float16, bfloat16)
        for case in (
            Case("AvgPool", value=normal(*X, dtype=dtype), **SAME),
            Case("MaxPool", input=distinct(*X, dtype=dtype), **SAME),
        )
    ),
    Case("MaxPool", input=distinct(*X), **EXPLICIT),
    *(
        Case(op, input=TIED, **SAME).options(smooth=False)
        for op in ("MaxPool", "MaxPoolV2", "MaxPoolWithArgmax")
    ),
    *(
        Case(
            "MaxPoolWithArgmax",
            input=distinct(*X),
            **SAME,
            include_batch_in_index=batch,
        )
        for batch in (False, True)
    ),
    Case("AvgPool3D", input=normal(*X3, dtype=np.float32), **VOLUME).options(
        second=True
    ),
    Case("MaxPool3D", input=distinct(*X3, dtype=np.float32), **VOLUME).options(
        second=True
    ),
    Case("AvgPoolGrad", orig_input_shape=int32(X), grad=normal(2, 3, 6, 2), **SAME),
    Case(
        "AvgPool3DGrad",
        orig_input_shape=int32(X3),
        grad=normal(2, 2, 4, 2, 2, dtype=np.float32),
        **VOLUME,
    ),
    *max_pool_kernels("MaxPool", 2),
    *max_pool_kernels("MaxPool", 2, "V2", np.float64),
    *max_pool_kernels("MaxPool3D", 3),
    Case(
        "MaxPoolGrad",
        orig_input=distinct(*X),
        orig_output=normal(2, 3, 6, 2),
        grad=normal(2, 3, 6, 2),
        **EXPLICIT,
    ).options(refused="EXPLICIT"),
    *(
        Case(
            op,
            value=distinct(2, 6, 6, 2),
            pooling_ratio=[1, 1.5, 2, 1],
            **SEEDED,
            **attrs,
        )
        for op in ("FractionalAvgPool", "FractionalMaxPool")
        for attrs in ({}, {"overlapping": True, "pseudo_random": True})
    ),
    *(
        Case(
            "Dilation2D",
            input=distinct(*X),
            filter=normal(2, 3, 2),
            strides=strides,
            rates=rates,
            padding=padding,
        )
        for strides, rates, padding in [
            ([1, 2, 1, 1], [1] * 4, "VALID"),
            ([1] * 4, [1, 2, 2, 1], "SAME"),
        ]
    ),
]

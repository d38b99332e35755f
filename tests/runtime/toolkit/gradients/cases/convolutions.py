import numpy as np

from tests.runtime.toolkit.gradients.cases import (
    UNINITIALIZED,
    Case,
    bfloat16,
    int32,
    int64,
    normal,
)

EXEMPT = {
    "Conv*.data_format": "a CPU has channels first only with oneDNN",
    "Depthwise*.data_format": "a CPU has channels first only with oneDNN",
    "Conv3D*.dilations": "a CPU has them only with oneDNN",
    "Conv2DBackprop*.dilations": "a CPU has them only with oneDNN",
    "DepthwiseConv2dNative.dilations": "a CPU has them only with oneDNN",
}
NO_KERNEL = "TensorFlow's backward kernels lack this case on a CPU"
PLAIN = {"strides": [1, 1, 1, 1], "padding": "VALID"}
SAME = {"strides": [1, 2, 2, 1], "padding": "SAME"}
EXPLICIT = {
    "strides": [1, 2, 2, 1],
    "padding": "EXPLICIT",
    "explicit_paddings": [0, 0, 1, 2, 2, 0, 0, 0],
}
UNEVEN = {"strides": [1, 3, 2, 1], "padding": "VALID"}
VOLUME = {"strides": [1, 2, 1, 2, 1], "padding": "SAME"}


def forward(op, x, w, dtype=np.float64, **attrs):
    return Case(
        op, input=normal(*x, dtype=dtype), filter=normal(*w, dtype=dtype), **attrs
    )


def transposes(op, x, w, y, version="", **attrs):
    yield Case(
        f"{op}BackpropInput{version}",
        input_sizes=int32(x),
        filter=normal(*w),
        out_backprop=normal(*y),
        **attrs,
    )
    yield Case(
        f"{op}BackpropFilter{version}",
        input=normal(*x),
        filter_sizes=int32(w),
        out_backprop=normal(*y),
        **attrs,
    )


X, W = (2, 7, 6, 2), (3, 2, 2, 3)
DEPTHWISE = "DepthwiseConv2dNative"

CASES = [
    *(
        forward(op, X, W, **attrs).options(second=True)
        for op in ("Conv2D", DEPTHWISE)
        for attrs in (PLAIN, SAME, EXPLICIT)
    ),
    *(
        forward(op, X, W, dtype, **SAME)
        for op in ("Conv2D", DEPTHWISE)
        for dtype in (np.float32, np.float16, bfloat16)
    ),
    forward("Conv2D", X, W, **UNEVEN, use_cudnn_on_gpu=False),
    forward("Conv2D", (0, 7, 6, 2), W, **PLAIN),
    forward(DEPTHWISE, (0, 7, 6, 2), W, **PLAIN).options(no_oracle=UNINITIALIZED),
    *(
        forward("Conv2D", X, W, dtype, **attrs, dilations=dilations).options(
            no_oracle=NO_KERNEL, second=dtype is np.float64
        )
        for attrs in (PLAIN, SAME, EXPLICIT, UNEVEN)
        for dtype, dilations in [(np.float64, [1, 2, 3, 1]), (np.float32, [1, 3, 1, 1])]
    ),
    *(
        forward("Conv2D", (2, 5, 5, 6), (2, 2, 2, 6), dtype, **attrs).options(
            no_oracle=NO_KERNEL, second=dtype is np.float64
        )
        for attrs in (SAME, {**PLAIN, "dilations": [1, 2, 2, 1]})
        for dtype in (np.float64, np.float32)
    ),
    *(
        forward("Conv3D", (2, 4, 3, 5, 2), (2, 2, 3, 2, 3), dtype, **attrs)
        for attrs in (VOLUME, {"strides": [1] * 5, "padding": "VALID"})
        for dtype in (np.float64, np.float32, np.float16)
    ),
    *transposes("Conv2D", X, W, (2, 4, 3, 3), **SAME, use_cudnn_on_gpu=False),
    *transposes("Conv2D", X, W, (2, 4, 4, 3), **EXPLICIT),
    Case(
        "Conv2DBackpropInput",
        input_sizes=[7, 6],
        filter=normal(*W),
        out_backprop=normal(2, 5, 5, 3),
        **PLAIN,
    ),
    *transposes(
        "Conv3D", (2, 4, 3, 5, 2), (2, 2, 3, 2, 3), (2, 2, 3, 3, 3), "V2", **VOLUME
    ),
    Case(
        "Conv3DBackpropInputV2",
        input_sizes=int64([1, 4, 3, 5, 2]),
        filter=normal(2, 2, 3, 2, 3),
        out_backprop=normal(1, 2, 3, 3, 3),
        **VOLUME,
    ),
    *transposes(DEPTHWISE, X, W, (2, 4, 3, 6), **SAME),
    *transposes(DEPTHWISE, X, W, (2, 4, 4, 6), **EXPLICIT),
    *(
        case.options(refused="dilations")
        for case in transposes(
            DEPTHWISE, X, W, (2, 4, 3, 6), **SAME, dilations=[1, 2, 2, 1]
        )
    ),
]

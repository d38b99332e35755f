import numpy as np

from tests.runtime.toolkit.gradients.cases import Case, bfloat16, distinct, normal

ELEMENTWISE = "Relu", "Relu6", "LeakyRelu", "Elu", "Selu", "Softplus", "Softsign"
KINKS = np.array([-1.0, 0.0, -0.0, 1.0, 6.0, 7.0])
SOFTMAXES = "Softmax", "LogSoftmax"
HALVES = np.float16, bfloat16

CASES = [
    *(
        Case(op, features=distinct(3, 4) * 13).options(second=True)
        for op in ELEMENTWISE
    ),
    *(
        Case(op, features=KINKS).options(smooth=False, second=True)
        for op in ELEMENTWISE
    ),
    *(
        Case(op, features=distinct(2, 3, dtype=dtype))
        for op in ELEMENTWISE
        for dtype in (np.float32, *HALVES)
    ),
    *(
        Case("LeakyRelu", features=distinct(6), alpha=alpha).options(second=True)
        for alpha in (-0.5, 0.0, 3.0)
    ),
    *(
        Case(op, features=np.array([-1e-20, 800, -800, np.nan])).options(smooth=False)
        for op in ELEMENTWISE
    ),
    Case("Softplus", features=np.array([-800.0, 800.0])).options(second=True),
    *(
        Case(f"{op}Grad", gradients=normal(8), features=distinct(8) * 20)
        for op in ("Relu", "Relu6", "LeakyRelu", "Softplus", "Softsign")
    ),
    Case("LeakyReluGrad", gradients=normal(6), features=distinct(6), alpha=0.7),
    *(
        Case(op, gradients=normal(6), outputs=distinct(6))
        for op in ("EluGrad", "SeluGrad")
    ),
    *(
        Case(op, logits=normal(*shape)).options(second=True)
        for op in SOFTMAXES
        for shape in [(4,), (3, 4), (2, 3, 4), (2, 1, 3, 2)]
    ),
    *(
        Case(op, logits=normal(2, 3, 4, dtype=dtype))
        for op in SOFTMAXES
        for dtype in (np.float32, *HALVES)
    ),
    *(Case(op, logits=normal(0, 3)) for op in SOFTMAXES),
    *(
        Case(
            "BiasAdd", value=normal(*shape), bias=normal(3), data_format=layout
        ).options(second=True)
        for shape in [(2, 3, 3), (2, 3, 2, 3), (2, 3, 1, 2, 3)]
        for layout in ("NHWC", "NCHW")
    ),
    *(
        Case(op, value=normal(2, 4, 3, dtype=dtype), bias=normal(3, dtype=dtype))
        for op in ("BiasAdd", "BiasAddV1")
        for dtype in (np.float32, np.complex128, *HALVES)
    ),
    Case("BiasAddGrad", out_backprop=normal(2, 3, 4)),
    Case("BiasAddGrad", out_backprop=normal(2, 3, 4, 2), data_format="NCHW"),
]

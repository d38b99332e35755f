from itertools import permutations, product

import numpy as np

import genop_runtime as rt
from tests.runtime.toolkit.gradients.cases import (
    WRONG,
    Case,
    bfloat16,
    distinct,
    normal,
    positive,
    uniform,
)

ANYWHERE = "Neg Square Exp Expm1 Sin Cos Tan Atan Sinh Cosh Asinh Tanh Sigmoid".split()
FUSED = "Reciprocal Inv Sqrt Rsqrt".split()
DOMAINS = {
    **dict.fromkeys([*ANYWHERE, "Asin", "Acos", "Atanh", "Log1p"], (-0.8, 0.8)),
    **dict.fromkeys([*FUSED, "Log", "Acosh"], (1.2, 3)),
}
FLOATS = rt.float16, rt.bfloat16, rt.float32, rt.float64, rt.complex64, rt.complex128

CASES = [
    *(
        Case(op, x=uniform(*bounds, 2, 3)).options(second=True)
        for op, bounds in DOMAINS.items()
    ),
    *(
        Case(op, x=uniform(*bounds, 4, dtype=dtype))
        for (op, bounds), dtype in product(DOMAINS.items(), (np.float16, bfloat16))
    ),
    *(Case(op, x=2 * normal(8, dtype=complex)) for op in DOMAINS),
    *(Case(op, x=normal(4, dtype=complex)).options(second=True) for op in DOMAINS),
    *(
        Case(op, x=np.array([0.0, 1, -1, 30, -800])).options(smooth=False)
        for op in [*DOMAINS, "Abs", "Sign"]
    ),
    Case("Tanh", x=normal()),
    Case("Exp", x=normal(2, 0)),
    *(Case(op, x=distinct(4)).options(second=True) for op in ("Abs", "Sign")),
    Case("Abs", x=distinct(4, dtype=bfloat16)),
    Case("Sign", x=normal(4, dtype=complex)).options(second=True, no_oracle=WRONG),
    *(
        Case(f"{op}Grad", y=positive(4), dy=normal(4)).options(second=True)
        for op in [*FUSED, "Tanh", "Sigmoid"]
    ),
    *(
        Case("Cast", x=normal(3, dtype=source.numpy), DstT=target)
        for source, target in permutations(FLOATS, 2)
    ),
    Case("Cast", x=normal(3), DstT=rt.float64).options(second=True),
    Case("Cast", x=normal(3), DstT=rt.float32, Truncate=True),
    *(
        Case(op, input=normal(2, 3, dtype=complex), Tout=rt.float64).options(
            second=True
        )
        for op in ("Real", "Imag", "Angle")
    ),
    *(
        Case(op, input=normal(3, dtype=np.complex64))
        for op in ("Real", "Imag", "Angle")
    ),
    Case("Conj", input=normal(3, dtype=complex)).options(second=True),
    Case("ComplexAbs", x=normal(3, dtype=complex), Tout=rt.float64).options(
        second=True
    ),
    Case("ComplexAbs", x=np.array([0, 1j], np.complex64)).options(smooth=False),
    Case("Complex", real=normal(2, 1), imag=normal(3), Tout=rt.complex128).options(
        second=True
    ),
    Case("Complex", real=normal(dtype=np.float32), imag=normal(3, dtype=np.float32)),
]

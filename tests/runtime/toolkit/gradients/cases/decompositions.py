import numpy as np

import genop_runtime as rt
from tests.runtime.toolkit.gradients.cases import Case, normal

SHAPES = (3, 3), (2, 4, 2), (2, 2, 4)


def definite(*shape, dtype=np.float64):
    a = normal(*shape, dtype=dtype)
    return a @ a.conj().swapaxes(-1, -2) + np.eye(shape[-1], dtype=dtype)


def cases(dtype):
    phaseless = {"magnitudes": np.dtype(dtype).kind == "c"}
    for shape in (3, 3), (2, 1, 4, 4):
        a = definite(*shape, dtype=dtype)
        yield Case("Cholesky", input=a).options(smooth=False)
        yield Case("SelfAdjointEigV2", input=a).options(**phaseless)
        yield Case("SelfAdjointEigV2", input=a).options(ignored=(1,))
        yield Case("SelfAdjointEigV2", input=a, compute_v=False).options(ignored=(1,))
        general = {"input": normal(*shape, dtype=dtype), "Tout": rt.complex128}
        yield Case("Eig", **general).options(magnitudes=True)
        yield Case("Eig", **general, compute_v=False).options(ignored=(1,))
    for shape in SHAPES:
        a = normal(*shape, dtype=dtype)
        yield Case("Qr", input=a)
        yield Case("Svd", input=a).options(**phaseless)
        yield Case("Svd", input=a, compute_uv=False).options(
            ignored=(1, 2), **phaseless
        )
    for shape in (3, 3), (2, 4):
        yield Case("Qr", input=normal(*shape, dtype=dtype), full_matrices=True)
    for shape in (3, 3), (2, 3, 2), (2, 3):
        yield Case(
            "Svd", input=normal(*shape, dtype=dtype), full_matrices=True
        ).options(**phaseless)


REFUSED = "TensorFlow refuses full_matrices here"

CASES = [
    *cases(np.float64),
    *cases(np.complex128),
    Case("Cholesky", input=definite(3, 3, dtype=np.float32)).options(smooth=False),
    *(
        Case(op, input=definite(3, 3, dtype=np.float32))
        for op in ("Qr", "Svd", "SelfAdjointEigV2")
    ),
    *(
        # Through both a repeated value and its vectors, there is no gradient.
        Case(op, input=np.diag([2.0, 2.0, 1.0])).options(smooth=False, ignored=ignored)
        for op, vectors in [("Svd", (1, 2)), ("SelfAdjointEigV2", (1,))]
        for ignored in [(0,), vectors]
    ),
    Case("Qr", input=normal(4, 2), full_matrices=True).options(
        ignored=(0,), no_oracle=REFUSED
    ),
    Case("Svd", input=normal(5, 2), full_matrices=True).options(
        ignored=(1,), no_oracle=REFUSED
    ),
    *(
        Case(op, input=normal(*shape), full_matrices=True).options(
            refused="full_matrices"
        )
        for op, shape in [("Qr", (3, 2)), ("Svd", (4, 2)), ("Svd", (2, 4))]
    ),
]

import numpy as np

import genop_runtime as rt
from tests.runtime.toolkit.gradients.cases import Case, int32, normal

CROPPED = "its gradient has the shape of the cropped input"
NO_RULE = "it has no gradient in three dimensions"


def real(shape, lengths, real=np.float64, complex=np.complex128, cropped=False):
    """The transform of a signal of `shape`, and the inverse one."""
    suffix = {1: "", 2: "2D", 3: "3D"}[len(lengths)]
    why = NO_RULE if suffix == "3D" else CROPPED if cropped else ""
    signal = normal(*shape, dtype=real)
    spectrum = normal(*shape[:-1], shape[-1] // 2 + 1, dtype=complex)
    cases = (
        Case(
            f"RFFT{suffix}",
            input=signal,
            fft_length=int32(lengths),
            Tcomplex=getattr(rt, complex.__name__),
        ),
        Case(
            f"IRFFT{suffix}",
            input=spectrum,
            fft_length=lengths,
            Treal=getattr(rt, real.__name__),
        ),
    )
    return [case.options(no_oracle=why) for case in cases]


CASES = [
    *(
        Case(op, input=normal(*shape, dtype=dtype))
        for op in ("FFT", "FFT2D", "FFT3D", "IFFT", "IFFT2D", "IFFT3D")
        for shape, dtype in [
            ((2, 3, 2, 5), complex),
            ((3, 1, 4), np.complex64),
            ((0, 2, 2, 2), complex),
        ]
    ),
    *(case for n in (1, 2, 5, 6) for case in real((2, n), [n])),
    *real((4,), [4], np.float32, np.complex64),
    *real((0, 4), [4]),
    *real((2, 8), [5], cropped=True),
    *real((2, 3, 4), [3, 4]),
    *real((4, 5), [4, 5]),
    *real((4, 7), [3, 4], cropped=True),
    *real((2, 2, 3, 4), [2, 3, 4]),
    *real((4, 3, 6), [3, 2, 3]),
]

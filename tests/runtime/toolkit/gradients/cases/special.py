import numpy as np

from tests.runtime.toolkit.gradients.cases import (
    WRONG,
    Case,
    bfloat16,
    distinct,
    positive,
    uniform,
)

EVERYWHERE = [f"Bessel{kind}" for kind in "I0 I0e I1 I1e J0 J1".split()]
EVERYWHERE += "Erf", "Erfc", "Lgamma", "Digamma"
POSITIVE = [f"Bessel{kind}" for kind in "K0 K0e K1 K1e Y0 Y1".split()]
WITHOUT_HALF = "Dawsn Expint FresnelCos FresnelSin Spence Erfinv Ndtri".split()

CASES = [
    *(Case(op, x=5 * distinct(2, 4)).options(second=True) for op in EVERYWHERE),
    *(Case(op, x=positive(2, 3)).options(second=True) for op in POSITIVE),
    *(Case(op, x=uniform(0.1, 0.9, 4)).options(second=True) for op in WITHOUT_HALF),
    *(
        Case(op, x=positive(4, dtype=np.float16))
        for op in EVERYWHERE + POSITIVE
        if op != "Digamma"
    ),
    *(Case(op, x=distinct(4, dtype=bfloat16)) for op in ("Erf", "Erfc")),
    *(
        Case(op, x=np.array([0.0, 1])).options(smooth=False)
        for op in EVERYWHERE[:8] + WITHOUT_HALF
    ),
    Case("Spence", x=np.array(1.0)).options(second=True, no_oracle=WRONG),
    *(
        Case(op, x=np.array(0.0)).options(second=True)
        for op in ("BesselI1", "BesselJ1")
    ),
    *(Case(op, a=positive(2, 1), x=positive(3)) for op in ("Igamma", "Igammac")),
    Case("Igamma", a=positive(3), x=positive(3)).options(fixed=["a"], second=True),
    Case("Igamma", a=np.array([1.0, 2]), x=np.array(0.0)).options(smooth=False),
    Case("Polygamma", a=np.array([[1.0], [2]]), x=positive(3)).options(
        fixed=["a"], second=True
    ),
    Case("Zeta", x=uniform(2, 3, 2, 1), q=positive(3)).options(
        fixed=["x"], second=True
    ),
    Case("Zeta", x=uniform(2, 3, 3), q=positive(3)).options(refused="none for x"),
    *(
        Case("Betainc", a=positive(3), b=positive(), x=x).options(
            fixed=["a", "b"], second=True
        )
        for x in (uniform(0.1, 0.9, 3), np.array(0.4))
    ),
    Case(
        "Betainc", a=[1.0, 2, 1, 2], b=[1.0, 1, 2, 2], x=np.float32([0, 1, 0, 1])
    ).options(smooth=False),
    Case("Betainc", a=positive(), b=positive(), x=np.array(0.4)).options(
        refused="none for a or b"
    ),
]

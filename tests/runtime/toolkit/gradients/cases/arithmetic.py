from itertools import product

import numpy as np

from tests.runtime.toolkit.gradients.cases import (
    WRONG,
    Case,
    bfloat16,
    distinct,
    integers,
    normal,
    positive,
)

NAMES = {"Atan2": ("y", "x"), "NextAfter": ("x1", "x2")}
COMPLEX = "Add AddV2 Sub Mul Div RealDiv DivNoNan Pow".split()
UNCONJUGATED = "MulNoNan SquaredDifference Xdivy Xlogy Xlog1py".split()
REAL = "Maximum Minimum Atan2 FloorMod".split()
BROADCASTS = [
    ((), ()),
    ((2, 3), (2, 3)),
    ((), (2, 3)),
    ((2, 3), (3,)),
    ((1, 1), (1,)),
    ((1,), (2, 0)),
    ((0, 3), (1, 3)),
    ((2, 1, 3, 1), (4, 1, 2)),
]


def binary(op, x, y):
    return Case(op, **dict(zip(NAMES.get(op, "xy"), map(np.asarray, (x, y)))))


def mixed(op, dtype=np.float64):
    return binary(op, positive(2, 1, 3, dtype=dtype), positive(4, 1, dtype=dtype))


def clip(t, low, high):
    return Case("ClipByValue", t=t, clip_value_min=low, clip_value_max=high)


def mask(*shape):
    return integers(2, *shape, dtype=bool)


CASES = [
    *(binary("Mul", normal(*a), normal(*b)) for a, b in BROADCASTS),
    *(binary("Sub", normal(*b), normal(*a)) for a, b in BROADCASTS),
    *(mixed(op).options(second=True) for op in COMPLEX + UNCONJUGATED + REAL),
    *(mixed(op, complex).options(second=True) for op in COMPLEX),
    *(mixed(op, complex).options(second=True, no_oracle=WRONG) for op in UNCONJUGATED),
    *(
        mixed(op, dtype)
        for op, dtype in product(COMPLEX + UNCONJUGATED + REAL, (np.float16, bfloat16))
    ),
    mixed("NextAfter"),
    *(
        binary(op, [7.3, -7.3, 7.3, -7.3], [2.0, 2, -2, -2]).options(
            no_oracle="" if op == "FloorMod" else "it has no gradient for this op"
        )
        for op in ("FloorMod", "Mod", "TruncateMod")
    ),
    *(
        binary(op, [0.0, 0, 2, -2, np.inf, np.nan], [0.0, -1, 0, 2, np.inf, 1]).options(
            smooth=False
        )
        for op in [*REAL[:3], "RealDiv", "DivNoNan", "MulNoNan", "Xlogy", "Xlog1py"]
    ),
    binary("MulNoNan", [np.inf, np.nan], 0.0).options(smooth=False),
    binary("Xdivy", [0.0, 2], 0.0).options(smooth=False),
    binary("Xdivy", 0.0, [2.0, -3]).options(second=True, no_oracle=WRONG),
    binary("Xlogy", 0.0, [2.0, 3]),
    binary("Pow", [[0.0], [-2], [3]], [-1.0, 0.5, 1, 2, 3]).options(smooth=False),
    binary("Pow", [0.0, -2], [[2.0], [3]]).options(fixed=["y"], second=True),
    binary("Pow", [0.0, -2], 0.0).options(fixed=["y"], no_oracle=WRONG),
    binary("Pow", [0.5, 2], 0.0).options(second=True),
    binary("Pow", [0j, -2], 2 + 0j).options(smooth=False),
    Case("AddN", inputs=[normal(2), normal(2), normal(2)]).options(second=True),
    clip(distinct(3, 4), np.array(-0.2), np.array(0.3)).options(second=True),
    clip(distinct(6), np.full(6, -0.1), np.array(0.1)),
    clip(distinct(6), np.array(-0.1), np.full(6, 0.1)),
    clip(distinct(6, dtype=bfloat16), -0.1, 0.1),
    clip(np.arange(4.0), np.array(1.0), np.array(2.0)).options(smooth=False),
    clip(distinct(6), np.array(0.1), np.array(-0.1)).options(no_oracle=WRONG),
    *(
        Case("Select", condition=mask(*shape), x=normal(4, 3), y=normal(4, 3)).options(
            second=True
        )
        for shape in [(), (4,), (4, 3)]
    ),
    *(
        Case(
            "SelectV2",
            condition=mask(*a),
            t=normal(*b, dtype=dtype),
            e=normal(*c, dtype=dtype),
        ).options(second=dtype is not bfloat16)
        for a, b, c, dtype in [
            ((4, 3), (), (), float),
            ((), (2, 1), (3,), complex),
            ((4, 1, 1), (2, 3), (2, 3), bfloat16),
            ((0,), (1,), (2, 1), float),
        ]
    ),
]

from tests.runtime.autodiff.cases import Case, normal

CASES = [
    *(Case(op, x=normal(2, 1), y=normal(3)) for op in ("Add", "AddV2", "Mul")),
    Case("Square", x=normal(3, dtype=complex)).options(second=True),
    Case("AddN", inputs=[normal(2), normal(2)]),
]

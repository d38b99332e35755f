import genop_runtime as rt
from tests.runtime.autodiff.cases import Case, Variable, normal

CASES = [
    Case("Identity", input=normal(2, 3)),
    Case("ReadVariableOp", resource=Variable(normal(2, 3)), dtype=rt.float64),
]

import numpy as np

import genop_runtime as rt
from tests.runtime.toolkit.gradients.cases import Case, Variable, int32, normal

CASES = [
    Case("Identity", input=normal(2, 3)).options(second=True),
    Case("Snapshot", input=normal(2, dtype=complex)).options(
        no_oracle="it has no gradient for this op"
    ),
    Case("ReadVariableOp", resource=Variable(normal(2, 3)), dtype=rt.float64),
    Case("IdentityN", input=[normal(2), int32([1]), normal(dtype=complex)]),
    Case("IdentityN", input=[normal(2), normal(3)]).options(ignored=[0]),
    Case("EnsureShape", input=normal(2, 3), shape=[None, 3]),
    Case("PlaceholderWithDefault", input=normal(2, 3), shape=[None, 3]),
    Case("CheckNumerics", tensor=normal(2, dtype=np.float16), message="m"),
    Case("CheckNumericsV2", tensor=normal(2), message="m"),
    Case(
        "Print", input=normal(2), data=[normal(3)], message="m", first_n=0, summarize=1
    ),
    Case("PreventGradient", input=normal(2)).options(refused="on purpose"),
    Case("PreventGradient", input=normal(2), message="sampled").options(
        refused="PreventGradient: sampled"
    ),
]

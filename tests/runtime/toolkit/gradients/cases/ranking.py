import numpy as np

import genop_runtime as rt
from tests.runtime.toolkit.gradients.cases import (
    Case,
    distinct,
    int32,
    int64,
    integers,
    normal,
)

TIED = integers(3, 3, 6, dtype=np.float64)

CASES = [
    *(
        Case("TopKV2", input=distinct(*shape), k=2)
        for shape in [(5,), (3, 5), (2, 3, 4)]
    ),
    Case("TopKV2", input=distinct(2, 5, dtype=np.float32), k=int32(3), sorted=False),
    Case("TopKV2", input=distinct(2, 5, dtype=np.float16), k=5),
    Case("TopKV2", input=distinct(2, 5), k=int64(2), index_type=rt.int64).options(
        no_oracle="it fails on int64 indices"
    ),
    Case("TopKV2", input=distinct(2, 5), k=0),
    Case("TopKV2", input=distinct(0, 5), k=2),
    Case("TopKV2", input=TIED, k=3).options(smooth=False),
    Case("NthElement", input=distinct(5), n=1),
    Case("NthElement", input=distinct(2, 3, 4), n=int32(1), reverse=True),
    Case("NthElement", input=TIED, n=2).options(smooth=False),
    Case("IsotonicRegression", input=normal(3, 6), output_dtype=rt.float64),
    Case("IsotonicRegression", input=normal(2, 2, 5, dtype=np.float32) * 10).options(
        no_oracle="it fails beyond rank 2"
    ),
]

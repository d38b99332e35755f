import numpy as np

from tests.runtime.toolkit.gradients.cases import Case, int32, int64, positive

STREAM = {"key": np.uint64([1]), "counter": np.uint64([2, 3]), "alg": 1}
DRAWS = [
    Case("RandomGamma", shape=int32([4]), alpha=positive(2, 3), seed=1, seed2=2),
    Case("RandomGamma", shape=int64([]), alpha=positive(dtype=np.float32), seed=1),
    Case("StatelessRandomGammaV2", shape=[4, 3], seed=int64([1, 2]), alpha=positive(3)),
    Case("StatelessRandomGammaV2", shape=[4], seed=int32([1, 2]), alpha=positive()),
    Case("StatelessRandomGammaV3", shape=[4, 3], alpha=positive(3), **STREAM),
    Case("StatelessRandomGammaV3", shape=int64([0, 3]), alpha=positive(3), **STREAM),
]
# With its seed fixed, a sample does not keep its quantile as `alpha` varies.
CASES = [case.options(smooth=False) for case in DRAWS]

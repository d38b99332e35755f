import numpy as np

from tests.runtime.toolkit.gradients.cases import Case, bfloat16, normal, positive

VERSIONS = "FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"
STATISTICS = "TensorFlow ignores the gradients of the mean and the variance"
RESERVES = 3, 4, 5


def batch_norm(op, shape=(2, 3, 2, 3), dtype=np.float32, **attrs):
    depth = shape[attrs.get("data_format", "NHWC").index("C")]
    names = "scale", "offset", "mean", "variance"
    vectors = {name: positive(depth, dtype=np.float32) for name in names}
    return Case(op, x=normal(*shape, dtype=dtype), **vectors | attrs)


def as_in_training(case):
    return case.options(fixed=("mean", "variance"), ignored=(1, 2, *RESERVES))


EMPTY = np.zeros(0, np.float32)

CASES = [
    Case("LRN", input=normal(2, 2, 3, 7, dtype=np.float32)),
    Case(
        "LRN",
        input=normal(2, 2, 3, 7, dtype=np.float32),
        depth_radius=2,
        bias=2.0,
        alpha=0.3,
        beta=0.75,
    ),
    Case("LRN", input=normal(1, 2, 2, 4, dtype=np.float16), depth_radius=1),
    *(
        as_in_training(batch_norm(op, is_training=training, **attrs))
        for op in VERSIONS
        for training in (True, False)
        for attrs in ({}, {"epsilon": 0.1, "data_format": "NCHW"})
    ),
    *(
        as_in_training(batch_norm("FusedBatchNormV3", is_training=training, **attrs))
        for training in (True, False)
        for attrs in (
            {"shape": (2, 3, 2, 2, 4), "data_format": "NDHWC"},
            {"shape": (2, 3, 2, 2, 4), "data_format": "NCDHW"},
            {"dtype": np.float16},
            {"dtype": bfloat16},
        )
    ),
    *(
        batch_norm(op, **attrs).options(ignored=RESERVES, no_oracle=STATISTICS)
        for op in VERSIONS
        for attrs in (
            {"exponential_avg_factor": 0.3, "data_format": "NCHW"},
            {"is_training": False},
        )
    ),
    batch_norm("FusedBatchNormV3", mean=EMPTY, variance=EMPTY).options(
        ignored=RESERVES, no_oracle=STATISTICS
    ),
    batch_norm("FusedBatchNormV3").options(ignored=(5,), refused="reserve spaces"),
]

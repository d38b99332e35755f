import numpy as np

from tests.runtime.toolkit.gradients.cases import (
    Case,
    bfloat16,
    int32,
    int64,
    normal,
    positive,
)

DENSE, SPARSE = "SoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits"
NO_LABELS_GRAD = "TensorFlow ignores that the second output depends on the labels"


def distributions(*shape, dtype=np.float64):
    weights = positive(*shape)
    return (weights / weights.sum(-1, keepdims=True)).astype(dtype)


def ctc(labels, dtype=np.float32, **attrs):
    return Case(
        "CTCLoss",
        inputs=normal(5, 2, 4, dtype=dtype),
        labels_indices=int64([[0, 0], [0, 1], [1, 0], [1, 1], [1, 2]]),
        labels_values=int32(labels),
        **{"sequence_length": int32([4, 5]), **attrs},
    )


CASES = [
    Case("L2Loss", t=normal(2, 3)).options(second=True),
    Case("L2Loss", t=normal(4, dtype=np.float16)),
    Case(SPARSE, features=normal(3, 4), labels=int64([3, 0, 0])).options(
        ignored=(1,), second=True
    ),
    Case(SPARSE, features=normal(3, 4), labels=int32([1, 2, 0])).options(second=True),
    *(
        Case(
            SPARSE, features=normal(3, 4, dtype=dtype), labels=int32([1, 2, 0])
        ).options(ignored=(1,))
        for dtype in (np.float32, np.float16, bfloat16)
    ),
    *(
        Case(
            DENSE,
            features=normal(3, 4, dtype=dtype),
            labels=distributions(3, 4, dtype=dtype),
        ).options(ignored=(1,))
        for dtype in (np.float64, np.float32, np.float16, bfloat16)
    ),
    Case(DENSE, features=normal(3, 4), labels=distributions(3, 4)).options(
        fixed=("labels",), second=True
    ),
    Case(DENSE, features=normal(3, 4), labels=distributions(3, 4)).options(
        no_oracle=NO_LABELS_GRAD
    ),
    *(
        Case(DENSE, features=normal(*logits), labels=distributions(*labels)).options(
            ignored=(1,), no_oracle="it does not undo the broadcast"
        )
        for logits, labels in [((3, 4), (1, 4)), ((1, 4), (3, 4)), ((4,), (3, 4))]
    ),
    Case(DENSE, features=normal(3, 4), labels=positive(3, 4) * [[0], [1], [2]]).options(
        ignored=(1,), no_oracle="TensorFlow assumes that each row of labels sums to 1"
    ),
    ctc([0, 1, 2, 2, 1]).options(ignored=(1,)),
    # The kernel adds in single precision, which is too coarse for these differences.
    ctc([0, 1, 2, 2, 1], np.float64).options(ignored=(1,), smooth=False),
    ctc([0, 0, 2, 2, 1], preprocess_collapse_repeated=True).options(ignored=(1,)),
    ctc([0, 1, 2, 2, 1], ctc_merge_repeated=False).options(ignored=(1,)),
    ctc(
        [0, 1, 2, 0, 1],
        sequence_length=int32([4, 2]),
        ignore_longer_outputs_than_inputs=True,
    ).options(ignored=(1,)),
    ctc([0, 1, 2, 2, 1]).options(refused="`gradient` output"),
]

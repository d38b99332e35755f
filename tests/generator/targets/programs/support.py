import numpy as np


def same(actual, expected):
    if isinstance(actual, list | tuple):
        for pair in zip(actual, expected, strict=True):
            same(*pair)
    else:
        np.testing.assert_array_equal(np.asarray(actual), np.asarray(expected))

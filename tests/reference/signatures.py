"""Compares each function's parameters and defaults with tf.raw_ops's."""

import inspect

import numpy as np
import tensorflow as tf

from tests.reference.sweep import OPS, for_tensorflow, ours, sweep, theirs


def plain(default):
    if hasattr(default, "tensor_shape"):
        default = tf.make_ndarray(default)
    if isinstance(default, np.ndarray):
        return default.dtype, default.tolist()
    return (
        np.float32(default) if isinstance(default, float) else for_tensorflow(default)
    )


def describe(function):
    parameters = inspect.signature(function).parameters.values()
    return [(p.name, plain(p.default)) for p in parameters if p.name != "scope"]


def check(op):
    pairs = zip(describe(ours(op)), describe(theirs(op)), strict=True)
    assert not (differing := [(a, b) for a, b in pairs if a != b]), differing
    return "agrees"


sweep(check, list(OPS))

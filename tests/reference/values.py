"""Runs stateless ops in a graph, eagerly, and through tf.raw_ops.

Each op gets the first arguments of a seeded search that the reference accepts.
"""

import random
import re
import warnings

import numpy as np
import tensorflow as tf

import genop_runtime as rt
from tests.reference.sweep import (
    OPS,
    flatten,
    for_tensorflow,
    ours,
    parameter,
    sweep,
    theirs,
)

FAMILIES = "math array nn linalg image string sparse ragged parsing bitwise".split()
ATTEMPTS = 40
MATRIX = np.array([[0.9, 0.2], [0.2, 0.7]])
IMAGE = np.linspace(0.1, 0.9, 48).reshape(1, 4, 4, 3)
FLOATS = [
    MATRIX,
    MATRIX[0],
    0.5,
    IMAGE,
    np.tile(MATRIX, (2, 2, 1, 1)),
    np.tile(MATRIX, (2, 2, 2, 1, 1)),
]
INTEGERS = [[[1, 0], [0, 1]], [0, 1], 1, 0, [2, 2], [1], 2]
STRINGS = [["12", "3"], "12", "a b", ["a b"]]
# What an argument's name suggests, where the generic values rarely fit.
HINTS = {
    r"(^|_)indices$": [[[0, 0], [1, 1]], [0, 1]],
    r"(^|_)values$": [[1, 2]],
    r"(^|_)shape$|^size$": [[2, 2]],
    r"splits$": [[0, 1, 2]],
    r"axis|_dim$|^dimension$": [0, [0]],
    r"^num_segments$": [2],
    r"^segment_ids$": [[0, 1]],
}


def family(op):
    module = theirs(op).__module__
    return next((name for name in FAMILIES if f"gen_{name}_" in module), None)


def pick_attr(attr, choose):
    if attr.element == "type":
        usual = [d for d in (rt.float32, rt.int32) if d in (attr.allowed or [d])]
        item = attr.default if isinstance(attr.default, rt.DType) else None
        item = item or (usual or attr.allowed)[0]
    elif attr.element == "int":
        item = 1 if attr.is_list else max(choose([2, 1]), attr.minimum or 0)
    else:
        plain = {"string": "a", "float": 0.5, "bool": False, "shape": [], "tensor": 1.0}
        item = choose(attr.allowed or [plain[attr.element]])
    length = choose([4, 5, 1]) if attr.element == "int" else 1
    return [item] * max(length, attr.minimum or 0) if attr.is_list else item


def pick_input(arg, dtype, choose):
    if dtype is rt.string:
        return np.array(choose(STRINGS), dtype=object)
    hinted = (pool for hint, pool in HINTS.items() if re.search(hint, arg.name))
    pool = next(hinted, FLOATS if dtype.numpy.kind in "fc" else INTEGERS)
    return np.array(choose(pool)).astype(dtype.numpy)


def pick(op, attempt):
    """The first attempts give every input the same kind of value; the rest mix them."""
    choose = random.Random(attempt).choice
    if attempt < len(FLOATS):
        choose = lambda pool: pool[attempt % len(pool)]  # noqa: E731
    values = {attr.name: pick_attr(attr, choose) for attr in op.attrs}
    attrs = {
        parameter(a): values[a.name] for a in op.explicit_attrs if not a.is_optional
    }
    inputs = {}
    for arg in op.inputs:
        dtypes = values.get(arg.type_list_attr) or [arg.dtype or values[arg.type_attr]]
        dtypes = dtypes * values.get(arg.number_attr, 1)
        inputs[arg] = [(pick_input(arg, dtype, choose), dtype) for dtype in dtypes]
    return inputs, attrs


def feed(inputs, constant):
    tensors = {
        arg: [constant(*pair) for pair in pairs] for arg, pairs in inputs.items()
    }
    return {parameter(arg): t if arg.is_list else t[0] for arg, t in tensors.items()}


def reference(op, inputs, attrs):
    attrs = {name: for_tensorflow(value) for name, value in attrs.items()}
    given = feed(inputs, lambda array, dtype: tf.constant(array, for_tensorflow(dtype)))
    expected = [tensor.numpy() for tensor in flatten(theirs(op)(**given, **attrs))]
    with tf.Graph().as_default():  # Shape inference is stricter than some kernels.
        given = feed(
            inputs, lambda array, dtype: tf.constant(array, for_tensorflow(dtype))
        )
        theirs(op)(**given, **attrs)
    return expected


def check(op):
    for attempt in range(ATTEMPTS):
        try:
            inputs, attrs = pick(op, attempt)
            expected = reference(op, inputs, attrs)
        except Exception:
            continue
        s, e = rt.Scope(), rt.EagerScope()
        built, eager = (
            flatten(ours(op)(x, **feed(inputs, x.constant), **attrs)) for x in (s, e)
        )
        for results in rt.Session(s.graph).run(built), [t.numpy() for t in eager]:
            for actual, wanted in zip(results, expected, strict=True):
                if np.asarray(wanted).dtype.kind in "fc":
                    np.testing.assert_allclose(actual, wanted, rtol=1e-5, strict=True)
                else:
                    np.testing.assert_array_equal(actual, wanted, strict=True)
        return f"agrees: {family(op)}"
    return "the reference refuses the derived arguments"


def is_comparable(op):
    """Random, quantized and opaque results have no one right value to compare."""
    seeded = "seed" in op.attr or "reserve_space" in str(
        [arg.name for arg in op.outputs]
    )
    return family(op) and not (op.is_stateful or seeded or "Quantize" in op.name)


warnings.simplefilter("ignore")
sweep(check, [name for name, op in OPS.items() if is_comparable(op)])

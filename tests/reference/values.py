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
    Refused,
    call_theirs,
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
# The ranks that `encode` and `decode` work with.
RAGGED_RANKS = {"RAGGED_RANK": 1, "input_ragged_rank": 0, "output_ragged_rank": 1}


def family(op):
    module = theirs(op).__module__
    return next((name for name in FAMILIES if f"gen_{name}_" in module), None)


def pick_attr(attr, choose):
    if attr.element == "type":
        usual = [d for d in (rt.float32, rt.int32) if d in (attr.allowed or [d])]
        item = attr.default if isinstance(attr.default, rt.DType) else None
        item = item or (usual or attr.allowed)[0]
    elif attr.name in RAGGED_RANKS:
        item = RAGGED_RANKS[attr.name]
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
    if dtype is rt.variant:  # What `encode` will put inside.
        return MATRIX.astype(np.float32)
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


class Theirs:
    def __init__(self, subject):
        self.subject = subject

    def call(self, op, **arguments):
        """Only the op under test may refuse, not one that encodes or decodes for it."""
        if op is self.subject:
            return call_theirs(op, **arguments)
        return theirs(op)(**arguments)

    def constant(self, array, dtype):
        return tf.constant(array, for_tensorflow(dtype))

    def attr(self, value):
        return for_tensorflow(value)


class Ours:
    def __init__(self, scope):
        self.scope, self.constant = scope, scope.constant

    def call(self, op, **arguments):
        return ours(op)(self.scope, **arguments)

    def attr(self, value):
        return value


def encode(side, op, dense):
    """A variant for `op`: a ragged tensor or a sparse matrix, by the op's name."""
    if "Ragged" in op.name:
        splits = side.constant(np.array([0, 1, 2]), rt.int64)
        parts = {"rt_nested_splits": [splits], "rt_dense_values": dense}
        return side.call(OPS["RaggedTensorToVariant"], **parts, batched_input=True)
    indices = side.constant(np.argwhere(MATRIX), rt.int64)
    return side.call(OPS["DenseToCSRSparseMatrix"], dense_input=dense, indices=indices)


def decode(side, op, variant):
    """The tensors within a variant that `op` gave, which has no host value itself."""
    float32 = side.attr(rt.float32)
    if "Ragged" in op.name:
        attrs = {"input_ragged_rank": -1, "output_ragged_rank": 1, "Tvalues": float32}
        return side.call(
            OPS["RaggedTensorFromVariant"], encoded_ragged=variant, **attrs
        )
    return side.call(OPS["CSRSparseMatrixToDense"], sparse_input=variant, type=float32)


def results(side, op, inputs, attrs):
    def tensor(array, dtype):
        if dtype is rt.variant:
            return encode(side, op, side.constant(array, rt.float32))
        return side.constant(array, dtype)

    given = {name: side.attr(value) for name, value in attrs.items()}
    for arg, pairs in inputs.items():
        tensors = [tensor(*pair) for pair in pairs]
        given[parameter(arg)] = tensors if arg.is_list else tensors[0]
    outputs = flatten(side.call(op, **given))
    return flatten(
        [decode(side, op, t) if t.dtype.name == "variant" else t for t in outputs]
    )


def reference(op, inputs, attrs):
    expected = [tensor.numpy() for tensor in results(Theirs(op), op, inputs, attrs)]
    with tf.Graph().as_default():  # Shape inference is stricter than some kernels.
        results(Theirs(op), op, inputs, attrs)
    return expected


def check(op):
    for attempt in range(ATTEMPTS):
        inputs, attrs = pick(op, attempt)
        try:
            expected = reference(op, inputs, attrs)
        except Refused:
            continue
        s, e = rt.Scope(), rt.EagerScope()
        built, eager = (results(Ours(x), op, inputs, attrs) for x in (s, e))
        for values in rt.Session(s.graph).run(built), [t.numpy() for t in eager]:
            for actual, wanted in zip(values, expected, strict=True):
                if np.asarray(wanted).dtype.kind in "fc":
                    np.testing.assert_allclose(actual, wanted, rtol=1e-5, strict=True)
                else:
                    np.testing.assert_array_equal(actual, wanted, strict=True)
        return "agrees"
    return "the reference refuses"


def is_comparable(op):
    """Random, quantized and stateful results have no one right value to compare."""
    seeded = "seed" in op.attr or "reserve_space" in str(
        [arg.name for arg in op.outputs]
    )
    has_state = op.is_stateful or any(arg.is_ref for arg in op.inputs)
    return family(op) and not (has_state or seeded or "Quantize" in op.name)


warnings.simplefilter("ignore")
sweep(check, [name for name, op in OPS.items() if is_comparable(op)])

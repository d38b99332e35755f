"""Repeating the calls that `export_zoo.py` recorded."""

import os
import pickle
import sys
import textwrap
from collections import namedtuple

import numpy as np
import pytest

import genop_runtime as rt
from tests.support import run

X = np.array([[1, 2, 3], [-4, 5, 0.5]], np.float32)
MODELS = [
    "anonymous",
    "anonymous_resaved",
    "composite",
    "effects",
    "hub",
    "keras_exported",
    "keras_saved",
    "mirrored",
    "no_saver",
    "resaved",
    "stateful",
    "stateful_resaved",
    "text",
    "text_functions",
    "tf1_cluster",
    "tf1_composite",
    "tf1_gpu",
    "tf1_resaved",
    "tf1_tables",
    "tf1_two_graphs",
    "tf1_untagged",
]
QUICK = "composite", "hub", "keras_saved", "stateful", "text", "tf1_composite"
EACH_MODEL = [
    pytest.param(name, marks=() if name in QUICK else pytest.mark.sweep)
    for name in MODELS
]
"""For a test that `make test` runs on a few of the models, and `make sweep` on all."""


def recorded(zoo):
    return pickle.loads((zoo / "calls.pickle").read_bytes())


def replay(model, calls):
    for kind, key, *call in calls:
        args, kwargs, expected = decoded(call)
        if kind == "variable":
            result = model.variables[key]
        else:
            entries = model.signatures if kind == "signature" else model.functions
            result = entries[key](*args, **kwargs)
        assert_same(result, expected)


def decoded(plain):
    match plain:
        case {"ragged": parts}:
            return rt.Ragged(*decoded(parts))
        case {"sparse": list(parts)}:
            return rt.Sparse(*parts)
        case {"named": fields}:
            return namedtuple("Named", fields)(**decoded(fields))
        case dict():
            return {key: decoded(item) for key, item in plain.items()}
        case list() | tuple():
            return type(plain)(map(decoded, plain))
    return plain


def assert_same(ours, theirs):
    if isinstance(theirs, np.ndarray):
        ours = np.asarray(ours, object if isinstance(ours, bytes) else None)
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        if theirs.dtype.kind == "f":
            np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6)
        else:
            assert ours.tolist() == theirs.tolist()
    elif hasattr(theirs, "_fields"):
        assert_same(ours._asdict(), theirs._asdict())
    else:
        assert type(ours) is type(theirs)
        if isinstance(theirs, rt.Ragged | rt.Sparse):
            ours, theirs = vars(ours), vars(theirs)
        if isinstance(theirs, list | tuple):
            ours, theirs = dict(enumerate(ours)), dict(enumerate(theirs))
        assert (ours or {}).keys() == (theirs or {}).keys()
        for key in theirs or {}:
            assert_same(ours[key], theirs[key])


def in_tensorflow(code, folder):
    """Run code in `folder` with TensorFlow, and give what it puts in `found`."""
    start = "import pickle, numpy as np, tensorflow as tf; found = {}\n"
    end = """
def plain(x):
    if tf.is_tensor(x):
        return np.asarray(x.numpy(), object if x.dtype == tf.string else None)
    return x
with open("found.pickle", "wb") as file:
    pickle.dump(tf.nest.map_structure(plain, found), file)
"""
    python = os.environ.get("GENOP_TEST_EXPORTER", sys.executable)
    run(python, "-c", start + textwrap.dedent(code) + end, cwd=folder)
    return pickle.loads((folder / "found.pickle").read_bytes())

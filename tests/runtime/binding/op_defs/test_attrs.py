"""Every kind of attr but functions reads back as it was set."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import genop_ops as ops
import genop_runtime as rt
from genop_runtime._binding.base.dtype import BY_CODE
from genop_runtime.wrappers import Attr, Op, Package

VALUES = {
    "string": st.text() | st.binary().map(lambda data: b"\xff" + data),
    "int": st.integers(-(2**63), 2**63 - 1),
    "float": st.floats(width=32, allow_nan=False),
    "bool": st.booleans(),
    "type": st.sampled_from([d for d in BY_CODE.values() if d.code <= 25]),
    "shape": st.none() | st.lists(st.none() | st.integers(0, 1000), max_size=5),
    "tensor": st.lists(st.integers(-9, 9), min_size=1)
    | st.lists(st.binary(), min_size=1),
}


def plain(value):
    if isinstance(value, list):
        return list(map(plain, value))
    return value.tolist() if isinstance(value, np.ndarray) else value


@pytest.mark.parametrize("is_list", [False, True], ids=["single", "list"])
@pytest.mark.parametrize("element", VALUES)
@settings(max_examples=30)
@given(data=st.data())
def test_round_trip(element, is_list, data):
    value = data.draw(
        st.lists(VALUES[element], max_size=3) if is_list else VALUES[element]
    )
    # No registered op has every kind, but any node may carry an underscored attr.
    attr = Attr("_value", f"list({element})" if is_list else element)
    package = Package(__file__, format=1, tensorflow=rt.tensorflow_version())
    operation = rt.Scope().apply(Op(package, "NoOp", attrs=[attr]), None, (), (value,))
    assert plain(operation.attr("_value")) == value


def test_unknown_rank_differs_from_a_scalar(s):
    shapes = [None, [], [2, None]]
    assert [
        ops.placeholder(s, rt.int32, shape=x).op.attr("shape") for x in shapes
    ] == shapes


def test_defaults_and_inferred_attrs_read_back(s):
    summary = ops.image_summary(s, "tag", np.ones([1, 1, 1, 1], np.uint8)).op
    assert (summary.attr("T"), summary.attr("max_images")) == (rt.uint8, 3)
    assert summary.attr("bad_color").tolist() == [255, 0, 0, 255]


def test_a_tensor_attr_follows_its_defaults_dtype(s):
    summary = ops.image_summary(s, "tag", np.ones([1] * 4, "f"), bad_color=[1, 2, 3, 4])
    assert summary.op.attr("bad_color").dtype == np.uint8


def test_a_missing_attr_is_named(s):
    with pytest.raises(rt.NotFoundError, match=r"no attr 'color'; it has \['dtype'"):
        s.constant(1).op.attr("color")

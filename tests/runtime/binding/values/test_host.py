"""Converting host values to tensors and back, in both kinds of scope."""

import collections

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes

import genop_ops as ops
import genop_runtime as rt
from genop_runtime._binding.base.dtype import BY_CODE
from tests.support import evaluate

# The highest dtype that each release can hold in a tensor.
_VERSION = tuple(map(int, rt.tensorflow_version().split(".")[:2]))
_LAST_CODE = 33 if _VERSION >= (2, 22) else 30 if _VERSION >= (2, 19) else 25
DTYPES = [d for d in BY_CODE.values() if not d.is_opaque and d.code <= _LAST_CODE]


@st.composite
def arrays(draw, dtype):
    shape = draw(array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=3))
    count = int(np.prod(shape))
    if dtype is rt.string:
        items = draw(st.lists(st.binary(max_size=300), min_size=count, max_size=count))
        return np.array(items, dtype=object).reshape(shape)
    size = count * dtype.numpy.itemsize
    data = np.frombuffer(draw(st.binary(min_size=size, max_size=size)), np.uint8)
    bits = {"bool": 1, "int2": 2, "uint2": 2, "int4": 4, "uint4": 4, "float4_e2m1fn": 4}
    mask = np.uint8(2 ** bits.get(dtype.name, 8) - 1)
    return (data & mask).view(dtype.numpy).reshape(shape)


def assert_identical(actual, expected):
    actual = np.asarray(actual, dtype=object if expected.dtype == object else None)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if expected.dtype == object:
        assert actual.tolist() == expected.tolist()
    else:
        assert actual.tobytes() == expected.tobytes()


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@settings(max_examples=15)
@given(data=st.data())
def test_every_dtype_round_trips(dtype, data):
    array = data.draw(arrays(dtype))
    s = rt.Scope()
    constant, fed = s.constant(array, dtype), ops.placeholder(s, dtype)
    assert constant.dtype is dtype
    assert_identical(constant.op.attr("value"), array)
    for value in evaluate(s, [constant, fed, ops.identity(s, fed)], {fed: array}):
        assert_identical(value, array)
    assert_identical(rt.EagerScope().constant(array, dtype).numpy(), array)


@pytest.mark.parametrize(
    "value, dtype",
    [
        (1, rt.int32),
        (1.5, rt.float32),
        (True, rt.bool),
        (1j, rt.complex64),
        ("a", rt.string),
        ([], rt.float32),
        ([1, 2.5], rt.float32),
        (np.float64(1), rt.float64),
        (np.arange(3, dtype=np.uint16), rt.uint16),
        (np.array(["a"]), rt.string),
        ([1, np.float64(2)], rt.float64),
        ([np.float32(1), 2.5], rt.float32),
        (np.array([1, 2], dtype=object), rt.int64),
    ],
)
def test_natural_dtypes(scope, value, dtype):
    assert scope.constant(value).dtype is dtype


def test_text_keeps_its_nuls_and_becomes_utf8(scope):
    strings = scope.constant([["a\0", b"\0\0"], ["é", ""]])
    assert evaluate(scope, strings).tolist() == [[b"a\0", b"\0\0"], ["é".encode(), b""]]
    assert evaluate(scope, scope.constant(b"x\0")) == b"x\0"


@pytest.mark.parametrize("step", [1, -2])
def test_every_item_of_an_array_of_bytes_is_checked(e, step):
    def ending_in(last):
        return np.array([b"a", b"b", b"c", b"d", last], object)[::step]

    for text in "é", np.bytes_("é".encode()):
        assert [*e.constant(ending_in(text)).numpy()] == [*ending_in("é".encode())]
    for other in None, 1, bytearray(1):
        with pytest.raises(rt.Error, match=r"expected|ragged"):
            e.constant(ending_in(other), rt.string)


def test_many_strings_of_many_sizes(scope):
    words = [b"%d\0" % i * (i % 97) for i in range(5000)]
    assert evaluate(scope, ops.identity(scope, words)).tolist() == words


@pytest.mark.parametrize("size", [4, 200], ids=["small", "large"])
@pytest.mark.parametrize(
    "disguise",
    [
        lambda a: a.T,
        lambda a: a[::2, ::-1],
        lambda a: a.astype(">f4"),
        lambda a: np.broadcast_to(a[0], a.shape),  # Read-only, with a zero stride.
        lambda a: np.frombuffer(b"\0" + a.tobytes(), "f4", offset=1),  # Unaligned.
    ],
)
def test_odd_memory_layouts(s, e, disguise, size):
    array = disguise(np.arange(size * size, dtype=np.float32).reshape(size, size))
    fed = ops.placeholder(s, rt.float32)
    for value in evaluate(s, [s.constant(array), ops.identity(s, fed)], {fed: array}):
        np.testing.assert_array_equal(value, array)
    np.testing.assert_array_equal(e.constant(array), array)


@pytest.mark.parametrize(
    "value, dtype",
    [
        (300, rt.uint8),
        (-1, rt.uint32),
        (1.9, rt.int32),
        (2**31, rt.int32),
        (2**63, rt.int64),
        (2**70, rt.int64),
        (float("nan"), rt.int64),
        (1e300, rt.float32),
        ([0, 70000], rt.float16),
        (1e300, rt.bfloat16),
        (1000, rt.float8_e4m3fn),
        *[(100, dtype) for dtype in DTYPES if dtype is rt.float4_e2m1fn],
        (8, rt.int4),
        (200, rt.qint8),
        (2, rt.bool),
        (1j, rt.float32),
        (np.array([2**40]), rt.int32),
    ],
)
def test_a_value_that_does_not_fit_is_refused(scope, value, dtype):
    with pytest.raises(rt.InvalidArgumentError, match=r"does not fit|64 bits"):
        scope.constant(value, dtype)


@pytest.mark.parametrize(
    "value, dtype",
    [
        ([2**63 + 1, 1], rt.uint64),
        ([np.uint64(2**60 + 1), 1], rt.int64),
        ([2.0, -3.0], rt.int8),
        ([float("inf"), 65504.0], rt.float16),
        ([0.5, -6.0], rt.bfloat16),
        ([-8, 7], rt.int8),
    ],
)
def test_a_value_that_fits_is_exact(scope, value, dtype):
    assert evaluate(scope, scope.constant(value, dtype)).tolist() == value


_CYCLE = []
_CYCLE.append(_CYCLE)


@pytest.mark.parametrize(
    "value, dtype, message",
    [
        ([[1], [2, 3]], None, "ragged"),
        ([["a"], ["b", "c"]], None, "ragged"),
        (np.array([[1], [2, 3]], dtype=object), None, "ragged"),
        ([1, "a"], None, "expected"),
        (["a", 1], None, "expected str or bytes"),
        ("1", rt.int32, "expected int32"),
        (1, rt.string, "expected str or bytes"),
        (None, None, "expected numbers"),
        ([1.0, None], rt.float32, "expected numbers"),
        ({"a": 1}, None, "expected numbers"),
        ("\ud800", None, "not Unicode"),
        (_CYCLE, None, "nested"),
        (np.ma.array([1, 2], mask=[0, 1]), None, "masked"),
        ([np.ma.array([1], mask=[1])], None, "masked"),
        ([np.int64(1), np.uint64(1)], None, "one dtype, got int64 and uint64"),
        (np.datetime64("2020"), None, "no dtype"),
        (1, rt.resource, "opaque"),
        (1, "int32", "expected a dtype"),
    ],
    ids=lambda _: "",
)
def test_values_that_cannot_be_tensors_are_refused(scope, value, dtype, message):
    with pytest.raises(rt.InvalidArgumentError, match=message):
        scope.constant(value, dtype)


@pytest.mark.parametrize(
    "value, dtype, expected",
    [
        (np.array([2**63 + 1, 1], object), rt.uint64, [2**63 + 1, 1]),
        (np.array([2**63 + 1, 1], object), None, [2**63 + 1, 1]),
        (np.array([2**53 + 1, 1.0], object), rt.int64, [2**53 + 1, 1]),
        ([2**53 + 1, 1 + 0j], rt.int64, [2**53 + 1, 1]),
        (range(2**63 - 1, 2**63 + 1), rt.uint64, [2**63 - 1, 2**63]),
        ([np.uint64([2**63 + 1]), np.int64([1])], rt.uint64, [[2**63 + 1], [1]]),
    ],
)
def test_integers_never_pass_through_floats(e, value, dtype, expected):
    assert e.constant(value, dtype).numpy().tolist() == expected


@pytest.mark.parametrize(
    "value, dtype",
    [
        ([2**63 + 1, 1], None),
        ([2**63 + 1, -1], rt.uint64),
        (np.float64([2**64] * 16), rt.uint64),
        (np.float64([2**63] * 16), rt.int64),
        (np.float32([2**32] * 16), rt.uint32),
    ],
)
def test_values_just_out_of_range_are_refused(e, value, dtype):
    with pytest.raises(rt.InvalidArgumentError, match="does not fit"):
        e.constant(value, dtype)


@pytest.mark.parametrize("wrap", [list, tuple, collections.deque, "boxed"])
@pytest.mark.parametrize("depth", [1, 2, 5])
def test_a_mask_is_found_at_any_depth(e, wrap, depth):
    value = np.ma.masked if wrap == "boxed" else np.ma.array([1, 2], mask=[0, 1])
    if wrap == "boxed":
        value, item = np.ones([1] * depth, object), value
        value.reshape(-1)[:] = np.fromiter([item], object)
    else:
        for _ in range(depth):
            value = wrap([value])
    with pytest.raises(rt.InvalidArgumentError, match="masked"):
        e.constant(value)


@pytest.mark.parametrize("size", [1023, 1024, 2**18])
def test_long_strings_far_apart_in_memory(size):
    """One heap holds the parser's strings, and other mappings the large ones."""
    words = np.array([bytes([65 + i]) * size for i in range(32)], object)
    s = rt.Scope()
    inline = rt.Session(s.graph, config=rt.Config(run_in_caller_thread=True))
    for scope, read in (s, inline.run), (rt.EagerScope(), np.asarray):
        parts = [ops.add(scope, word, b"") for word in words]
        assert read(ops.pack(scope, parts)).tolist() == words.tolist()


def test_a_rank_beyond_numpys_names_the_limit(scope):
    deep = ops.reshape(scope, 1, [1] * 65)
    with pytest.raises(rt.InvalidArgumentError, match="rank 65 is above the limit"):
        evaluate(scope, deep)
    assert "shape=(1, 1" in repr(deep)


def test_a_huge_eager_integer_in_a_list(e):
    items = [e.constant(2**63 + 1, rt.uint64), 1]
    assert e.constant(items, rt.uint64).numpy().tolist() == [2**63 + 1, 1]

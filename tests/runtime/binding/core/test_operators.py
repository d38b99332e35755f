import operator
import os
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, basic_indices

import genop_ops as ops
import genop_runtime as rt
from tests.support import evaluate

NUMERIC = "add sub mul pow matmul eq ne"
REAL = f"{NUMERIC} floordiv mod lt le gt ge"
OPERATORS = {
    "float32": f"{REAL} truediv",
    "float64": f"{REAL} truediv",
    "int32": f"{REAL} and_ or_ xor lshift rshift",
    "int64": f"{REAL} and_ or_ xor lshift rshift",
    "uint8": "add mul and_ or_ xor rshift lt",
    "complex64": f"{NUMERIC} truediv",
    "bool": "and_ or_ xor eq ne",
}


@pytest.mark.parametrize("dtype", OPERATORS)
def test_binary_operators_agree_with_numpy(scope, dtype):
    x = np.array([[-7, 0], [5, 3]]).astype(dtype) + (dtype == "complex64")
    y = np.array([[2, 3], [1, 4]]).astype(dtype)
    x = x.astype(dtype)
    a, b, built, expected = scope.constant(x), scope.constant(y), [], []
    for name in OPERATORS[dtype].split():
        apply = getattr(operator, name)
        built += [apply(a, b), apply(a, y), apply(x.tolist(), b)]
        expected += [apply(x, y)] * 3
    for actual, wanted in zip(evaluate(scope, built), expected, strict=True):
        np.testing.assert_allclose(actual, wanted, rtol=1e-5)
        assert actual.dtype == wanted.dtype


def test_unary_operators_and_text(scope):
    x, z = scope.constant([-3, 4]), scope.constant(3 + 4j, rt.complex128)
    built = [-x, +x, abs(x), ~x, ~(x > 0), abs(z), "<" + scope.constant("a") + b">"]
    values = [np.asarray(value).tolist() for value in evaluate(scope, built)]
    assert values == [[3, -4], [-3, 4], [3, 4], [2, -5], [True, False], 5, b"<a>"]


def test_matmul_broadcasts_over_batches(scope):
    x, y = np.arange(12.0).reshape(3, 2, 2), np.eye(2) * 2
    assert (evaluate(scope, scope.constant(x) @ y) == x @ y).all()


@pytest.mark.parametrize(
    "apply, message",
    [
        (lambda n: n / 2, "truncate int32"),
        (lambda n: 2 / n, "truncate int32"),
        (lambda n: n + 0.5, "does not fit"),
        (lambda n: n + n.scope.constant(1.0), "expected dtype int32"),
    ],
)
def test_nothing_is_promoted_or_truncated(scope, apply, message):
    with pytest.raises(rt.InvalidArgumentError, match=message):
        apply(scope.constant(3))


@pytest.mark.parametrize("name", ["mul", "sub", "pow", "lt", "eq", "ne", "iadd"])
@pytest.mark.parametrize(
    "left", [np.float32([1, 2]), np.float32(2), np.float64(2), ml_dtypes.bfloat16(2)]
)
def test_a_numpy_value_on_the_left_gives_a_tensor(scope, name, left):
    apply, right = getattr(operator, name), np.array([2, 4], left.dtype)
    result = apply(left.copy(), scope.constant(right))
    assert isinstance(result, rt.Tensor)
    assert evaluate(scope, result).tolist() == apply(left + 0 * right, right).tolist()


def test_a_comparison_is_an_input_like_any_other(scope):
    masked = ops.select_v2(scope, scope.constant([3, 0, 5]) != 0, 1, 0)
    words = "b" == scope.constant(["a", "b"])
    assert [x.tolist() for x in evaluate(scope, [masked, words])] == [[1, 0, 1], [0, 1]]


def test_a_tensor_is_one_key_however_it_was_obtained(s):
    x, other = (ops.placeholder(s, rt.float32, name=name) for name in "xz")
    y, session = -x, rt.Session(s.finalize())
    views = [x, s.graph.tensor("x:0"), x.op.outputs[0], y.op.inputs[0]]
    feeds = {view: number for number, view in enumerate(views)}
    assert (feeds, len(s.graph)) == ({x: 3}, 3) and other not in feeds
    assert [session.run(y, {view: 2}) for view in views] == [-2] * 4
    assert session.run(y, {other: 1, x: 4}) == session.run(y, {x: 4, other: 1}) == -4


def test_two_objects_of_one_tensor_are_compared_elementwise(s):
    x = ops.placeholder(s, rt.float32, name="x")
    results = [x == s.graph.tensor("x"), x != s.graph.tensor("x"), x == x]
    found = evaluate(s, results, {x: [1, np.nan]})
    assert np.array(found).tolist() == [[1, 0], [0, 1], [1, 0]]


def test_what_has_no_truth_value(s):
    x, handle = s.constant(1), ops.var_handle_op(s, rt.int32, [])
    assert x != None  # noqa: E711
    for truth in (
        lambda: bool(x),
        lambda: bool(x == 1),
        lambda: bool(x == x),
        lambda: x in [-x, x],
        lambda: handle == handle,
    ):
        with pytest.raises(rt.ArgumentTypeError):
            truth()


def test_an_operator_builds_with_its_operands_scope(s):
    x, plain = s.sub_scope("a").with_device("CPU:0").constant(1), s.constant(1)
    assert [(x + plain).name, (plain + x).name] == ["a/AddV2:0", "AddV2:0"]
    assert (x[None].device, (s.graph.tensor(x.name) * 2).device) == (
        "/device:CPU:0",
        "",
    )
    s.finalize()
    with pytest.raises(rt.FailedPreconditionError, match="finalized"):
        x + 1


def test_errors_of_operators_are_deferred():
    s = rt.Scope(defer_errors=True)
    bad = s.constant([1]) / 2
    abs(-(bad @ bad)[0] + 1) & bad
    with pytest.raises(TypeError, match="truncate"):
        s.finalize()


@pytest.mark.parametrize("kind", [rt.Scope, rt.EagerScope])
@settings(max_examples=150)
@given(data=st.data())
def test_indexing_agrees_with_numpy(kind, data):
    scope, shape = kind(), data.draw(array_shapes(min_dims=0, max_dims=4, min_side=0))
    array = np.arange(np.prod(shape, dtype=int)).reshape(shape)
    bound = st.none() | st.integers(-7, 7) | st.sampled_from([-(2**70), 2**63])
    wild = st.builds(slice, bound, bound, bound.filter(lambda step: step != 0))
    key = data.draw(basic_indices(shape, allow_newaxis=True))
    key = key if isinstance(key, tuple) else (key,)
    key = [data.draw(st.just(k) | wild) if isinstance(k, slice) else k for k in key]

    def disguised(item):
        if isinstance(item, slice):
            return slice(*map(disguised, (item.start, item.stop, item.step)))
        if not isinstance(item, int) or abs(item) > 100:
            return item
        forms = [int, np.int8, np.array, lambda n: scope.constant(n, rt.int16)]
        return data.draw(st.sampled_from([*forms, scope.constant]))(item)

    result, expected = scope.constant(array)[*map(disguised, key)], array[*key]
    np.testing.assert_array_equal(evaluate(scope, result), expected, strict=True)
    assert scope.constant(array)[*key].shape == expected.shape


@pytest.mark.parametrize(
    "key, error",
    [
        (3, IndexError),
        ((..., -3), IndexError),
        ((0, 0, 0), IndexError),
        ((..., ...), IndexError),
        (slice(None, None, 0), ValueError),
        *((key, TypeError) for key in ([0], True, 1.0, "a", np.arange(2), slice(0.5))),
    ],
)
def test_other_keys_are_refused(scope, key, error):
    with pytest.raises(error) as raised:
        scope.constant(np.ones((3, 2)))[key]
    assert isinstance(raised.value, rt.Error)


def test_iteration_needs_a_known_length(scope, s):
    assert evaluate(scope, list(scope.constant([4, 5]))) == [4, 5]
    assert list(scope.constant([])) == []
    for tensor in scope.constant(1), ops.placeholder(s, rt.int32, shape=[None]):
        with pytest.raises(TypeError, match="iterate"):
            list(tensor)
    with pytest.raises(TypeError):
        _ = 4 in scope.constant([4])


def test_length_and_format(s, e):
    assert (
        len(e.constant([[1], [2], [3]]))
        == 3
        == len(ops.placeholder(s, rt.int32, shape=[3, None]))
    )
    assert f"{e.constant(2 / 3):.3f} {e.constant([5]):>3d}" == "0.667   5"
    x = s.constant(1)
    assert f"{x}" == repr(x)
    for fails in (
        lambda: len(x),
        lambda: len(ops.placeholder(s, rt.int32, shape=[None])),
        lambda: f"{x:d}",
        lambda: f"{e.constant([1, 2]):d}",
    ):
        with pytest.raises(rt.InvalidArgumentError):
            fails()


def test_a_path_is_a_string(scope, tmp_path):
    (path := tmp_path / os.fsdecode(b"caf\xe9")).write_text("text")
    joined = ops.string_join(scope, [path.parent, "b"], separator=Path("/"))
    found = [
        ops.read_file(scope, path),
        joined,
        ops.matching_files(scope, [path, "x"])[0],
    ]
    assert evaluate(scope, found) == [b"text", bytes(tmp_path / "b"), bytes(path)]

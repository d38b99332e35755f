"""A call whose binding is cached skips validation, and must give the same result."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from genop_runtime._binding.core import scope as scope_module
from tests.support import evaluate

HOSTS = [
    *(0, 1, True, 0.0, -0.0, 1.5, float("nan"), 1e300, 1j, 2**31, 2**63, "a", b"\0"),
    *([], [1], (1, 2), [1, 2.5], [True, 1], [-1, 2**63], [1, 2**40], [[1], [2]]),
    *([[1], [2, 3]], [[[1]]], [1] * 300, ["a", 1], [np.int8(1), 2], None),
    *(np.float32(1), np.int64(2), np.ones(2), np.ones(0, "i4"), np.ones(2, ">f4")),
    *(np.ones((2, 2), "f4").T, np.array([1], object), np.array(["a"], object)),
]
ATTRS = [0, 1, True, False, 0.0, -0.0, 1.0, "1", b"1", None, [1], (1,), [True], [1.0]]


def calls(s):
    floats, ints = s.constant([1.0, 2.0]), s.constant([1, 2])
    for value in *HOSTS, floats, ints, [floats, 1.0], [ints, ints]:
        yield ops.identity, (value,), {}
        yield ops.mul, (floats, value), {}
        yield ops.mul, (value, ints), {}
        yield ops.identity_n, (value,), {}
        yield ops.concat_v2, ([ints, value], 0), {}
    for value in ATTRS:
        yield ops.leaky_relu, (-1.0,), {"alpha": value}
        yield ops.sum, (floats, 0), {"keep_dims": value}
        yield ops.squeeze, ([[1]],), {"axis": value}
        yield ops.unpack, ([1], value), {}


def outcome(s, function, inputs, attrs):
    try:
        result = function(s, *inputs, **attrs)
        return repr((getattr(result, "dtype", None), evaluate(s, result)))
    except rt.Error as error:
        return type(error)


def test_cached_and_uncached_calls_agree_for_every_kind_of_argument(e, monkeypatch):
    cases = list(calls(e))
    with monkeypatch.context() as patch:
        patch.setattr(scope_module, "cache_key", lambda *_: None)
        expected = [outcome(e, *case) for case in cases]
    assert sum(isinstance(each, str) for each in expected) > len(cases) / 3
    random = np.random.default_rng(0)
    for index in itertools.chain(*(random.permutation(len(cases)) for _ in range(4))):
        assert outcome(e, *cases[index]) == expected[index], cases[index]


def test_a_value_that_does_not_fit_is_explained_and_builds_nothing(s):
    ops.add_v2(s, 1, 2)
    with pytest.raises(rt.InvalidArgumentError, match=r"AddV2: y: .* does not fit"):
        ops.add_v2(s, 1, 2**40)
    assert len(s.graph) == 3


def test_the_callers_list_is_left_alone(scope):
    for _ in range(2):
        values = [scope.constant([1]), [2]]
        assert list(evaluate(scope, ops.concat_v2(scope, values, 0))) == [1, 2]
        assert values[1] == [2]


def test_an_op_that_writes_to_its_input_changes_no_later_constant(e):
    for _ in range(3):
        assert ops.inplace_add(e, ops.reshape(e, 1, [1]), [0], [5]).numpy() == [6]


def test_a_seeded_op_gives_one_sequence_however_it_is_called():
    def draws(scopes):
        return [float(ops.random_uniform(s, [1], rt.float32, seed=1)) for s in scopes]

    with_session = rt.Scope()
    draw = ops.random_uniform(with_session, [1], rt.float32, seed=1)
    session = rt.Session(with_session.graph)
    assert draws([rt.EagerScope()] * 4) == [session.run(draw) for _ in range(4)]


def test_calls_work_after_a_failure_and_use_their_device():
    two_cpus = rt.EagerScope(config=b"\n\x07\n\x03CPU\x10\x02")
    for index in 0, 1, 0, 1:
        s = two_cpus.with_device(f"CPU:{index}")
        with pytest.raises(rt.InvalidArgumentError, match="Incompatible shapes"):
            ops.add_v2(s, [1, 2], [1, 2, 3])
        assert ops.add_v2(s, [1, 2], [1, 2]).device.endswith(f"CPU:{index}")
        variable = ops.var_handle_op(s, rt.int32, [])
        ops.assign_variable_op(two_cpus, variable, index)
        read = ops.read_variable_op(two_cpus, variable, rt.int32)
        assert (int(read), read.device[-1]) == (index, str(index))


def test_small_and_large_matmuls_alternate(e):
    for size in 2, 300, 2, 300:
        x = np.random.default_rng(size).random((size, size), np.float32)
        for _ in range(2):
            np.testing.assert_allclose(ops.mat_mul(e, x, x), x @ x, rtol=1e-4)


@pytest.mark.parametrize("side", [4, 128])
def test_small_and_large_ops_mix_in_threads(e, side):
    x = np.random.default_rng(0).random((2, side, side, 4), np.float32)
    pooled = x.reshape(2, side // 2, 2, side // 2, 2, 4).max((2, 4))
    window, tensor = [1, 2, 2, 1], e.constant(x)

    def work(_):
        soft = ops.softmax(e, ops.transpose(e, tensor, [0, 3, 1, 2]))
        assert soft.device == tensor.device
        expected = np.exp(x) / np.exp(x).sum(2, keepdims=True)
        np.testing.assert_allclose(soft + 0, expected.transpose(0, 3, 1, 2), rtol=1e-5)
        assert np.array_equal(ops.max_pool(e, tensor, window, window, "VALID"), pooled)
        with pytest.raises(rt.InvalidArgumentError):
            ops.transpose(e, tensor, [0, 0, 1, 2])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(12)))


def test_a_large_result_outlives_its_scope():
    result = ops.softmax(rt.EagerScope(), np.zeros((512, 512), np.float32))
    assert result.device.endswith("CPU:0") and np.allclose(result + 1, 1 + 1 / 512)


def test_only_large_inputs_run_in_the_second_context(e):
    """An op that runs as a function has that function's name in its errors."""
    if len(e.devices()) > 1:
        pytest.skip("there is no second context")
    for side, as_function in (4, False), (256, True):
        with pytest.raises(rt.InvalidArgumentError) as caught:
            ops.transpose(e, np.ones((side, side), np.float32), [0, 5])
        assert ("__wrapped__" in str(caught.value)) == as_function

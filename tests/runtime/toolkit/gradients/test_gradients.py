import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from tests.support import evaluate

POINT = np.array([[0.3, -1.2], [0.7, 0.4]])
WEIGHTS = np.array([[1.0, -2.0], [0.5, 3.0]])


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["ones", "grad_ys"])
@pytest.mark.parametrize(
    "build",
    [
        lambda s, x: ops.mat_mul(s, x, x),
        lambda s, x: ops.mul(s, ops.tanh(s, x), ops.exp(s, x)),
        lambda s, x: ops.square(s, ops.softmax(s, x)),
    ],
)
def test_against_finite_differences(s, build, weights):
    x = ops.placeholder(s, rt.float64, shape=[2, 2])
    y = build(s, x)
    [gradient] = rt.gradients(s, [y], [x], None if weights is None else [weights])
    session = rt.Session(s.graph)

    def total(point):
        return np.sum(session.run(y, {x: point}) * (1 if weights is None else weights))

    steps = np.eye(4).reshape(4, 2, 2) * 1e-6
    expected = [(total(POINT + step) - total(POINT - step)) / 2e-6 for step in steps]
    np.testing.assert_allclose(
        session.run(gradient, {x: POINT}).ravel(), expected, 1e-5
    )


def test_stopped_and_unconnected_inputs_give_none(s):
    x, stopped, floored, apart = (s.constant(2.5) for _ in range(4))
    y = ops.add_n(
        s, [ops.square(s, x), ops.stop_gradient(s, stopped), ops.floor(s, floored)]
    )
    first, *rest, again = rt.gradients(
        s, [y, s.constant(1.0)], [x, stopped, floored, apart, x]
    )
    assert rest == [None, None, None]
    assert evaluate(s, [first, again]) == [5, 5]
    assert rt.gradients(s, y, apart) == [None]


def test_repeated_and_higher_gradients(s):
    x = s.constant(2.0)
    [grad] = rt.gradients(s, ops.mul(s, ops.square(s, x), x), x)
    [curvature] = rt.gradients(s, grad, x)
    [seven] = rt.gradients(s, x, x, 7.0)
    assert evaluate(s, [grad, curvature, seven]) == [12, 12, 7]


def test_an_op_without_a_gradient_is_named(s):
    x = s.constant([[4.0]])
    with pytest.raises(rt.NotFoundError, match=r"Lu.*register_gradient"):
        rt.gradients(s, ops.lu(s, x).lu, x)
    assert evaluate(s, rt.gradients(s, ops.square(s, x), x)) == [[[8]]]


@pytest.mark.parametrize("weights", [[[1.0, 2.0, 3.0]], [1.0, 1.0]])
def test_grad_ys_must_match(s, weights):
    x = s.constant([1.0, 2.0])
    with pytest.raises(rt.InvalidArgumentError, match="grad_ys"):
        rt.gradients(s, [ops.neg(s, x)], [x], weights)


def test_eager_scopes_have_no_gradients(e):
    x = e.constant(1.0)
    with pytest.raises(rt.FailedPreconditionError, match="no graph"):
        rt.gradients(e, x, x)


def test_gradients_within_a_loop_body(s):
    def descend(s, x):
        [grad] = rt.gradients(s, ops.square(s, x), x)
        return ops.sub(s, x, ops.mul(s, grad, 0.25))

    result = rt.while_loop(s, lambda s, x: ops.greater(s, x, 1), descend, [8.0])
    assert evaluate(s, result) == [1]


def test_a_single_y_takes_a_single_weight(s):
    x = s.constant([[1.0, 1.0]])
    [gradient] = rt.gradients(s, ops.neg(s, x), x, [[1.0, 2.0]])
    assert evaluate(s, gradient).tolist() == [[-1, -2]]


@pytest.mark.parametrize(
    "weights",
    [[[10.0, 1.0], 1.0], [{1: 1.0, 0: 1.0}, 1.0, 5.0], [{1: 1.0, 0: 1.0, 2: 1.0}, 1.0]],
)
def test_weights_need_the_structure_of_dict_results(scope, weights):
    with pytest.raises(rt.ArgumentTypeError, match="must match the results"):
        rt.value_and_gradients(scope, lambda s, x: [{1: x, 0: -x}, x], [1.0], weights)


def test_dicts_as_arguments_and_results(scope):
    def f(s, p):
        return {"y": p["w"].read(s) * p["x"], "z": p["x"] ** 2}

    w = rt.Variable(scope, 3.0)
    given = {"x": 2.0, "w": w, "unused": 1.0}
    _, grads = rt.value_and_gradients(scope, f, given, {"z": 10.0, "y": 1.0})
    _, [same] = rt.value_and_gradients(scope, f, [given])
    assert list(grads) == list(same) == list(given) and grads["unused"] is None
    found = [grads["x"], grads["w"], same["x"]]
    if not isinstance(scope, rt.EagerScope):
        (session := rt.Session(scope.graph)).initialize()
        found = session.run(found)
    assert list(map(float, found)) == [43, 2, 7]
    with pytest.raises(rt.ArgumentTypeError, match="must match the results"):
        rt.value_and_gradients(scope, f, given, {"y": 1.0})


def test_a_gradient_flows_past_a_numpy_value(scope):
    factor = np.float32(8) * scope.constant(0.5)
    _, [dx] = rt.value_and_gradients(
        scope, lambda s, x: np.float32(2) * x * factor, [1.0]
    )
    assert evaluate(scope, dx) == 8


def test_another_graphs_tensor_is_no_source(s):
    with pytest.raises(rt.InvalidArgumentError, match="another graph"):
        rt.gradients(s, s.constant(1.0), rt.Scope().constant(2.0))


def test_after_a_deferred_error_gradients_and_loops_build_nothing():
    s = rt.Scope(defer_errors=True)
    bad = ops.sqrt(s, 4)
    [_] = rt.gradients(s, [bad], [bad])
    [_] = rt.while_loop(s, None, None, [bad])
    assert len(s.graph) == 0 and "Sqrt" in str(s.error)

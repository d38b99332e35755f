"""Gradients that are easy to get wrong, and those that no single case can check."""

import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from genop_runtime._binding import protos
from tests.runtime.toolkit.gradients.cases import normal
from tests.support import evaluate

IMAGES = {"strides": [1, 1, 1, 1], "padding": "VALID"}
EXPLICIT = {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 2, 0, 1, 0, 0]}


def draw(*shape, dtype=float):
    return normal(*shape, dtype=dtype, random=np.random.RandomState(sum(shape)))


def masked(s, x):
    rows = ops.range(s, 0, ops.shape(s, x)[-1], 1)
    return x * ops.cast(s, rows[:, None] >= rows, x.dtype)


@pytest.mark.parametrize(
    ("build", "shapes"),
    [
        (ops.log_softmax, [(2, 3, 4)]),
        (
            lambda s, x, w: ops.conv2d(s, x, w, **IMAGES, dilations=[1, 2, 2, 1]),
            [(1, 5, 5, 1), (2, 2, 1, 2)],
        ),
        (
            lambda s, x, w: ops.conv2d(s, x, w, **IMAGES | EXPLICIT),
            [(1, 3, 3, 1), (2, 2, 1, 2)],
        ),
        (lambda s, x: ops.mean(s, x, np.array([1])), [(2, 3)]),
        (lambda s, x: ops.gather_v2(s, x, [2, 0, 2], axis=-1), [(2, 3)]),
        (lambda s, x: ops.gather_v2(s, x, np.array([1, 1]), axis=0), [(2, 3)]),
        (lambda s, x: ops.ones_like(s, x) * x, [(3,)]),
        (masked, [(3, 3)]),
    ],
    ids="rank dilations explicit mean axis indices ones mask".split(),
)
def test_cases_that_tensorflows_cpp_gradients_get_wrong(s, e, build, shapes):
    point = [draw(*shape) for shape in shapes]
    rt.check_gradients(build, *point)
    _, expected = rt.value_and_gradients(e, lambda *xs: build(*xs) ** 2, point)
    xs = [ops.placeholder(s, rt.float64) for _ in point]
    grads = rt.gradients(s, build(s, *xs) ** 2, xs)
    for dx, eager in zip(evaluate(s, grads, dict(zip(xs, point))), expected):
        np.testing.assert_allclose(dx, eager.numpy(), atol=1e-12)


def test_a_result_that_feeds_another(s):
    x = s.constant(3.0)
    h = ops.square(s, x)
    assert evaluate(s, rt.gradients(s, [h, x + h], x)) == [13]


def test_node_count_does_not_grow_with_outputs():
    def nodes_added(count):
        s = rt.Scope()
        x = s.constant(np.ones(count))
        total = ops.add_n(s, ops.unpack(s, x, count))
        before = len(s.graph)
        assert evaluate(s, rt.gradients(s, total, x))[0].tolist() == [1] * count
        return len(s.graph) - before

    assert nodes_added(1500) == nodes_added(150)


def adjoint(s, a):
    return ops.conjugate_transpose(s, a, [1, 0])


def cholesky_of_gram(s, a):
    return ops.cholesky(s, a @ adjoint(s, a) + np.eye(a.shape[0]))


def reweighted_svd(s, a):
    values, u, v = ops.svd(s, a)
    return u * ops.sin(s, values) @ adjoint(s, v)


def reweighted_eig(s, a):
    values, v = ops.self_adjoint_eig_v2(s, a @ adjoint(s, a))
    return v * ops.sin(s, values) @ adjoint(s, v)


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("shape", [(3, 2), (2, 2), (2, 3)], ids=str)
@pytest.mark.parametrize("build", [cholesky_of_gram, reweighted_svd, reweighted_eig])
def test_factorizations_in_phase_invariant_functions(build, shape, dtype):
    rt.check_gradients(build, draw(*shape, dtype=dtype))


def test_ops_that_run_only_in_a_graph(s):
    x = s.constant([1.0, 2.0])
    total = ops.accumulate_n_v2(s, [x, x * x], [2])
    assert evaluate(s, rt.gradients(s, total, x))[0].tolist() == [3, 5]
    ref = ops.variable_v2(s, [2], rt.float32)
    weighted = rt.gradients(s, ops.ref_identity(s, ref), ref, x)
    assert evaluate(s, weighted)[0].tolist() == [1, 2]


def test_an_op_that_only_old_graphs_have(s):
    old = protos.parse("GraphDef", b"")
    old.versions.producer = 21
    for name, op, inputs, attr in [
        ("x", "Placeholder", [], "dtype"),
        ("y", "QuantizeAndDequantize", ["x"], "T"),
    ]:
        old.node.add(name=name, op=op, input=inputs).attr[attr].type = rt.float32.code
    s.graph.import_graph_def(old.SerializeToString())
    x, y = s.graph.tensor("x:0"), s.graph.tensor("y:0")
    [grad] = rt.gradients(s, y, x, [2.0, 3.0])
    assert evaluate(s, grad, {x: [0.1, 0.7]}).tolist() == [2, 3]


@pytest.mark.parametrize("convolve", [ops.conv2d, ops.depthwise_conv2d_native])
def test_a_filter_larger_than_its_input(e, convolve):
    x, w = draw(2, 2, 6, 3), draw(3, 2, 3, 2)
    y, grads = rt.value_and_gradients(e, lambda *xs: convolve(*xs, **IMAGES), [x, w])
    assert y.shape[1] == 0
    assert not any(dx.numpy().any() for dx in grads)


def test_more_ties_than_a_half_can_count(e):
    x = np.ones(70_000, np.float16)
    _, [dx] = rt.value_and_gradients(e, lambda s, x: ops.max(s, x, 0), [x])
    assert {*dx.numpy()} == {np.float16(1 / 70_000)}


def test_igamma_is_flat_at_infinity(e):
    _, grads = rt.value_and_gradients(e, ops.igamma, [2.0, np.inf])
    assert [*map(float, grads)] == [0, 0]

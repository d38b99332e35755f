"""Derivatives of any order at points where a rule's formula would divide by zero."""

import numpy as np
import pytest
from numpy.polynomial import Chebyshev

import genop_ops as ops
import genop_runtime as rt
from tests.support import evaluate


def derivative(function, weights=1.0):
    def grad(s, x):
        _, [dx] = rt.value_and_gradients(s, lambda s, x: function(s, x) * weights, [x])
        return ops.zeros_like(s, x) if dx is None else dx

    return grad


SMOOTH_AT_ZERO = """
    square exp expm1 log1p sin cos tan asin acos atan sinh cosh asinh atanh tanh sigmoid
    softplus erf erfc erfinv dawsn fresnel_cos fresnel_sin bessel_i0 bessel_i1 bessel_j0
    bessel_j1
""".split()
SMOOTH_AT_ONE = "log sqrt rsqrt reciprocal spence bessel_i0e bessel_i1e".split()
FUNCTIONS = {
    **{name: (getattr(ops, name), 0) for name in SMOOTH_AT_ZERO},
    **{name: (getattr(ops, name), 1) for name in SMOOTH_AT_ONE},
    **{f"x ** {n}": (lambda s, x, n=n: x**n, 0) for n in (0.0, 1.0, 2.0, 3.0)},
    "2 ** x": (lambda s, x: 2.0**x, 0),
    "(x + 2) ** x": (lambda s, x: (x + 2) ** x, 0),
    "xlogy": (lambda s, x: ops.xlogy(s, x, x + 2), 0),
    "xlog1py": (lambda s, x: ops.xlog1py(s, x, x), 0),
    "xdivy": (lambda s, x: ops.xdivy(s, x, x + 2), 0),
    "mul_no_nan": (lambda s, x: ops.mul_no_nan(s, ops.sin(s, x), x), 0),
    "div_no_nan": (lambda s, x: ops.div_no_nan(s, x, x + 2), 0),
    "atan2": (lambda s, x: ops.atan2(s, x, x + 1), 0),
}


@pytest.mark.parametrize(("function", "point"), FUNCTIONS.values(), ids=FUNCTIONS)
def test_elementwise_ops_up_to_the_fourth_order(e, function, point):
    nearby = e.constant(point + 0.3 * np.cos(np.linspace(0, np.pi, 40)))
    fitted = Chebyshev.fit(nearby.numpy(), function(e, nearby).numpy(), 16)
    x = e.constant([point, point + 1e-9, point - 0.06], rt.float64)
    for order in range(1, 5):
        function, expected = derivative(function), fitted.deriv(order)(x.numpy())
        found = function(e, x).numpy()
        np.testing.assert_allclose(found, expected, 1e-5, 1e-5, err_msg=f"{order=}")


def cumprod(**attrs):
    return lambda s, x: ops.cumprod(s, x, -1, **attrs)


PRODUCTS = {
    "prod": lambda s, x: ops.prod(s, x, 1),
    "cumprod": cumprod(),
    "exclusive": cumprod(exclusive=True),
    "reverse": cumprod(reverse=True),
    "both": cumprod(exclusive=True, reverse=True),
    "columns": lambda s, x: ops.cumprod(s, x, 0),
    "segments": lambda s, x: ops.segment_prod(s, x, [0, 0, 2]),
    "one segment": lambda s, x: ops.segment_prod(s, x, [0, 0, 0]),
    "unsorted": lambda s, x: ops.unsorted_segment_prod(
        s, x, [[1, 0, 1, -1, 1], [0, 1, 1, 2, -1], [2, 2, 0, 0, 1]], 4
    ),
}
ZEROS = np.array([[0, 0, 3, 0, 2], [0, 2, 0, 5, 1], [0, 0, -1, 2, 3]], float)


@pytest.mark.parametrize("order", [0, 1, pytest.param(2, marks=pytest.mark.sweep)])
@pytest.mark.parametrize("product", PRODUCTS.values(), ids=PRODUCTS)
def test_products_of_several_zeros(s, e, product, order):
    for _ in range(order):
        shape = product(e, e.constant(ZEROS)).shape
        product = derivative(product, np.random.RandomState(0).standard_normal(shape))
    rt.check_gradients(product, ZEROS)
    x = ops.placeholder(s, rt.float64)
    found = evaluate(s, derivative(product)(s, x), {x: ZEROS})
    np.testing.assert_allclose(found, derivative(product)(e, ZEROS).numpy(), atol=1e-12)


def test_a_row_of_the_hessian_of_cumprod(scope):
    row = derivative(derivative(cumprod()), np.array([0.0, 1.0, 0.0]))
    assert evaluate(scope, row(scope, np.array([0.0, 0.0, 3.0]))).tolist() == [4, 0, 0]


def test_a_segment_is_unaffected_by_another_with_inf(scope):
    grad = derivative(lambda s, x: ops.segment_prod(s, x, [0, 0, 1, 1, 1]))
    found = evaluate(scope, grad(scope, np.array([np.inf, 1, 0, 2, 3])))
    assert found[2:].tolist() == [6, 0, 0]


@pytest.mark.parametrize("values", [(0, 0), (0, 2), (2, 2), (2, 3)], ids=str)
def test_the_hessian_of_a_singular_determinant_is_right_or_refused(s, values):
    a = np.diag([0.0, *values])
    gradient = derivative(ops.matrix_determinant)
    rt.check_gradients(ops.matrix_determinant, a)
    if len({0, *values}) == 3:
        return rt.check_gradients(gradient, a)
    for scope in s, rt.EagerScope():
        with pytest.raises(rt.InvalidArgumentError, match="not invertible"):
            evaluate(scope, derivative(gradient)(scope, a))


def nth(function, order):
    for _ in range(order):
        function = derivative(function)
    return function


SMALL = [0, 1e-30, 1e-10]
NEAR_A_POLE = {
    **{
        f"cumprod at {x}": (nth(cumprod(), 2), [x, 2, 3], [6, 4 + x, 2 + x])
        for x in SMALL
    },
    **{
        f"segment_prod at {x}": (
            nth(lambda s, x: ops.segment_prod(s, x, [0, 0, 0]), 2),
            [x, 2, 3],
            [5, 3, 2],
        )
        for x in SMALL
    },
    "cumprod that underflows": (
        derivative(cumprod(), np.float32([0, 0, 1])),
        [1e-30, 1e-30, 1e20],
        [1e-10, 1e-10, 0],
    ),
    "cumprod with a large tail": (
        derivative(cumprod(), np.float32([0, 0, 0, 1e-10])),
        [1e-30, 1, 1e20, 1e20],
        [1e30, 1, 1e-20, 1e-20],
    ),
    "igamma": (nth(lambda s, x: ops.igamma(s, 2.0, x), 2), SMALL, [1, 1, 1]),
    "igammac": (nth(lambda s, x: ops.igammac(s, 1.0, x), 2), SMALL, [1, 1, 1]),
    "igamma, third": (nth(lambda s, x: ops.igamma(s, 2.0, x), 3), [0, 1e-10], [-2, -2]),
    "betainc": (
        nth(lambda s, x: ops.betainc(s, 2.0, 2.0, x), 2),
        [*SMALL, 1],
        [6, 6, 6, -6],
    ),
    "narrow betainc": (
        nth(lambda s, x: ops.betainc(s, 200.0, 200.0, x), 2),
        [0, 1],
        [0, 0],
    ),
    "xdivy": (derivative(lambda s, y: ops.xdivy(s, 1e-30, y)), [1e-25], [-1e20]),
    "atan2": (
        derivative(lambda s, y: ops.atan2(s, y, ops.stop_gradient(s, y))),
        [1e-25, 1e25],
        [5e24, 5e-26],
    ),
    "x ** 1": (nth(lambda s, x: x**1.0, 3), SMALL, [0, 0, 0]),
    "determinant": (
        derivative(derivative(ops.matrix_determinant), np.eye(3, dtype="f4")),
        np.diag([1e-10, 2, 3]),
        np.diag([5, 3, 2]),
    ),
}


@pytest.mark.parametrize(
    ("function", "x", "expected"), NEAR_A_POLE.values(), ids=NEAR_A_POLE
)
def test_no_rule_divides_by_a_small_input(scope, function, x, expected):
    found = evaluate(scope, function(scope, np.float32(x)))
    np.testing.assert_allclose(
        found, expected, 1e-4, 1e-6 * min(1, np.abs(expected).max())
    )


@pytest.mark.parametrize(
    ("function", "x"),
    [
        (lambda s, x: ops.cumulative_logsumexp(s, x, 0), np.array([0.5, -1, 2])),
        (ops.matrix_square_root, np.array([[2, 0.5], [0.25, 3]])),
    ],
)
def test_a_hessian_where_the_incoming_gradient_is_zero(e, function, x):
    best = function(e, x).numpy()
    rt.check_gradients(derivative(lambda s, x: (function(s, x) - best) ** 2), x)


def test_a_scan_that_starts_at_minus_infinity(scope):
    grad = derivative(lambda s, x: ops.cumulative_logsumexp(s, x, 0)[1:])
    assert evaluate(scope, grad(scope, np.array([-np.inf, 0, 0]))) == pytest.approx(
        [0, 1.5, 0.5]
    )


@pytest.mark.parametrize(
    "labels", [[[0.5, 2, 0], [0, 0, 0]], [[1, 1, 1]], [[2], [0.5]]]
)
def test_cross_entropy_with_labels_of_any_sum(labels):
    def loss(s, logits):
        return ops.softmax_cross_entropy_with_logits(s, logits, np.float64(labels)).loss

    logits = np.array([[0.1, -1, 2], [3, 0.5, 0]])
    rt.check_gradients(loss, logits)
    rt.check_gradients(derivative(loss), logits)


def test_a_matrix_function_at_a_repeated_eigenvalue_is_refused(scope):
    def exponential(s, a):
        values, vectors = ops.self_adjoint_eig_v2(s, a)
        return ops.mat_mul(s, vectors * ops.exp(s, values), vectors, transpose_b=True)

    rt.check_gradients(exponential, np.diag([1.0, 2.0]))
    with pytest.raises(rt.InvalidArgumentError, match="repeated value"):
        evaluate(scope, derivative(exponential)(scope, np.eye(2)))

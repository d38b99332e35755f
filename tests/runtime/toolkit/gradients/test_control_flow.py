"""Gradients through calls, branches, loops and tensor lists."""

import random
import re

import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from genop_runtime._binding.base.traversal import reachable
from tests.runtime.toolkit.control_flow.test_order import execute
from tests.support import evaluate

POINT = np.random.default_rng(0).normal(size=(4, 2))
"""The input, then the three variables."""
BLOCKS = {"cond": 2, "case": 3, "loop": 1, "call": 1}


def program(choose, depth):
    kinds = ["read", "mix", "mix", "count", *list(BLOCKS) * bool(depth)]
    return [
        (
            kind,
            *(choose.randrange(99) for _ in range(3)),
            [program(choose, depth - 1) for _ in range(BLOCKS.get(kind, 0))],
        )
        for kind in choose.choices(kinds, k=choose.randint(1, 4))
    ]


class Plain:
    def __init__(self, weights):
        self.weights, self.counted = weights, 0

    def read(self, s, n, x, y):
        return self.weights[n] * x + y

    def mix(self, s, n, x, y):
        return np.sin(x) * y + x

    def count(self, s, n, x, y):
        self.counted += 1

    def cond(self, s, n, x, y, first, second):
        return (first if x[0] > 0 else second)(s)

    def case(self, s, n, x, y, *branches):
        return branches[min(n + int(x[0] > 0) - 1, 2)](s)

    def loop(self, s, n, x, y, body):
        for _ in range(n + int(x[0] > 0)):
            x, y = np.tanh(body(s, x, y)), x
        return x + y

    def call(self, s, n, x, y, body):
        return body(s, x, x)


class Genop:
    def __init__(self, scope):
        self.weights = [rt.Variable(scope, row) for row in POINT[1:]]
        self.counted = rt.Variable(scope, 0)

    def read(self, s, n, x, y):
        return self.weights[n].read(s) * x + y

    def mix(self, s, n, x, y):
        return ops.sin(s, x) * y + x

    def count(self, s, n, x, y):
        self.counted.assign_add(s, 1)

    def cond(self, s, n, x, y, first, second):
        return rt.cond(s, x[0] > 0, first, second)

    def case(self, s, n, x, y, *branches):
        index = ops.cast(s, x[0] > 0, rt.int32) + (n - 1)
        functions = [rt.function(branch, []) for branch in branches]
        return ops.case(s, index, [], [rt.float64], functions)[0]

    def loop(self, s, n, x, y, body):
        iterations = ops.cast(s, x[0] > 0, rt.int32) + n
        _, x, y = rt.while_loop(
            s,
            lambda s, i, x, y: i < iterations,
            lambda s, i, x, y: (i + 1, ops.tanh(s, body(s, x, y)), x),
            [0, x, y],
        )
        return x + y

    def call(self, s, n, x, y, body):
        return called(s, body, x, x)


def called(s, fn, *xs):
    function = rt.function(fn, [x.dtype for x in xs])
    return ops.stateful_partitioned_call(s, xs, function.output_dtypes, function)[0]


def branched(s, fn, x):
    function = rt.function(fn, [x.dtype])
    return ops.if_(s, True, [x], [x.dtype], function, function)[0]


def looped(s, fn, x):
    dtypes = [rt.int32, x.dtype]
    once = rt.function(lambda s, i, x: 1 - i, dtypes)
    body = rt.function(lambda s, i, x: (i + 1, fn(s, x)), dtypes)
    return ops.while_(s, [0, x], once, body)[1]


def run(scope, fetches):
    if isinstance(scope, rt.EagerScope):
        return evaluate(scope, fetches)
    with rt.Session(scope.graph) as session:
        session.initialize()
        return session.run(fetches)


@pytest.mark.parametrize(
    "seed",
    [n if n < 6 else pytest.param(n, marks=pytest.mark.sweep) for n in range(40)],
)
def test_random_programs_against_finite_differences(seed):
    statements = program(random.Random(seed), 3)

    def total(point, plain=None):
        return execute(plain or Plain(point[1:]), None, statements, point[:1]).sum()

    steps = np.eye(8).reshape(8, 4, 2) * 1e-6
    expected = [(total(POINT + h) - total(POINT - h)) / 2e-6 for h in steps]
    total(POINT, plain := Plain(POINT[1:]))
    for scope in rt.Scope(), rt.EagerScope():
        machine = Genop(scope)

        def main(s, x, *_, machine=machine):
            return called(s, lambda s, x: execute(machine, s, statements, [x]), x)

        y, found = rt.value_and_gradients(scope, main, [POINT[0], *machine.weights])
        grads = [scope.constant(np.zeros(2)) if dx is None else dx for dx in found]
        counted = machine.counted.read(scope.with_control_dependencies(y, *grads))
        count, *grads = run(scope, [counted, *grads])
        np.testing.assert_allclose(np.ravel(grads), expected, 1e-5, 1e-7)
        assert count == plain.counted, "an effect was repeated"


through = pytest.mark.parametrize("through", [called, branched, looped])


@through
def test_second_derivatives(scope, through):
    def grad(s, x):
        cubed = rt.value_and_gradients(s, lambda s, x: through(s, cube, x), [x])
        return cubed[1][0]

    def cube(s, x):
        return x * x * x

    first, [second] = rt.value_and_gradients(scope, grad, [2.0])
    assert run(scope, [first, second]) == [12, 12]


@through
def test_unconnected_inputs_get_none_and_need_no_rule(scope, through):
    def body(s, x):
        return x * ops.stop_gradient(s, ops.next_after(s, x, x)) + ops.floor(s, other)

    def main(s, x, y):
        nonlocal other
        other = y
        return through(s, body, x)

    other = None
    _, [dx, dy] = rt.value_and_gradients(scope, main, [3.0, 1.5])
    assert dy is None and run(scope, dx) == 3


@through
@pytest.mark.parametrize("fault", ["random", "writes", "later write", "no rule"])
def test_bodies_that_cannot_be_recomputed_are_refused(scope, through, fault):
    w = rt.Variable(scope, 2.0)

    def body(s, x):
        y = x * w.read(s)
        if fault == "writes":
            w.assign_add(s, 1)
        if fault == "no rule":
            return ops.lu(s, [[y]]).lu[0, 0]
        return y * ops.random_uniform(s, [1], y.dtype)[0] if fault == "random" else y

    def main(s, x):
        y = through(s, body, x)
        if fault == "later write":
            return ops.identity(
                s.with_control_dependencies(
                    w.assign(s.with_control_dependencies(y), 0)
                ),
                y,
            )
        return y

    message = {"random": "RandomUniform would not", "no rule": "Lu.*register_gradient"}
    with pytest.raises(rt.Error, match=message.get(fault, "changes a variable")):
        rt.value_and_gradients(scope, main, [3.0])


@pytest.mark.parametrize("pruned", [False, True], ids=["optimized", "plain"])
@pytest.mark.parametrize("calls", [1, 2])
def test_no_update_starts_before_every_gradient_has_read_its_variables(
    s, pruned, calls
):
    weights = a, b, c = [rt.Variable(s, np.ones((2, 2))) for _ in range(3)]
    y = x = ops.placeholder(s, rt.float64, shape=[None, 2])
    for _ in range(calls):
        y = called(s, lambda s, x: x @ a.read(s) @ b.read(s) @ c.read(s), y)
    grads = rt.gradients(s, y * y, weights)
    updates = [w.assign_sub(s, 0.1 * dw) for w, dw in zip(weights, grads)]
    with rt.Session(s.graph, config=rt.Config(place_pruned_graph=pruned)) as session:
        session.initialize()
        _, metadata = session.trace(updates, {x: np.ones((1, 2))})
    nodes = {node.name: node for node in metadata.partition_graphs[0].node}
    readers = {n for n, node in nodes.items() if re.search("Read|Call", node.op)}

    def sources(name):
        return [source.lstrip("^").partition(":")[0] for source in nodes[name].input]

    for update in updates:
        assert readers and readers <= reachable([update.name], sources)


def test_a_loop_variable_may_change_its_shape(s):
    x = s.constant([2.0])
    _, powers = rt.while_loop(
        s,
        lambda s, i, _: i < 3,
        lambda s, i, items: (i + 1, ops.concat_v2(s, [items, items[-1:] * x], 0)),
        [0, x],
    )
    [grad] = rt.gradients(s, powers, x)
    assert grad.shape == (1,) and run(s, grad) == 1 + 4 + 12 + 32


def test_a_gradient_within_a_branch_reaches_the_outer_graph(s):
    x = s.constant(3.0)
    y = called(s, lambda s, x: x * x, x)
    grad = rt.cond(s, x > 0, lambda s: rt.gradients(s, y * x, x)[0], lambda s: x)
    assert run(s, grad) == 27


@pytest.mark.parametrize("steps", [0, 1, 3])
@pytest.mark.parametrize("flipped", [False, True])
def test_a_loop_of_matrix_products(s, e, steps, flipped):
    """Its products are saved, and a plain one's weight gets its gradient at the end."""

    def recur(s, h, w, v):
        def step(s, i, h):
            weight = v.read(s) if isinstance(v, rt.Variable) else v
            unused = ops.cast(s, ops.sum(s, h @ w, [0, 1]) > 1e9, rt.int32)
            h = ops.tanh(s, ops.mat_mul(s, h, w, transpose_b=flipped)) @ weight + h @ w
            return i + 1 + unused, ops.concat_v2(s, [h, h[:1] @ (w @ w)], 0)

        return rt.while_loop(s, lambda s, i, _: i < steps, step, (0, h))[1] ** 2

    def derivatives(s, h, w, v):
        def first(s, w):
            return rt.value_and_gradients(s, recur, [h, w, v])[1]

        grads = rt.value_and_gradients(
            s, lambda s, w: [x for x in first(s, w) if x is not None], [w]
        )
        return [
            ops.zeros_like(s, w) if x is None else x for x in (*first(s, w), *grads[1])
        ]

    h, w, v = np.random.default_rng(0).uniform(-0.5, 0.5, (3, 2, 2))
    expected = derivatives(e, e.constant(h), e.constant(w), rt.Variable(e, v))
    found = derivatives(s, s.constant(h), s.constant(w), rt.Variable(s, v))
    with rt.Session(s.graph) as session:
        session.initialize()
        np.testing.assert_allclose(
            session.run(found), [x.numpy() for x in expected], atol=1e-12
        )

import pytest

import genop_ops as ops
import genop_runtime as rt
from tests.support import evaluate, isolated


def below(limit):
    return lambda s, first, *_: ops.less(s, first, limit)


def increment(s, value):
    return ops.add_v2(s, value, 1)


def test_a_basic_loop(scope):
    def body(s, a, b):
        return ops.add_v2(s, a, increment(s, b)), b

    assert evaluate(scope, rt.while_loop(scope, ops.less, body, [-9, 2])) == [3, 2]


def nested(scope):
    def inner(s, i, b):
        return ops.add_v2(s, i, 2), increment(s, b)

    def outer(s, a, b):
        _, b = rt.while_loop(s, below(3), inner, [a, b])
        return ops.add_v2(s, a, b), b

    return rt.while_loop(scope, below(6), outer, [0, 0], name="outer")


def test_nested_loops(scope):
    assert evaluate(scope, nested(scope)) == [8, 3]


def test_a_loop_is_one_node_with_its_name(s):
    first, second = nested(s), nested(s)
    assert evaluate(s, [first, second]) == [[8, 3]] * 2
    assert [first[0].name, second[1].name] == ["outer:0", "outer_1:1"]


def test_a_body_may_return_a_constant_and_change_shapes(scope):
    def body(s, i, flag, items):
        return increment(s, i), 7, ops.concat_v2(s, [items, items], 0)

    _, flag, items = rt.while_loop(scope, below(3), body, [0, 0, [1]])
    assert evaluate(scope, [flag, ops.size(scope, items)]) == [7, 8]


def test_effects_happen_once_for_each_iteration(scope):
    counter = ops.var_handle_op(scope, rt.int32, [])

    def body(s, i, counter):
        ops.assign_add_variable_op(s, counter, 10)
        return increment(s, i), counter

    start = scope.with_control_dependencies(ops.assign_variable_op(scope, counter, 0))
    done, _ = rt.while_loop(start, below(3), body, [0, counter])
    after = scope.with_control_dependencies(done)
    assert evaluate(scope, ops.read_variable_op(after, counter, rt.int32)) == 30


def test_a_graph_with_a_loop_imports_twice(s):
    name = nested(s)[0].name
    twice = rt.Scope()
    for prefix in "ab":
        twice.graph.import_graph_def(s.graph.to_bytes(), prefix=prefix)
    assert evaluate(twice, [f"a/{name}", f"b/{name}"]) == [8, 8]


@pytest.mark.parametrize(
    "cond, body, error, message",
    [
        (lambda s, i: None, increment, TypeError, "cond must return a bool tensor"),
        (increment, increment, TypeError, "cond must return a bool tensor"),
        (lambda s, i: s.constant([True]), increment, ValueError, "scalar"),
        (below(3), lambda s, i: None, ValueError, "must return 1 values"),
        (below(3), lambda s, i: [i, i], ValueError, "must return 1 values"),
        (below(3), lambda s, i: s.constant(1.0), TypeError, "returned float32"),
        (below(3), lambda s, i: 1 / 0, ZeroDivisionError, "zero"),
    ],
)
def test_a_bad_loop_raises_and_leaves_the_graph_usable(
    scope, cond, body, error, message
):
    with pytest.raises(error, match=message):
        rt.while_loop(scope, cond, body, [0])
    assert evaluate(scope, rt.while_loop(scope, below(3), increment, [0])) == [3]


def test_invariant_static_shapes_are_kept(s):
    seen = []

    def body(s, i, fixed, growing, wild):
        seen.append(fixed.shape)
        return (
            i + 1,
            fixed * 2,
            ops.concat_v2(s, [growing] * 2, 0),
            ops.reshape(s, wild, [-1]),
        )

    results = rt.while_loop(s, below(2), body, [0, [1, 2], [[1, 2]], [[1]]])
    assert [x.shape for x in results] == [(), (2,), (None, 2), None]
    assert set(seen) == {(2,)} and evaluate(s, results[2]).shape == (4, 2)


def test_an_op_may_fit_only_the_shapes_of_later_iterations(scope):
    def body(s, i, items):
        new = rt.cond(s, i > 0, lambda s: items[1] + 1, lambda s: 7)
        return i + 1, ops.concat_v2(s, [items, [new]], 0)

    _, items = rt.while_loop(scope, below(2), body, [0, [0]])
    assert evaluate(scope, items).tolist() == [0, 7, 8]


def test_nested_loops_that_change_shapes_are_not_traced_exponentially(s):
    traces = []

    def nest(s, depth):
        def body(s, i, items):
            traces.append(depth)
            inner = nest(s, depth - 1) if depth else [0]
            return i + 1, ops.concat_v2(s, [items, inner], 0)

        return rt.while_loop(s, below(1), body, [0, [1]])[1]

    assert len(evaluate(s, nest(s, 9))) == 11 and len(traces) < 70


def test_a_placeholder_made_in_a_body_can_be_fed(s):
    def body(s, i):
        return i + ops.placeholder(s, rt.int32, shape=[], name="step")

    assert evaluate(s, rt.while_loop(s, below(5), body, [0]), {"step": 4}) == [8]


def test_a_body_may_wait_for_an_outer_op(s):
    w = rt.Variable(s, 0)
    ready = w.assign(s, 4)
    [y] = rt.while_loop(
        s, below(5), lambda s, i: i + w.read(s.with_control_dependencies(ready)), [0]
    )
    assert evaluate(s, y) == 8


def test_a_body_may_place_its_ops(s):
    [y] = rt.while_loop(
        s, below(1), lambda s, i: increment(s.with_device("CPU:7"), i), [0]
    )
    with pytest.raises(rt.Error, match="CPU:7"):
        evaluate(s, y)
    assert rt.Session(s.graph, config=rt.Config(soft_placement=True)).run(y) == 1


@isolated
def test_long_and_endless_loops():
    s = rt.Scope()
    [long] = rt.while_loop(s, below(50_000), increment, [0])
    [endless] = rt.while_loop(s, below(1), ops.neg, [0])
    for config in None, rt.Config(inter_op_threads=1):
        session = rt.Session(s.graph, config=config)
        assert session.run(long) == 50_000
        with pytest.raises(rt.DeadlineExceededError):
            session.run(endless, timeout=0.1)


@isolated
def test_no_long_loop_on_constants_is_folded():
    test, step = (rt.function(f, [rt.int32]) for f in (below(50_000), increment))

    def loop(s):
        return ops.stateless_while(s, [0], test, step)

    holder, ints = rt.function(loop, []), [rt.int32]
    s = rt.Scope()
    loops = (
        loop(s),
        ops.partitioned_call(s, [], ints, holder),
        ops.stateless_if(s, True, [], ints, holder, holder),
        ops.stateless_case(s, 0, [], ints, [holder]),
    )
    assert evaluate(s, [count + 1 for [count] in loops]) == [50_001] * 4
    assert int(ops.partitioned_call(rt.EagerScope(), [], ints, holder)[0]) == 50_000


@isolated
def test_a_long_for_needs_no_stack():
    add = rt.function(lambda s, i, total: total + i, [rt.int32] * 2)
    for config in None, rt.Config(run_in_caller_thread=True):
        s, e = rt.Scope(), rt.EagerScope(config=config)
        [total] = ops.for_(s, 0, 30_000, 1, [0], add)
        assert rt.Session(s.graph, config=config).run(total) == sum(range(30_000))
        assert int(ops.for_(e, 0, 5000, 1, [0], add)[0]) == sum(range(5000))


@pytest.mark.parametrize(
    "bounds", [(0, 5, 2), (5, 0, -2), (3, 3, 1), (3, 3, 0), (2**31 - 3, 2**31 - 1, 9)]
)
def test_for_counts_as_range_does(scope, bounds):
    mark = scope.constant(",")
    note = rt.function(
        lambda s, i, x: x + ops.as_string(s, i) + mark, [rt.int32, rt.string]
    )
    expected = "".join(f"{i}," for i in range(*bounds[:2], bounds[2] or 1))
    assert evaluate(scope, ops.for_(scope, *bounds, [""], note)) == [expected.encode()]


@pytest.mark.parametrize("bounds", [(0, 5, 0), (0, 5, -1), (5, 0, 1)])
def test_a_for_that_would_not_end_is_refused(scope, bounds):
    same = rt.function(lambda s, i, x: x, [rt.int32] * 2)
    with pytest.raises(rt.InvalidArgumentError, match="start/limit/delta"):
        evaluate(scope, ops.for_(scope, *bounds, [0], same))


def test_a_loop_variable_is_never_converted_or_swapped(scope):
    mixed = scope.constant(1.5), scope.constant(2**24 + 1)
    for variables, message in [
        ({"state": mixed}, "one dtype"),
        ([0, mixed], "one dtype"),
        ({0: 1, "a": 2}, "must have an order"),
        ({frozenset("a"): 1, frozenset("b"): 2}, "must have an order"),
    ]:
        with pytest.raises(rt.ArgumentTypeError, match=message):
            rt.while_loop(scope, lambda s, *_: False, lambda s, *x: x, variables)


def test_dicts_as_loop_variables(scope):
    def step(s, state):
        return {"sums": {"x": state["sums"]["x"] + 1}, "i": state["i"] + 1}

    start = {"i": 0, "sums": {"x": [1.0, 2.0]}}
    alone = rt.while_loop(scope, lambda s, state: state["i"] < 3, step, start)
    n, among = rt.while_loop(
        scope,
        lambda s, n, _: n > 0,
        lambda s, n, state: (n - 1, step(s, state)),
        [3, start],
    )
    for end in alone, among:
        i, x, left = evaluate(scope, [end["i"], end["sums"]["x"], n])
        assert (list(end), i, x.tolist(), left) == (["i", "sums"], 3, [4, 5], 0)
    with pytest.raises(rt.ArgumentTypeError, match=r"must return \[\{'i'"):
        rt.while_loop(scope, lambda s, _: True, lambda s, d: {"j": d["i"]}, {"i": 0})

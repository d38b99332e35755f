"""Function attrs, in both kinds of scope."""

import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from genop_runtime.wrappers import Attr, Op, Package
from tests.support import FIXTURES, evaluate, import_package

INT = [rt.int32]
NEGATE = rt.function(ops.neg, INT)
SQUARE = rt.function(ops.square, INT)


@pytest.mark.parametrize("condition, expected", [(True, -3), (False, 9)])
def test_if(scope, condition, expected):
    assert evaluate(scope, ops.if_(scope, condition, [3], INT, NEGATE, SQUARE)) == [
        expected
    ]


def test_while(scope):
    small = rt.function(lambda s, x: ops.less(s, x, 100), INT)
    assert evaluate(scope, ops.while_(scope, [2], small, SQUARE)) == [256]


def test_case(scope):
    branches = [NEGATE, SQUARE, rt.function(lambda s, x: 7, INT)]
    results = [ops.case(scope, index, [3], INT, branches)[0] for index in range(3)]
    assert evaluate(scope, results) == [-3, 9, 7]


def test_functions_call_functions_from_within_loops(scope):
    def square(s, x):
        return ops.partitioned_call(s, [x], INT, SQUARE)

    def grow(s, x):
        return x, *rt.while_loop(s, lambda s, x: ops.less(s, x, 10), square, [x])

    outer = rt.function(grow, INT)
    results = ops.partitioned_call(scope, [2], outer.output_dtypes, outer)
    assert evaluate(scope, results) == [2, 16]


@pytest.mark.parametrize("returned", [True, False])
def test_an_op_without_outputs_runs(scope, returned):
    def store(s, variable):
        assign = ops.assign_variable_op(s, variable, 5)
        return (0, assign) if returned else 0

    variable = ops.var_handle_op(scope, rt.int32, [])
    function = rt.function(store, [rt.resource])
    done = ops.stateful_partitioned_call(scope, [variable], INT, function)
    after = scope.with_control_dependencies(*done)
    assert evaluate(scope, ops.read_variable_op(after, variable, rt.int32)) == 5


def test_a_dataset_pipeline(scope):
    kind = {"output_types": [rt.int64], "output_shapes": [[]]}
    batches = kind | {"output_shapes": [[None]]}
    dataset = ops.range_dataset(scope, 0, 4, 1, **kind)
    dataset = ops.map_dataset(
        scope, dataset, [], rt.function(ops.square, [rt.int64]), **kind
    )
    dataset = ops.batch_dataset_v2(scope, dataset, 4, False, **batches)
    iterator = ops.iterator_v2(scope, "", "", **batches)
    started = scope.with_control_dependencies(
        ops.make_iterator(scope, dataset, iterator)
    )
    [batch] = evaluate(scope, ops.iterator_get_next(started, iterator, **batches))
    np.testing.assert_array_equal(batch, [0, 1, 4, 9])


def test_functions_are_exported_with_their_graph(s):
    [result] = ops.partitioned_call(s, [4], INT, SQUARE)
    copy = rt.Scope(rt.Graph.from_bytes(s.graph.to_bytes()))
    assert result.op.attr("f") == SQUARE
    assert copy.graph[result.op.name].attr("f") == SQUARE.name
    assert evaluate(copy, result.name) == 16


@pytest.mark.parametrize("outputs", [[rt.float64], [], INT * 2])
def test_a_wrong_signature_is_refused(scope, outputs):
    with pytest.raises(TypeError, match=r"f: expected .* got one from \[int32\] to"):
        ops.partitioned_call(scope, [4], outputs, SQUARE)
    assert evaluate(scope, ops.partitioned_call(scope, [4], INT, SQUARE)) == [16]


def test_each_call_creates_its_own_variable(scope):
    def scribble(s):
        ops.assign_variable_op(s, ops.var_handle_op(s, rt.int32, []), 99)
        return 0

    variable = ops.var_handle_op(scope, rt.int32, [])
    set_up = scope.with_control_dependencies(ops.assign_variable_op(scope, variable, 1))
    done = ops.stateful_partitioned_call(set_up, [], INT, rt.function(scribble, []))
    after = scope.with_control_dependencies(*done)
    assert evaluate(scope, ops.read_variable_op(after, variable, rt.int32)) == 1


def test_a_function_may_import_a_graph_that_has_functions(s, scope):
    [y] = ops.partitioned_call(s, [4], INT, SQUARE)

    def load(f):
        data = s.graph.to_bytes()
        return f.graph.import_graph_def(data, return_tensors=[y.name]).tensors

    results = ops.partitioned_call(scope, [], INT, rt.function(load, []))
    assert evaluate(scope, results) == [16]


def test_one_function_serves_graphs_and_eager_scopes_in_any_order(s, e):
    double = rt.function(lambda s, x: x * 2, INT)

    def call(s, x):
        return ops.partitioned_call(s, [x], INT, double)[0]

    first, eager = call(s, 1), call(e, 1)
    [looped] = rt.while_loop(s, lambda s, x: x < 9, call, [first])
    assert (int(eager), evaluate(s, looped), int(call(e, 3))) == (2, 16, 6)


def test_every_caller_passes_captures_along(scope):
    two, three, limit = map(scope.constant, (2, 3, 50))
    double = rt.function(lambda s, x: x * two, INT)
    triple = rt.function(lambda s, x: three * x, INT)
    small = rt.function(lambda s, x: x < limit, INT)
    results = [
        *ops.partitioned_call(scope, [5], INT, double),
        *ops.if_(scope, False, [5], INT, double, triple),
        *ops.case(scope, 2, [5], INT, [double, triple, NEGATE]),
        *ops.while_(scope, [5], small, triple),
    ]
    assert evaluate(scope, results) == [10, 15, -5, 135]


def test_a_datasets_function_captures(scope):
    kind = {"output_types": [rt.int64], "output_shapes": [[]]}
    offset = scope.constant(10, rt.int64)
    shifted = rt.function(lambda s, x: x + offset, [rt.int64])
    add = rt.function(lambda s, total, x: total + x + offset, [rt.int64] * 2)
    dataset = ops.range_dataset(scope, 0, 3, 1, **kind)
    dataset = ops.map_dataset(scope, dataset, [], shifted, **kind)
    total = ops.reduce_dataset(scope, dataset, [np.int64(0)], [], add, **kind)
    assert evaluate(scope, total) == [63]


def test_deep_nesting_holds_each_function_once(s):
    x = s.constant(1)

    def nest(depth):
        def fn(s):
            return ops.partitioned_call(s, [], INT, nest(depth - 1)) if depth else x + 1

        return rt.function(fn, [])

    [y] = ops.partitioned_call(s, [], INT, outermost := nest(100))
    assert len(outermost.callees) == 1 and evaluate(s, y) == 2


@pytest.mark.parametrize(
    "call",
    [
        lambda s, f: ops.partitioned_call(s, [], INT, f),
        lambda s, f: ops.stateless_if(s, True, [], INT, f, f),
        lambda s, f: ops.stateless_case(s, 0, [], INT, [f]),
    ],
)
def test_equal_calls_of_a_stateful_function_are_not_merged(s, call):
    count = rt.Variable(s, 0, name="count")
    bump = rt.function(lambda s: (count.assign_add(s, 1), 0), [])
    [first], [second] = call(s, bump), call(s, bump)
    with rt.Session(s.graph) as session:
        session.initialize()
        session.run(first + second)
        assert session.variables["count"] == 2


def test_dicts_are_their_values_by_sorted_key(scope):
    def f(s, x):
        return {"size": x["n"] + 1, "half": x["a"] / 2}

    for declared in {"n": rt.int32, "a": rt.float32}, [
        {"n": rt.int32, "a": rt.float32}
    ]:
        traced = rt.function(f, declared)
        assert traced.input_dtypes == traced.output_dtypes == (rt.float32, rt.int32)
        results = ops.partitioned_call(scope, [3.0, 4], traced.output_dtypes, traced)
        assert evaluate(scope, results) == [1.5, 5]


def test_a_comparison_filters_a_dataset(scope):
    items = {"output_types": [rt.int64], "output_shapes": [[]]}
    is_even = rt.function(lambda s, x: x % 2 == 0, [rt.int64])
    numbers = ops.range_dataset(scope, 0, 5, 1, **items)
    even = ops.filter_dataset(scope, numbers, [], is_even, **items)
    add = rt.function(ops.add_v2, [rt.int64] * 2)
    assert evaluate(
        scope, ops.reduce_dataset(scope, even, [np.int64(0)], [], add, **items)
    ) == [6]


@pytest.mark.parametrize("kind", ["func", "list(func)"])
def test_a_function_attr_reads_back(s, kind):
    negate = rt.function(ops.neg, [rt.int32])
    value = negate if kind == "func" else [negate, negate]
    package = Package(__file__, format=1, tensorflow=rt.tensorflow_version())
    op = Op(package, "NoOp", attrs=[Attr("_value", kind)])
    assert s.apply(op, None, (), (value,)).attr("_value") == value


def test_a_package_of_format_1_takes_a_function(scope):
    old = import_package(FIXTURES / "format_1" / "frozen_ops")
    negate = rt.function(old.neg, [rt.int32])
    assert evaluate(scope, old.partitioned_call(scope, [3], [rt.int32], negate)) == [-3]

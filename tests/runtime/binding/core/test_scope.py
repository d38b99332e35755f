import traceback

import pytest

import genop_ops as ops
import genop_runtime as rt
from tests.support import evaluate


def test_names_are_unique(s):
    names = [
        ops.no_op(s, name=name).name for name in (None, None, "a_1", "a", "a", "a")
    ]
    assert names == ["NoOp", "NoOp_1", "a_1", "a", "a_2", "a_3"]


def test_sub_scopes_nest_and_are_unique(s):
    scopes = [s.sub_scope("x"), s.sub_scope("x"), s.sub_scope("y").sub_scope("x")]
    assert [ops.no_op(each).name for each in scopes] == [
        "x/NoOp",
        "x_1/NoOp",
        "y/x/NoOp",
    ]


def test_a_failed_op_leaves_its_name_free(s):
    with pytest.raises(rt.InvalidArgumentError, match="Dimensions must be equal"):
        ops.add_v2(s, [1, 2], [1, 2, 3], name="sum")
    assert ops.add_v2(s, 1, 2, name="sum").name == "sum:0"


def test_extending_an_imported_graph(s):
    s.constant(1)
    extended = rt.Scope(rt.Graph.from_bytes(s.finalize().to_bytes()))
    total = ops.add_v2(extended, extended.graph.tensor("Const"), 2)
    assert [t.name for t in total.op.inputs] == ["Const:0", "Const_1:0"]
    assert evaluate(extended, total) == 3


def test_an_empty_graph_is_extended_not_replaced():
    graph = rt.Graph()
    assert rt.Scope(graph).graph is graph


def test_finalize_ends_every_derived_scope(s):
    derived = s.sub_scope("a").with_device("CPU:0")
    assert derived.finalize() is s.graph
    for each in s, derived:
        for call in ops.no_op, lambda x: x.constant(1), lambda x: x.sub_scope("b"):
            with pytest.raises(rt.FailedPreconditionError, match="finalized"):
                call(each)


def test_devices(s):
    assert ops.no_op(s.with_device("/job:a/task:1")).device == "/job:a/task:1"
    assert ops.no_op(s.with_device("cpu:0")).device == "/device:CPU:0"
    assert ops.no_op(s.with_device("/cpu:0").with_device("")).device == ""


def test_control_dependencies_accumulate_and_order_effects(s):
    variable = ops.var_handle_op(s, rt.int32, [])
    assign, other = ops.assign_variable_op(s, variable, 7), s.constant(0)
    after = s.with_control_dependencies(assign).with_control_dependencies(other)
    read = ops.read_variable_op(after, variable, rt.int32)
    assert read.op.control_inputs == [assign, other.op]
    assert assign.control_outputs == [read.op]
    assert evaluate(s, read) == 7


def test_colocation(s):
    a, b, c = (ops.no_op(s, name=name) for name in "abc")
    both = s.colocated_with(a).colocated_with(b)
    assert ops.no_op(both).attr("_class") == ["loc:@a", "loc:@b"]
    assert ops.no_op(both.colocated_with([c])).attr("_class") == ["loc:@c"]
    assert "_class" not in ops.no_op(both.colocated_with([])).node_def.attr


def test_unnamed_variables_are_distinct(scope):
    variables = [ops.var_handle_op(scope, rt.int32, []) for _ in range(2)]
    assigned = [ops.assign_variable_op(scope, v, i) for i, v in enumerate(variables)]
    after = scope.with_control_dependencies(*assigned)
    values = [ops.read_variable_op(after, variable, rt.int32) for variable in variables]
    assert evaluate(scope, values) == [0, 1]


def test_ref_variables(s):
    variable = ops.variable_v2(s, [], rt.int32)
    assert variable.dtype is rt.int32
    with rt.Session(s.graph) as session:
        session.run(ops.assign(s, variable, 2))
        assert session.run(ops.assign_add(s, variable, 3)) == 5


def test_a_deferred_error_waits_for_finalize_with_its_stack():
    s = rt.Scope(defer_errors=True)

    def culprit():
        return ops.sqrt(s.sub_scope("inner"), 4)

    bad = culprit()
    left, _ = ops.split(s, 0, bad, 2)
    values, _ = ops.top_k_v2(s.with_control_dependencies(ops.no_op(s)), left, 1)
    _, _ = ops.shape_n(s, [values, s.constant(1)])
    ops.placeholder(s, bad.dtype, shape=bad.shape)
    assert len(s.graph) == 0
    assert "culprit" in [frame.name for frame in s.error.stack]
    assert not any("genop_runtime" in frame.filename for frame in s.error.stack)
    with pytest.raises(rt.FailedPreconditionError, match="never built"):
        rt.Session(s.graph).run(values)
    with pytest.raises(rt.InvalidArgumentError, match="Sqrt") as raised:
        s.finalize()
    assert raised.value is s.error
    assert "in culprit" in "".join(traceback.format_exception(raised.value))


def test_deriving_a_scope_defers_its_errors_too():
    s = rt.Scope(defer_errors=True)
    ops.no_op(s.with_device("nonsense"))
    assert "not a device name" in str(s.error)

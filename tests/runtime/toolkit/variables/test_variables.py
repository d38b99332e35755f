import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from tests.device import TWO_CPUS


def test_a_variable_in_a_graph(s):
    w = rt.Variable(s.sub_scope("layer"), [1, 2], rt.float64, name="w")
    assert repr(w) == "<Variable 'layer/w' shape=(2,) dtype=float64>"
    with rt.Session(s.graph) as session:
        session.initialize()
        for step in w.assign_add(s, [2, 2]), w.assign_sub(s, w.read(s) / 2):
            session.run(step)
        assert session.run(w.read(s)).tolist() == [1.5, 2]
        assert session.variables["layer/w"].tolist() == [1.5, 2]


def test_an_eager_variable_is_initialized_and_its_reads_are_snapshots(e):
    w, other = rt.Variable(e, 1), rt.Variable(e, 5)
    before = w.read(e)
    w.assign_add(e, 1)
    assert [int(x) for x in (before, w.read(e), other.read(e))] == [1, 2, 5]


def test_initial_values_may_use_feeds_and_other_variables_in_any_copy(s):
    x = ops.placeholder(s, rt.int32, shape=[], name="x")
    w = rt.Variable(s, x)
    for _ in range(5):
        w = rt.Variable(s, w.read(s) * 2)
    copy = rt.Graph()
    copy.import_graph_def(s.graph.to_bytes(), prefix="p")
    session = rt.Session(copy)
    session.initialize({"p/x": 1})
    assert sorted(session.variables.values()) == [1, 2, 4, 8, 16, 32]


def test_a_read_does_not_run_what_the_variables_scope_waits_for(s):
    failing = s.with_control_dependencies(ops.assert_(s, False, [0]))
    w, session = rt.Variable(failing, 1), rt.Session(s.graph)
    session.initialize()
    assert session.run(w.read(s)) == 1


@pytest.mark.parametrize("method", ["assign", "assign_add", "assign_sub"])
@pytest.mark.parametrize("value", [[0.5, 1], [1, 2, 3], "tensor"])
def test_a_value_must_fit(scope, method, value):
    w = rt.Variable(scope, np.int64([1, 2]))
    with pytest.raises(rt.InvalidArgumentError):
        getattr(w, method)(
            scope, scope.constant([1, 2]) if value == "tensor" else value
        )


def test_errors_are_deferred():
    s = rt.Scope(defer_errors=True)
    w = rt.Variable(s, 0.5, rt.int32)
    w.assign(s, w.read(s) + 1)
    with pytest.raises(ValueError, match=r"Variable: 0\.5 does not fit"):
        s.finalize()


def test_a_captured_handle_keeps_the_shape_of_its_value(s):
    handle, shapes = rt.Variable(s, [[1, 2, 3]]).handle, []

    def read(s):
        shapes.append(ops.read_variable_op(s, handle, rt.int32).shape)

    rt.cond(s, True, read, read)
    assert shapes == [(1, 3), (1, 3)]


def test_a_chain_of_control_dependencies_grows_linearly(s):
    w = rt.Variable(s, 0)
    for number in range(200):
        s = s.with_control_dependencies(w.assign(s, w.read(s) * 3 % 1000 + number))
    assert max(len(op.control_inputs) for op in s.graph) < 20
    expected = 0
    for number in range(200):
        expected = expected * 3 % 1000 + number
    with rt.Session(s.graph) as session:
        session.initialize()
        assert session.run(w.read(s)) == expected


def test_a_variable_is_no_operand(scope):
    x, v = scope.constant(1), rt.Variable(scope, 1)
    assert v == v and v != rt.Variable(scope, 1)
    with pytest.raises(rt.InvalidArgumentError, match=r"\.read\(scope\)"):
        x + v
    other = rt.Variable(scope, 1)
    assert v in [other, v] and v not in [other]
    for verdict in v == other, v != other, v == v:
        with pytest.raises(rt.ArgumentTypeError, match=r"\.read\(scope\)"):
            ops.select_v2(scope, verdict, 1, 0)
    for compare in lambda: v == 1, lambda: x != v, lambda: bool(v):
        with pytest.raises(rt.ArgumentTypeError):
            compare()


@pytest.mark.parametrize("config", [None, TWO_CPUS], ids=["one device", "two"])
@pytest.mark.parametrize("create", [ops.var_handle_op, ops.variable_v2])
def test_an_access_runs_nothing_that_a_handle_waits_for(s, config, create):
    count = rt.Variable(s, 0, name="count")
    later = s.with_control_dependencies(count.assign_add(s, 1))
    handle = create(later, dtype=rt.int32, shape=[], name="waits")
    is_ref = create is ops.variable_v2
    value = handle if is_ref else ops.read_variable_op(s, handle, rt.int32)
    with rt.Session(s.graph, config=config) as session:
        session.variables.update({"count": 0, "waits": 5})
        assert dict(session.variables) == {"count": 0, "waits": 5}
        assert (session.run(value), session.variables["count"]) == (5, 1)

import pytest

import genop_ops as ops
import genop_runtime as rt
from genop_runtime._binding import protos

WHOLE = rt.Config(place_pruned_graph=False)


@pytest.mark.parametrize("config", [None, WHOLE])
@pytest.mark.parametrize("how", ["fetch", "target", "unnamed"])
def test_a_failed_operation_is_reported(s, config, how):
    ok, x = ops.placeholder(s, rt.bool), ops.placeholder(s, rt.int32)
    check, y = ops.assert_(s, ok, ["it broke"]), ops.neg(s, x)
    partial = rt.Session(s.graph, config=config).partial_run(
        y, [ok, x], targets=[check]
    )
    with pytest.raises(rt.InvalidArgumentError, match="it broke"):
        if how == "fetch":
            partial.run(check, {ok: False})
        elif how == "target":
            partial.run([], {ok: False}, targets=[check])
        else:
            partial.run(y, {ok: False, x: 1})


def test_an_operation_has_run_when_its_call_returns(s):
    x, spare = ops.placeholder(s, rt.float32), ops.placeholder(s, rt.int32)
    w = rt.Variable(s, 0.0)
    slow = ops.fill(s, [600, 600], x)
    store, read = w.assign(s, (slow @ slow @ slow)[0, 0]), w.read(s)
    session = rt.Session(s.graph, config=WHOLE)
    session.initialize()
    partial = session.partial_run([store, -spare], [x, spare])
    with pytest.raises(rt.InvalidArgumentError, match="can't be computed"):
        partial.run(store)
    assert partial.run({"done": store}, {x: 1}) == {"done": None}
    assert session.run(read) == 600**2
    with pytest.raises(rt.InvalidArgumentError, match="not among"):
        partial.run([], targets=[read])


def test_a_node_whose_op_is_a_function(s):
    x, negate = ops.placeholder(s, rt.int32), rt.function(ops.neg, [rt.int32])
    ops.partitioned_call(s, [x], [rt.int32], negate, name="y")
    graph_def = protos.parse("GraphDef", s.graph.to_bytes())
    graph_def.node[-1].op = negate.name
    graph_def.node[-1].attr.clear()
    session = rt.Session(rt.Graph.from_bytes(graph_def.SerializeToString()))
    assert session.partial_run("y", [x.name]).run("y", {x.name: 3}) == -3


def test_a_loop_with_effects_but_no_state_needs_no_special_session(s):
    def body(s, i):
        ops.assert_(s, i >= 0, [i])
        return i + 1

    x = ops.placeholder(s, rt.int32, shape=[])
    [y] = rt.while_loop(s, lambda s, i: i < 3, body, [x])
    assert rt.Session(s.graph).partial_run(y, [x]).run(y, {x: 0}) == 3

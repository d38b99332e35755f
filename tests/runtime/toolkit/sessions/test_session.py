"""What the public Session adds to the plain one: prepared, partial and traced runs."""

import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt


@pytest.fixture
def x(s):
    return ops.placeholder(s, rt.int32, shape=[None], name="x")


@pytest.fixture
def session(s):
    with rt.Session(s.graph) as session:
        yield session


def test_prepare(s, x, session):
    y = ops.placeholder(s, rt.int32)
    call = session.prepare({"difference": ops.sub(s, x, y)}, [x, y.name])
    results = [call(np.int32([n]), 1)["difference"] for n in range(3)]
    assert [result.tolist() for result in results] == [[-1], [0], [1]]
    with pytest.raises(TypeError, match="expected 2 feeds, got 1"):
        call([1])


@pytest.mark.parametrize("config", [None, rt.Config(place_pruned_graph=False), b""])
def test_partial_run(s, config):
    a, b = ops.placeholder(s, rt.int32), ops.placeholder(s, rt.int32)
    plus_two = ops.add_v2(s, a, 2)
    plus_b = ops.add_v2(s, plus_two, b)
    partial = rt.Session(s.graph, config=config).partial_run([plus_two, plus_b], [a, b])
    assert partial.run(plus_two, {a: 1}) == 3
    with pytest.raises(rt.InvalidArgumentError, match="can't be computed"):
        partial.run(plus_b)
    assert partial.run(plus_b, {b: 4}) == 7


def test_a_partial_run_with_variables_needs_whole_graph_placement(s, x, session):
    variable = ops.var_handle_op(s, rt.int32, [])
    assign = ops.assign_variable_op(s, variable, 5)
    total = ops.add_v2(s, x, ops.read_variable_op(s, variable, rt.int32))
    with pytest.raises(rt.FailedPreconditionError, match="place_pruned_graph=False"):
        session.partial_run(total, [x])
    whole = rt.Session(s.graph, config=rt.Config(place_pruned_graph=False))
    whole.run(assign)
    assert whole.partial_run(total, [x]).run(total, {x: [1]}) == [6]


def test_trace_reports_the_executed_nodes(s, x, session):
    value, metadata = session.trace(ops.neg(s, x, name="minus"), {x: [1]})
    [device] = metadata.step_stats.dev_stats[:1]
    assert value == [-1]
    assert "minus" in [node.node_name for node in device.node_stats]


@pytest.mark.parametrize("xla", [False, True])
def test_min_on_every_device(s, x, xla):
    with rt.Session(
        s.graph, config=rt.Config(xla=xla, gpu_memory_growth=True)
    ) as session:
        devices = session.devices()
        assert devices[0].type == "CPU"
        for device in devices:
            least = ops.min(s.with_device(device.name), x, 0)
            value, metadata = session.trace(least, {x: [3, 2, 5]})
            ran = {node.op for part in metadata.partition_graphs for node in part.node}
            assert (value, "_XlaRun" in ran) == (2, xla)


def test_a_reused_feed_buffer_does_not_change_what_a_queue_holds(s):
    x, queue = ops.placeholder(s, rt.int32), ops.fifo_queue_v2(s, [rt.int32])
    session = rt.Session(s.graph)
    put = session.prepare(ops.queue_enqueue_v2(s, queue, [x]), [x])
    take = session.prepare(ops.queue_dequeue_v2(s, queue, [rt.int32])[0])
    for number in range(3):
        put(np.int32([number]))
    assert [take().item() for _ in range(3)] == [0, 1, 2]


def test_another_graphs_tensors_are_not_prepared(session):
    with pytest.raises(rt.InvalidArgumentError, match="another graph"):
        session.prepare(rt.Scope().constant(1))

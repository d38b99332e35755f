import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from genop_runtime._values import wire


@pytest.fixture
def x(s):
    return ops.placeholder(s, rt.int32, shape=[None], name="x")


@pytest.fixture
def session(s):
    with rt.Session(s.graph) as session:
        yield session


def test_fetches_keep_their_structure(s, x, session):
    best = ops.top_k_v2(s, x, 1)
    fetches = {"best": best, "more": [ops.no_op(s), ("x:0", ops.size(s, x))], "no": []}
    result = session.run(fetches, {x: [4, 7]})
    assert (result["best"].values.tolist(), result["best"].indices.tolist()) == (
        [7],
        [1],
    )
    [nothing, (fed, size)] = result["more"]
    assert (nothing, fed.tolist(), size, result["no"]) == (None, [4, 7], 2, [])


def test_fetching_by_name_and_running_targets(s, x, session):
    variable = ops.var_handle_op(s, rt.int32, None)
    ops.assign_variable_op(s, variable, x, name="store")
    ops.read_variable_op(s, variable, rt.int32, name="load")
    assert session.run([], {"x": [1]}, targets=["store"]) == []
    assert session.run("load:0").tolist() == [1]
    assert session.run("store", {"x:0": [2]}) is None
    assert session.run("load").tolist() == [2]


def test_the_graph_may_grow_after_a_run(s, x, session):
    assert session.run(ops.size(s, x), {x: [1, 2]}) == 2
    assert session.run(ops.sum(s, x, 0), {x: [1, 2]}) == 3


def test_fetching_nothing_or_only_what_is_fed(x, session):
    array = np.int32([1])
    assert session.run([]) == []
    assert (echo := session.run(x, {x: array})) == array and echo is not array


def test_feeds_are_checked(x, session):
    session.run(x, {x: np.int32([1, 2])})
    with pytest.raises(rt.InvalidArgumentError, match=r"'x:0'.*\(None,\), got \(\)"):
        session.run(x, {x: 1})
    with pytest.raises(rt.InvalidArgumentError, match=r"'x:0': 1\.5 does not fit"):
        session.run(x, {x: [1.5]})
    with pytest.raises(rt.InvalidArgumentError, match="must feed"):
        session.run(x)
    x.set_shape([3])
    with pytest.raises(rt.InvalidArgumentError, match=r"expected shape \(3,\)"):
        session.run(x, {x: np.int32([1, 2])})


@pytest.mark.parametrize("fetches", [None, 3, [None], np.zeros(2)])
def test_invalid_fetches_are_refused(session, fetches):
    with pytest.raises(TypeError, match="cannot fetch"):
        session.run(fetches)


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


@pytest.mark.parametrize("config", [None, rt.Config(run_in_caller_thread=True)])
def test_timeout(s, config):
    queue = ops.fifo_queue_v2(s, [rt.int32])
    take = ops.queue_dequeue_v2(s, queue, [rt.int32])
    with rt.Session(s.graph, config=config) as session:
        with pytest.raises(rt.DeadlineExceededError):
            session.run(take, timeout=0.05)
        with pytest.raises(rt.InvalidArgumentError, match="timeout"):
            session.run(take, timeout=0)
        session.run(ops.queue_enqueue_v2(s, queue, [8]))
        assert session.run(take, timeout=60) == [8]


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


def test_soft_placement(s):
    y = ops.neg(s.with_device("GPU:9"), 1)
    config = rt.Config(soft_placement=True, inter_op_threads=1, intra_op_threads=1)
    assert rt.Session(s.graph, config=config).run(y) == -1


def test_config_as_bytes(s):
    two_cpus = wire.nested(1, wire.nested(1, b"CPU") + wire.integer(2, 2))
    devices = rt.Session(s.graph, config=two_cpus).devices()
    assert [device.type for device in devices].count("CPU") == 2
    with pytest.raises(rt.InvalidArgumentError, match="ConfigProto"):
        rt.Session(s.graph, config=b"\xff")


@pytest.mark.parametrize(
    "fields", [{"intra_op_threads": -1}, {"device_filters": ["x"]}]
)
def test_a_bad_config_is_refused(fields):
    with pytest.raises(rt.InvalidArgumentError):
        rt.Config(**fields)


def long_step(s, x):
    """x + 40, after 40 negations that only Grappler removes."""
    for _ in range(40):
        x = ops.neg(s, x)
    return ops.add_v2(s, x, 40.0)


def is_optimized(session, y, x):
    value, metadata = session.trace(y, {x: 1})
    assert value == session.run(y, {x: 1}) == session.prepare(y, [x])(1) == 41
    return sum(len(graph.node) for graph in metadata.partition_graphs) < 20


def test_a_long_step_is_optimized_unless_the_config_says_not(s):
    x = ops.placeholder(s, rt.float32)
    y = long_step(s, ops.check_numerics(s, x, "x"))
    assert is_optimized(session := rt.Session(s.graph), y, x)
    assert is_optimized(session, long_step(s, x), x)  # The graph has grown.
    pruned = rt.Session(s.graph, config=rt.Config(place_pruned_graph=True))
    assert not is_optimized(pruned, y, x)


@pytest.mark.parametrize("early", [True, False])
def test_a_bad_node_fails_no_long_step_and_loses_no_state(s, early):
    x, variable = ops.placeholder(s, rt.float32), rt.Variable(s, 7.0)
    y, session = long_step(s, x), rt.Session(s.graph)
    session.initialize()
    assert early or is_optimized(session, y, x)
    bad = ops.neg(s.with_device("GPU:9"), y)
    with pytest.raises(rt.InvalidArgumentError, match="GPU:9"):
        session.run(bad, {x: 1})
    assert is_optimized(session, y, x) is not early
    assert not is_optimized(session, long_step(s, x), x)
    assert session.run(long_step(s, variable.read(s))) == 47


def test_long_and_short_steps_share_a_random_sequence(s):
    draw = ops.random_uniform(s, [1], rt.float32, seed=1)
    y, mixed, plain = long_step(s, draw), rt.Session(s.graph), rt.Session(s.graph)
    drawn = [mixed.run(draw), mixed.run([draw, y])[0], mixed.run(draw)]
    assert drawn == [plain.run(draw) for _ in range(3)]


def test_state_inside_a_function_keeps_a_step_in_the_main_session(s):
    def handle(s):
        return ops.var_handle_op(s, rt.float32, [], shared_name="hidden")

    read = rt.function(lambda s: ops.read_variable_op(s, handle(s), rt.float32), [])
    [value] = ops.stateful_partitioned_call(s, [], [rt.float32], read)
    y, session = long_step(s, value), rt.Session(s.graph)
    session.run(ops.assign_variable_op(s, handle(s), 2.0))
    assert session.run(y) == 42


def test_closing_ends_optimized_steps_too(s):
    x = ops.placeholder(s, rt.float32)
    y, session = long_step(s, x), rt.Session(s.graph)
    prepared = session.prepare(y, [x])
    assert session.partial_run(y, [x]).run(y, {x: 1}) == prepared(1) == 41
    session.close()
    for call in lambda: prepared(1), lambda: session.run(y, {x: 1}):
        with pytest.raises(rt.FailedPreconditionError, match="closed"):
            call()

"""Long steps without state run in a second session, which optimizes them."""

import pytest

import genop_ops as ops
import genop_runtime as rt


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

"""Gradients when a variable is written through another handle, or by another thread."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from tests.runtime.toolkit.gradients.test_control_flow import (
    branched,
    called,
    looped,
    run,
)


def through_an_optional(s, handle):
    optional = ops.optional_from_value(s, [handle])
    return ops.optional_get_value(s, optional, [rt.resource], [[]])[0]


def by_name(s, _):
    return ops.var_handle_op(s, rt.float32, [], shared_name="w")


ALIASES = {
    "itself": lambda s, handle: handle,
    "identity": ops.identity,
    "identity_n": lambda s, handle: ops.identity_n(s, [1, handle])[1],
    "stop_gradient": ops.stop_gradient,
    "reshape": lambda s, handle: ops.reshape(s, handle, np.int32([])),
    "call": lambda s, handle: called(s, lambda s, x: x, handle),
    "capture": lambda s, handle: called(s, lambda s: handle),
    "branch": lambda s, handle: branched(s, lambda s, x: x, handle),
    "loop": lambda s, handle: looped(s, lambda s, x: x, handle),
    "optional": through_an_optional,
    "shared_name": by_name,
}


@pytest.mark.parametrize("in_function", [False, True])
@pytest.mark.parametrize("alias", ALIASES.values(), ids=ALIASES)
def test_a_later_write_through_any_alias_is_seen(scope, alias, in_function):
    handle = by_name(scope, None)

    def main(s, x):
        y = called(s, lambda s, x: x * ops.read_variable_op(s, handle, x.dtype), x)
        after = s.with_control_dependencies(y)

        def write(s):
            return ops.assign_variable_op(s, alias(s, handle), 7.0)

        if in_function:
            done = called(after, lambda s: (write(s), s.constant(0))[1])
        else:
            done = write(after)
        return ops.identity(s.with_control_dependencies(done), y)

    ops.assign_variable_op(scope, handle, 2.0)
    with pytest.raises(rt.UnimplementedError, match="a later op changes a variable"):
        rt.value_and_gradients(scope, main, [3.0])


def test_a_write_to_another_variable_is_no_obstacle(scope):
    w, other = rt.Variable(scope, 2.0), rt.Variable(scope, 2.0)

    def main(s, x):
        y = called(s, lambda s, x: x * w.read(s), x)
        after = s.with_control_dependencies(y)
        done = ops.assign_variable_op(after, ops.identity(s, other.handle), 7.0)
        return ops.identity(s.with_control_dependencies(done), y)

    assert run(scope, rt.value_and_gradients(scope, main, [3.0])[1]) == [2]


def test_ops_in_a_worker_thread_are_differentiated(scope):
    w = rt.Variable(scope, 5.0)

    def main(s, x, w):
        with ThreadPoolExecutor() as pool:
            square, read = pool.submit(lambda: x * x), pool.submit(w.read, s)
            return x + square.result() + read.result()

    assert run(scope, rt.value_and_gradients(scope, main, [3.0, w])[1]) == [7, 1]


def test_a_write_in_a_worker_thread_is_seen(e):
    w = rt.Variable(e, 2.0)

    def main(s, x):
        y = called(s, lambda s, x: x * w.read(s), x)
        with ThreadPoolExecutor() as pool:
            pool.submit(w.assign, s, 7.0).result()
        return y

    with pytest.raises(rt.UnimplementedError, match="changes a variable"):
        rt.value_and_gradients(e, main, [3.0])


def test_threads_differentiate_one_variable_at_once(e):
    w, together = rt.Variable(e, 2.0), threading.Barrier(4, timeout=60)

    def gradient(power):
        def main(s, w):
            together.wait()
            y = w.read(s) ** float(power)
            together.wait()
            return y

        return float(rt.value_and_gradients(e, main, [w])[1][0].numpy())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(gradient, [1, 2, 3, 4])) == [1, 4, 12, 32]


def test_another_thread_may_use_a_variable_that_is_being_differentiated(e):
    w = rt.Variable(e, 2.0)

    def main(s, w):
        with ThreadPoolExecutor() as pool:
            assert pool.submit(lambda: float(w.read(e) + 1)).result() == 3
        return w.read(s) * 4

    assert run(e, rt.value_and_gradients(e, main, [w])[1]) == [4]


def cubed(s, x, v):
    return rt.while_loop(
        s, lambda s, i, _: i < 3, lambda s, i, y: (i + 1, y * v.read(s)), (0, x)
    )[1]


READERS = {
    "loop": cubed,
    "branch": lambda s, x, v: rt.cond(s, x > 0, lambda s: cubed(s, x, v), lambda s: x),
    "call": lambda s, x, v: called(s, lambda s, x: x * v.read(s) ** 3, x),
}
WRITERS = {
    "assign": lambda s, v: v.assign(s, 10.0),
    "alias": lambda s, v: ops.assign_add_variable_op(s, by_name(s, v), 8.0),
    "branch": lambda s, v: rt.cond(
        s, True, lambda s: v.assign(s, 10.0), lambda s: None
    ),
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_a_run_in_which_a_write_races_a_gradient_is_refused(s, read, write, tmp_path):
    x, v = ops.placeholder(s, rt.float32, shape=[]), rt.Variable(s, 2.0, name="w")
    reset = v.assign(s, 2.0)
    y = read(s.with_control_dependencies(reset), x, v)
    [dx] = rt.gradients(s, y, [x])
    early, late = (write(s.with_control_dependencies(z), v) for z in (y, dx))
    other = rt.Variable(s, 0.0).assign(s, 1.0)
    for graph in s.graph, rt.Graph.from_bytes(s.graph.to_bytes()):
        session = rt.Session(graph)
        session.initialize()

        def run(fetch, *targets, session=session):
            return session.run(
                fetch.name, {x.name: 1}, targets=[op.name for op in targets]
            )

        with pytest.raises(rt.FailedPreconditionError, match="wait for the gradient"):
            run(dx, early)
        assert (run(y, early), run(dx), run(dx, late, other)) == (8, 8, 8)
        assert session.variables["w"] == 10
    both = ops.identity(s.with_control_dependencies(early), dx)
    with pytest.raises(rt.FailedPreconditionError, match="wait for the gradient"):
        rt.save_model(tmp_path, rt.Session(s.graph), {"k": ({"x": x}, {"dx": both})})


@pytest.mark.parametrize("depth", [1, 2])
@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_a_write_may_not_race_a_gradient_within_a_body(s, read, depth):
    x, v = ops.placeholder(s, rt.float32, shape=[]), rt.Variable(s, 2.0)

    def step(s, levels):
        if levels:
            return rt.cond(s, x > 0, lambda s: step(s, levels - 1), lambda s: x)
        return rt.value_and_gradients(s, lambda s, x: read(s, x, v), [x])[1][0]

    dx, session = step(s, depth), rt.Session(s.graph)
    session.initialize()
    with pytest.raises(rt.FailedPreconditionError, match="wait for the gradient"):
        session.run([dx, v.assign(s, 10.0)], {x: 1})
    late = v.assign(s.with_control_dependencies(dx), 10.0)
    assert session.run([dx, late], {x: 1})[0] == 8


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_bodies_may_share_a_variable_that_no_gradient_reads(s, read):
    x, v, count = s.constant(1.0), rt.Variable(s, 2.0), rt.Variable(s, 0)

    def step(s):
        count.assign_add(s, 1)
        [dx] = rt.value_and_gradients(s, lambda s, x: read(s, x, v), [x])[1]
        count.assign_add(s, 1)
        return dx

    both, session = [rt.cond(s, x > 0, step, lambda s: x) for _ in "ab"], rt.Session(
        s.graph
    )
    session.initialize()
    assert session.run(both) == [8, 8]


def test_a_file_is_not_read_again_for_a_gradient(s):
    def scaled(s):
        return x * ops.string_to_number(s, ops.read_file(s, "factor"))

    x = s.constant(1.0)
    with pytest.raises(rt.UnimplementedError, match="ReadFile would not give the same"):
        rt.gradients(s, rt.cond(s, x > 0, scaled, lambda s: x), [x])


def test_a_branch_may_not_write_before_an_outer_loops_gradient(s):
    x, v = s.constant(1.0), rt.Variable(s, 2.0)
    y, session = cubed(s, x, v), rt.Session(s.graph)
    session.initialize()

    def differentiate(s, writes):
        if writes:
            v.assign(s, 10.0)
        return rt.gradients(s, y, [x])[0]

    assert (
        session.run(rt.cond(s, True, lambda s: differentiate(s, False), lambda s: x))
        == 8
    )
    with pytest.raises(rt.FailedPreconditionError):
        session.run(rt.cond(s, True, lambda s: differentiate(s, True), lambda s: x))


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_a_partial_run_cannot_split_a_gradient_that_reads_again(s, read):
    x, v = ops.placeholder(s, rt.float32, shape=[]), rt.Variable(s, 2.0, name="w")
    [dx] = rt.gradients(s, y := read(s, x, v), [x])
    session = rt.Session(s.graph, config=rt.Config(place_pruned_graph=False))
    session.initialize()
    assert session.partial_run(y, [x]).run(y, {x: 1}) == 8
    with pytest.raises(rt.FailedPreconditionError, match="use one run"):
        session.partial_run([y, dx], [x])


def test_a_write_by_an_iterators_function_races_too(s):
    x, v = ops.placeholder(s, rt.float32, shape=[]), rt.Variable(s, 2.0, name="w")
    [dx] = rt.gradients(s, y := READERS["loop"](s, x, v), [x])
    items = [rt.int64], [[]]
    numbers = ops.range_dataset(s, 0, 9, 1, *items)
    write = rt.function(lambda s, i: (v.assign(s, 10.0), i)[1], [rt.int64])
    session, nexts = rt.Session(s.graph), []
    session.initialize()
    for dataset in numbers, ops.map_dataset(s, numbers, [], write, *items):
        iterator = ops.iterator_v2(s, f"it{len(nexts)}", "", *items)
        session.run(ops.make_iterator(s, dataset, iterator))
        nexts += ops.iterator_get_next(s.with_control_dependencies(y), iterator, *items)
    assert session.run([dx, nexts[0]], {x: 1}) == [8, 0]
    with pytest.raises(rt.FailedPreconditionError, match="wait for the gradient"):
        session.run([dx, nexts[1]], {x: 1})

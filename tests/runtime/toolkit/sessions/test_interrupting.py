"""Ctrl-C and timeouts end a call, and leave its session usable.

Each run here would never end, or only after hours, so a failure is a hang.
"""

import _thread
import os
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from genop_runtime._binding.c import jobs
from genop_runtime._toolkit.sessions import interrupts
from genop_runtime._toolkit.sessions.watchdog import Watchdog
from tests.support import isolated

CONFIGS = (
    None,
    rt.Config(run_in_caller_thread=True),
    rt.Config(place_pruned_graph=False),
)


def interrupt(call, how=lambda: os.kill(os.getpid(), signal.SIGINT)):
    threading.Timer(0.3, how).start()
    with pytest.raises(KeyboardInterrupt):
        call()


def wait_for_workers():
    """Return once no call is left running."""
    while len(jobs._idle_workers) < threading.active_count() - 1:
        threading.Event().wait(0.01)


def count_to(s, n):
    return rt.while_loop(s, lambda s, i: i < n, lambda s, i: [i + 1], [np.int64(0)])[0]


@isolated
def test_an_interrupted_wait_takes_no_item():
    for config in CONFIGS:
        s = rt.Scope()
        queue = ops.fifo_queue_v2(s, [rt.int32])
        put, [get] = ops.queue_enqueue_v2(s, queue, [5]), ops.queue_dequeue_v2(
            s, queue, [rt.int32]
        )
        with rt.Session(s.graph, config=config) as session:
            take = session.prepare(get)
            for _ in range(3):
                session.run(put)
                assert take() == 5
                interrupt(take)


@isolated
def test_a_slow_cancellation_leaves_the_next_run_cancellable():
    cancel = Watchdog.cancel
    Watchdog.cancel = lambda *given: (cancel(*given), threading.Event().wait(0.1))
    s = rt.Scope()
    queue = ops.fifo_queue_v2(s, [rt.int32])
    put, size = ops.queue_enqueue_v2(s, queue, [5]), ops.queue_size_v2(s, queue)
    get = ops.queue_dequeue_v2(s, queue, [rt.int32])
    with rt.Session(s.graph) as session:
        for _ in range(2):
            interrupt(lambda: session.run(get))
        session.run(put)
        assert session.run(size) == 1


@isolated
def test_an_interrupted_loop_stops():
    for config in CONFIGS:
        s = rt.Scope()
        n, v = ops.placeholder(s, rt.int64, shape=[]), rt.Variable(s, np.int64(1))
        y, session = count_to(s, n * v.read(s)), rt.Session(s.graph, config=config)
        session.initialize()
        assert session.run(y, {n: 3}) == 3
        endless = session.prepare(y, [n])
        interrupt(lambda run=endless: run(2**62), _thread.interrupt_main)
        wait_for_workers()
        with pytest.raises(rt.DeadlineExceededError):
            session.run(y, {n: 2**62}, timeout=0.1)
        wait_for_workers()
        size = len(s.graph)
        assert [session.run(y, {n: 4}), len(s.graph)] == [4, size]


@isolated
def test_a_loop_with_effects_is_left_until_the_session_closes():
    interrupts._ENDLESS_SECONDS = 0.1
    s = rt.Scope()
    v = rt.Variable(s, 0.0)
    [y] = rt.while_loop(
        s, lambda s, i: i == 0, lambda s, i: [i, v.assign_add(s, 1.0)], [0]
    )
    with rt.Session(s.graph) as session:
        session.initialize()
        interrupt(lambda: session.run(y))
        assert session.variables["Variable"] > 0
        with pytest.raises(rt.FailedPreconditionError, match="could overwrite"):
            session.variables["Variable"] = 0
    wait_for_workers()


@isolated
def test_an_interrupted_eager_op_is_cancelled():
    e = rt.EagerScope()
    queue = ops.fifo_queue_v2(e, [rt.int32])
    always, same = (
        rt.function(f, [rt.int32]) for f in (lambda s, i: i == 0, ops.identity)
    )
    for _ in range(2):
        interrupt(lambda: ops.queue_dequeue_v2(e, queue, [rt.int32]))
        interrupt(lambda: ops.while_(e, [0], always, same))
        wait_for_workers()
        ops.queue_enqueue_v2(e, queue, [5])
        assert int(ops.queue_dequeue_v2(e, queue, [rt.int32])[0]) == 5


@pytest.mark.parametrize("in_thread", [False, True])
def test_later_runs_wait_for_the_writes_of_one_that_timed_out(s, tmp_path, in_thread):
    os.mkfifo(pipe := tmp_path / "pipe")  # Opening it blocks, and cannot be cancelled.
    v, session = rt.Variable(s, 0), rt.Session(s.graph)
    session.initialize()
    blocked = ops.write_file(s, str(pipe), "")
    write, read = v.assign(s.with_control_dependencies(blocked), 1), v.read(s)
    assert session.run(read) == 0

    def run():
        return session.run(write, timeout=0.05)

    with pytest.raises(rt.DeadlineExceededError), ThreadPoolExecutor() as pool:
        pool.submit(run).result() if in_thread else run()
    with pytest.raises(rt.DeadlineExceededError, match="has not ended"):
        session.run(read, timeout=0.05)
    pipe.read_text()
    assert session.run(read) in (0, 1)


@pytest.fixture
def workers(monkeypatch):
    """The calls that were handed to a worker, where a caller can stop waiting."""
    started, start = [], jobs.Job.start
    monkeypatch.setattr(jobs.Job, "start", lambda job: started.append(0) or start(job))
    monkeypatch.setattr(interrupts, "_QUICK_SECONDS", float("inf"))
    monkeypatch.setattr(interrupts, "_abandoned", set())
    return started


def after_a_dequeue(s):
    queue = ops.fifo_queue_v2(s, [rt.int32])
    after = s.with_control_dependencies(ops.queue_enqueue_v2(s, queue, [1]))
    return ops.queue_dequeue_v2(after, queue, [rt.int32])[0]


def warm_up(session, write, pipe):
    """Run a step to its end, so that the next run soon gets as far as the pipe."""
    (reader := threading.Thread(target=pipe.read_text)).start()
    session.run(write)
    reader.join()


def check_that_later_writes_win(first, is_timeout, pipe):
    s = rt.Scope()
    v, session = rt.Variable(s, 0), rt.Session(s.graph)
    session.initialize()
    blocked = ops.write_file(s.with_control_dependencies(first(s)), pipe, "")
    write, later = v.assign(s.with_control_dependencies(blocked), 1), v.assign(s, 2)
    warm_up(session, write, pipe)
    if is_timeout:
        with pytest.raises(rt.DeadlineExceededError):
            session.run(write, timeout=0.3)
    else:
        interrupt(lambda: session.run(write))
    with pytest.raises(rt.DeadlineExceededError, match="has not ended"):
        session.run(later, timeout=0.05)
    assert session.run(ops.neg(s, 1)) == -1
    pipe.read_text()
    session.run(later)
    assert session.run(v.read(s)) == 2


@isolated
def test_no_abandoned_write_lands_on_a_later_one():
    for first in after_a_dequeue, lambda s: count_to(s, 2):
        for is_timeout in False, True:
            with TemporaryDirectory() as folder:
                os.mkfifo(pipe := Path(folder, "pipe"))
                check_that_later_writes_win(first, is_timeout, pipe)


@isolated
def test_a_partial_run_waits_for_an_abandoned_write():
    s = rt.Scope()
    v = rt.Variable(s, 0)
    session = rt.Session(s.graph, config=rt.Config(place_pruned_graph=False))
    session.initialize()
    with TemporaryDirectory() as folder:
        os.mkfifo(pipe := Path(folder, "pipe"))
        after = s.with_control_dependencies(after_a_dequeue(s))
        blocked = ops.write_file(after, pipe, "")
        write = v.assign(s.with_control_dependencies(blocked), 1)
        later, read = v.assign(s, 2), v.read(s)
        warm_up(session, write, pipe)
        interrupt(lambda: session.run(write))
        threading.Timer(0.3, pipe.read_text).start()
        session.partial_run([later]).run(later)
        wait_for_workers()
    assert session.run(read) == 2


def in_a_branch_of_familiar_ops(s, n):
    def total(s, n):
        return ops.sum(s, ops.fill(s, [n, n], 1.0), [0, 1])

    chosen = rt.cond(s, n > 0, lambda s: total(s, n), lambda s: 0.0)
    return ops.identity(s, chosen) / total(s, s.constant(2))


def in_a_function(s, x):
    body = rt.function(lambda s, x: ops.range(s, 0.0, x, 1.0), [rt.float32])
    return ops.partitioned_call(s, [x], [rt.float32], body)[0]


@pytest.mark.parametrize(
    ("build", "value", "shape", "may_be_slow"),
    [
        (lambda s, n: ops.fill(s, [n, n], 1.0), np.int32(2), [], True),
        (lambda s, n: ops.tile(s, [1.0], n), np.int32([2]), None, True),
        (lambda s, x: ops.range(s, 0.0, x, 1.0), np.float32(2), [], True),
        (in_a_function, np.float32(2), [], True),
        (in_a_branch_of_familiar_ops, np.int32(2), [], True),
        (lambda s, x: ops.decode_raw(s, x, rt.uint8), np.array(b"a"), [], True),
        (lambda s, x: ops.write_file(s, os.devnull, x), np.array(b"a"), [], True),
        (lambda s, n: n * 2, np.int32([2]), [1], False),
        (lambda s, x: ops.sum(s, x @ x, 0), np.float32([[2]]), None, False),
    ],
)
def test_a_timeout_holds_after_quick_runs(s, workers, build, value, shape, may_be_slow):
    x = ops.placeholder(s, rt.Scope().constant(value).dtype, shape=shape)
    y, session = build(s, x), rt.Session(s.graph)
    session.run(y, {x: value})
    workers.clear()
    session.run(y, {x: value})
    assert not workers
    session.run(y, {x: value}, timeout=60)
    assert bool(workers) == may_be_slow


@pytest.mark.parametrize(
    ("dtype", "shape", "small", "large"),
    [
        (rt.float32, None, np.ones(1, np.float32), np.ones(10_000, np.float32)),
        (rt.float32, None, [1.0], [1.0] * 10_000),
        (rt.float32, None, [[1.0]], [[1.0] * 10_000]),
        (rt.float32, None, [np.ones(1)], [np.ones(10_000)]),
        (rt.string, [], b"a", b"a" * 10_000),
    ],
    ids=["array", "list", "nested list", "list of arrays", "bytes"],
)
def test_a_much_larger_feed_can_be_interrupted(s, workers, dtype, shape, small, large):
    x = ops.placeholder(s, dtype, shape=shape)
    run = rt.Session(s.graph).prepare(ops.identity(s, x), [x])
    run(small)
    workers.clear()
    run(small)
    assert not workers
    run(large)
    assert workers


@isolated
def test_a_silent_server():
    os.environ["no_grpc_proxy"] = "127.0.0.1"
    s = rt.Scope()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        target = f"grpc://127.0.0.1:{silent.getsockname()[1]}"
        with rt.Session(s.graph, target=target) as session:
            for _ in range(3):
                with pytest.raises(rt.DeadlineExceededError):
                    session.run(ops.neg(s, 1), timeout=0.1)
            interrupt(lambda: session.run(ops.neg(s, 1)))
            interrupt(session.devices)


def test_the_watchdog_hides_no_error(s):
    x = ops.placeholder(s, rt.float32, shape=[])
    check = rt.function(lambda s, x: ops.check_numerics(s, x, "found"), [rt.float32])
    y = rt.while_loop(
        s,
        lambda s, i, _: i < 2,
        lambda s, i, y: [i + 1, *ops.partitioned_call(s, [y], [rt.float32], check)],
        [0, x],
    )
    session = rt.Session(s.graph)
    for _ in range(20):
        with pytest.raises(rt.InvalidArgumentError, match="found"):
            session.run(y, {x: np.nan})
        assert session.run(y, {x: 3}) == [2, 3]


@isolated
def test_abandoned_loops_block_no_other_run():
    interrupts._ENDLESS_SECONDS = 0.1
    s = rt.Scope()
    n, v = ops.placeholder(s, rt.int32, shape=[]), rt.Variable(s, 0)

    def body(s, i):
        v.assign_add(s, 1)
        return [i * 1]

    [endless], small = rt.while_loop(s, lambda s, i: i >= 0, body, [n]), -n
    with rt.Session(s.graph, config=rt.Config(inter_op_threads=1)) as session:
        session.initialize()
        assert session.run(small, {n: 1}) == session.run(small, {n: 1}) == -1
        interrupt(lambda: session.run(endless, {n: 0}))
        assert session.run(small, {n: 2}) == -2 and session.variables[v.name] > 0

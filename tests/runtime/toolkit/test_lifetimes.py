"""Copies, closing, garbage collection, threads, forks and exits."""

import copy
import gc
import itertools
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from tests.runtime import soak
from tests.support import evaluate, isolated, noise, python


@isolated
def test_c_objects_cannot_be_copied_or_pickled():
    s, e = rt.Scope(), rt.EagerScope()
    one, session = s.constant(1), rt.Session(s.graph)
    views = [one, one.op, e.constant(1), rt.function(ops.neg, [rt.int32])]
    for view in views:
        assert copy.copy(view) is copy.deepcopy(view) is view
    for handle in *views, s, e, s.graph, session:
        with pytest.raises(TypeError, match="pickle"):
            pickle.dumps(handle)
    for handle, duplicate in itertools.product(
        [s.graph, session], [copy.copy, copy.deepcopy]
    ):
        with pytest.raises(TypeError, match="copied"):
            duplicate(handle)
    assert pickle.loads(pickle.dumps(rt.int32)) is copy.deepcopy(rt.int32) is rt.int32
    gc.collect()
    assert (session.run(one), int(views[2])) == (1, 1)


@isolated
def test_use_after_close():
    s = rt.Scope()
    one, session = s.constant(1), rt.Session(s.graph)
    prepared, partial = session.prepare(one), session.partial_run(one)
    session.close()
    session.close()
    for call in (
        prepared,
        session.devices,
        lambda: session.run(one),
        lambda: session.prepare(one),
        lambda: session.partial_run(one),
        lambda: partial.run(one),
    ):
        with pytest.raises(rt.FailedPreconditionError, match="closed"):
            call()
    assert evaluate(s, one) == 1


def linked_objects():
    s, e = rt.Scope(), rt.EagerScope()
    y = ops.neg(s, np.ones(20_000))
    session = rt.Session(s.graph)
    kind = {"output_types": [rt.int64], "output_shapes": [[]]}
    iterator = ops.anonymous_iterator_v3(e, **kind)
    ops.make_iterator(e, ops.range_dataset(e, 0, 9, 1, **kind), iterator)
    unfinished = session.partial_run(y, [y.op.inputs[0]])
    return [s, e, y, session, session.prepare(y), session.run(y), iterator, unfinished]


@isolated
def test_collection_in_any_order():
    random = np.random.default_rng(0)
    for _ in range(20):
        objects = linked_objects()
        objects = [objects[index] for index in random.permutation(len(objects))]
        while objects:
            objects.pop()
            assert all(a.sum() == -20_000 for a in objects if isinstance(a, np.ndarray))
            assert all(map(repr, objects))
        cycle = linked_objects()
        cycle.append(cycle)
        del cycle
        gc.collect()


def test_exit_with_everything_alive_and_a_run_blocked():
    code = f"""
        import threading, time
        from {__name__} import *
        kept = linked_objects()
        session, take = blocked_run()
        threading.Thread(target=session.run, args=[take], daemon=True).start()
        time.sleep(0.2)
    """
    assert noise(python(code, timeout=60)) == ""


def long_computation():
    """A session, a tensor that keeps its kernels busy, and the feed that sizes it."""
    s = rt.Scope()
    n = ops.placeholder(s, rt.int32, shape=[])
    m = ops.fill(s, [n, n], 0.0)
    for _ in range(100):
        m = m @ m
    return rt.Session(s.graph), ops.sum(s, m, [0, 1]), n


@pytest.mark.parametrize(
    "start",
    [
        "pytest.raises(rt.DeadlineExceededError, session.run, y, feeds, timeout=0.1)",
        "threading.Thread(target=session.run, args=[y, feeds], daemon=True).start()",
        "run = session.partial_run([y, quick := -n], [n]); run.run(quick, feeds)",
    ],
    ids=["timed out", "daemon thread", "partial run"],
)
def test_exit_while_a_kernel_runs(start):
    code = f"""
        import sys, threading, time
        from {__name__} import *
        session, y, n = long_computation()
        feeds = {{n: 4096}}
        {start}
        time.sleep(0.5)
        print("still buffered", end="")
        sys.exit(7)
    """
    process = python(code, status=7, timeout=120)
    assert (process.stdout, noise(process)) == ("still buffered", "")


def test_an_idle_process_runs_its_c_exit_handlers():
    code = f"""
        import ctypes, time
        from {__name__} import *
        libc = ctypes.CDLL(None)
        libc.strdup.restype = ctypes.c_void_p
        libc.__cxa_atexit(libc.puts, ctypes.c_void_p(libc.strdup(b"handled")), None)
        session, y, n = long_computation()
        session.run(y, {{n: 2}}, timeout=60)
        session.partial_run([y], [n]).run(y, {{n: 2}})
        time.sleep(0.2)
    """
    assert python(code).stdout == "handled\n"


def blocked_run():
    s = rt.Scope()
    take = ops.queue_dequeue_v2(s, ops.fifo_queue_v2(s, [rt.int32]), [rt.int32])
    return rt.Session(s.graph), take


@isolated
def test_close_cancels_blocked_runs():
    session, take = blocked_run()
    with ThreadPoolExecutor(4) as pool:
        runs = [pool.submit(session.run, take) for _ in range(4)]
        time.sleep(0.3)  # Only a run that has released the GIL lets this return.
        session.close()
        for run in runs:
            assert isinstance(
                run.exception(), rt.CancelledError | rt.FailedPreconditionError
            )


@isolated
def test_ctrl_c_is_raised_once_the_timeout_ends_a_run():
    session, take = blocked_run()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # Background jobs lack it.
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        session.run(take, timeout=2)
    assert session.run(rt.Scope(session.graph).constant(1)) == 1


@isolated
def test_eight_threads_share_a_graph_a_session_and_an_eager_scope():
    sys.setswitchinterval(1e-5)
    s, e = rt.Scope(), rt.EagerScope()
    x, session = ops.placeholder(s, rt.int32), rt.Session(s.graph)
    shared = session.prepare(ops.neg(s, x), [x])

    def work(number):
        y = x
        for step in range(50):
            y = ops.add_v2(s, y, number)
            assert x.consumers and shared(np.int32([number + step])) == -number - step
            assert int(ops.add_v2(e, number, step)) == number + step
        return session.run(y, {x: 1})

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [1 + 50 * n for n in range(8)]
    assert len(s.graph) == 2 + 8 * 50 * 2


def negate(number):
    return int(ops.neg(rt.EagerScope(), number))


def in_child(method, function, *arguments):
    with multiprocessing.get_context(method).Pool(1) as pool:
        return pool.apply_async(function, arguments).get(60)


@isolated
def test_fork_and_spawn():
    rt.Scope().constant(1)
    assert in_child("fork", negate, 1) == -1  # Loading alone is safe.
    kept = linked_objects()
    with pytest.raises(rt.FailedPreconditionError, match="spawn"):
        in_child("fork", negate, 1)
    assert in_child("spawn", negate, 1) == -1
    s, e, y = kept[:3]
    one = e.constant(1)
    calls = kept[4], one.numpy, lambda: ops.neg(e, one), lambda: ops.neg(s, y)
    for call in calls:  # From now on, they take the shortest paths.
        call()
    if not (child := os.fork()):
        try:
            for call in *calls, lambda: e.constant(1):
                with pytest.raises(rt.FailedPreconditionError):
                    call()
            del s, e, y, one, calls
            kept[3].close()
            kept.clear()
            gc.collect()
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    assert kept[4]().sum() == -20_000


@pytest.mark.slow
@pytest.mark.parametrize("name", soak.WORKLOADS)
def test_memory_stays_flat(name):
    python(f"from tests.runtime import soak; assert soak.is_flat({name!r}, 0.1)")


def test_the_soak_would_notice_a_leak():
    code = """
        from tests.runtime import soak
        kept = []
        soak.WORKLOADS["leak"] = lambda: lambda: kept.append(bytearray(32)), 200_000
        assert not soak.is_flat("leak", 0.1)
    """
    python(code)

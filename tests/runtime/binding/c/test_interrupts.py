"""An exception at any point leaves each C object with one owner, and is never lost.

Two owners crash the process. With no owner, a value leaks that is large enough to
show. See Note [Ownership under interrupts].
"""

import gc
import itertools
import random
import signal
import sys
from contextlib import suppress

import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from genop_runtime._binding.c.jobs import Job
from genop_runtime._binding.c.tf_graph import CGraph
from genop_runtime._binding.op_defs.attrs import encode_string
from tests.runtime.soak import bytes_in_use
from tests.support import noise, python

BIG = np.ones(2**18, np.float32)
SMALL = BIG[:16_000]  # The extension copies only these, and Python reuses their feeds.
TEXT = b"a" * BIG.nbytes
LEAK = BIG.nbytes // 4


def session_run(value=BIG):
    s = rt.Scope()
    x = ops.placeholder(s, rt.float32)
    fetches, session = [ops.neg(s, x), ops.exp(s, x)], rt.Session(s.graph)
    return lambda: session.run(fetches, {x: value})[0][0] == -1


def small_session_run():
    return session_run(SMALL)


def run_of_strings():
    s = rt.Scope()
    x = ops.placeholder(s, rt.string)
    y, session = ops.add(s, x, "!"), rt.Session(s.graph)
    return lambda: session.run(y, {x: TEXT}).endswith(b"a!")


def eager_ops(value=BIG):
    e = rt.EagerScope()
    return lambda: ops.neg(e, ops.split(e, 0, value, 2)[1]).numpy()[0] == -1


def small_eager_ops():
    return eager_ops(SMALL)


def failing_eager_op():
    e = rt.EagerScope()

    def work():
        try:
            ops.add_v2(e, BIG, [1.0, 2.0])
        except rt.InvalidArgumentError:
            return True

    return work


def new_eager_scope():
    return lambda: ops.identity(rt.EagerScope(), TEXT).numpy() == TEXT


def new_graph_and_session():
    def work():
        s = rt.Scope()
        y = ops.size(s, BIG)
        with rt.Session(s.graph) as session:
            return session.run(y) == BIG.size

    return work


WORKLOADS = [
    *(session_run, small_session_run, run_of_strings),
    *(eager_ops, small_eager_ops, failing_eager_op),
    *(new_eager_scope, new_graph_and_session),
]


def interrupt_at(index, work, step="line"):
    """Run `work`, raising at the runtime's `index`-th step. False if it has fewer."""
    steps, raised = itertools.count(), []

    def trace(frame, event, _):
        if "genop_runtime" not in frame.f_code.co_filename:
            return None
        frame.f_trace_opcodes = step == "opcode"
        if event == step and next(steps) == index:
            raised.append(frame.f_lineno)
            raise KeyboardInterrupt
        return trace

    sys._getframe().f_trace_opcodes = step == "opcode"  # Python 3.12 needs this first.
    sys.settrace(trace)
    try:
        work()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(None)
    assert not raised, "the interrupt was swallowed"
    return False


def at_every_line(work):
    line = 0
    while interrupt_at(line, work):
        assert work()
        line += 1
    assert line > 5


def by_signals(work):
    """Unlike a trace hook, a signal can also arrive within a line."""
    delivered, delays = [], random.Random(0)

    def interrupt(*_):
        delivered.append(True)
        raise KeyboardInterrupt

    signal.signal(signal.SIGALRM, interrupt)
    for _ in range(200):
        delivered.clear()
        with suppress(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, delays.uniform(1e-4, 2e-3))
            while not delivered:
                work()
            pytest.fail("the interrupt was swallowed")


def check(workload):
    work = workload()
    assert work() and work()
    for disturb in at_every_line, by_signals:
        before = bytes_in_use()
        disturb(work)
        assert work()
        assert (growth := bytes_in_use() - before) < LEAK, (disturb, growth)


def in_subprocess(code, **options):
    # oneDNN's allocator keeps ever larger regions, which hide leaks or mimic them.
    settings = {"TF_ENABLE_ONEDNN_OPTS": 0}
    return python(f"from {__name__} import *; {code}", env=settings, **options)


@pytest.mark.slow
@pytest.mark.parametrize("name", [workload.__name__ for workload in WORKLOADS])
def test_interrupts(name):
    assert noise(in_subprocess(f"check({name})")) == ""


def test_a_gap_before_taking_ownership_would_be_noticed(tmp_path):
    (tmp_path / "genop_runtime_late.py").write_text(
        "from genop_runtime._binding.c.api import ffi\n"
        "def own(new, free, *arguments):\n"
        "    pointer = new(*arguments)\n"
        "    return ffi.gc(pointer, free)\n"
    )
    code = (
        f"sys.path.append({str(tmp_path)!r}); import genop_runtime_late as late; "
        "from genop_runtime._binding.c import tf_tensor; "
        "tf_tensor.own = late.own; check(eager_ops)"
    )
    assert "at_every_line at" in in_subprocess(code, status=1).stderr


def test_a_failed_op_releases_its_inputs_without_the_cycle_collector():
    work = failing_eager_op()
    assert work()
    gc.collect()
    assert work() and gc.collect() == 0


def interrupt_a_node_at_every_opcode():
    value = encode_string(TEXT)

    def work():
        CGraph().add_node(b"NoOp", b"node", [], [(b"_large", value)], b"", [], [])

    work()
    before = bytes_in_use()
    last = next(n for n in itertools.count() if not interrupt_at(n, work, "opcode"))
    assert last > 50 and bytes_in_use() - before < LEAK


def test_a_node_has_an_owner_between_any_two_opcodes():
    assert noise(in_subprocess("interrupt_a_node_at_every_opcode()")) == ""


def test_an_interrupted_node_is_not_added():
    def attrs():
        raise KeyboardInterrupt
        yield

    graph = CGraph()
    with pytest.raises(KeyboardInterrupt):
        graph.add_node(b"NoOp", b"unfinished", [], attrs(), b"", [], [])
    assert graph.nodes() == []


def test_an_interrupted_job_is_never_left_unstarted():
    for line in itertools.count():
        job = Job(int)
        was_interrupted = interrupt_at(line, job.start)
        assert job.wait(60)
        if not was_interrupted:
            break
    assert line > 3

"""Memory over long runs: `make soak`. The tests run a tenth of it."""

import ctypes
import gc
import itertools
import sys

import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt

ALLOWANCE = 2**19


class _MallocInfo(ctypes.Structure):
    _fields_ = [(f"field{index}", ctypes.c_size_t) for index in range(10)]


def bytes_in_use():
    """Live memory, which unlike the resident size has no allocator slack in it."""
    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = _MallocInfo
    info = mallinfo()
    mapped, allocated = info.field4, info.field7
    return mapped + allocated + 64 * sys.getallocatedblocks()


def eager_ops():
    e = rt.EagerScope()
    return lambda: ops.add_v2(e, e.constant([1.0, 2.0]), 1).numpy()


def eager_strings_and_variables():
    e = rt.EagerScope()

    def work():
        ops.assign_variable_op(e, ops.var_handle_op(e, rt.string, []), "x" * 1000)
        with pytest.raises(rt.InvalidArgumentError):
            ops.string_to_number(e, "y" * 1000)

    return work


def eager_lists_and_attrs():
    e, counter = rt.EagerScope(), itertools.count()

    def work():
        words = ops.concat_v2(e, [e.constant(["x" * 100]), ["y"]], 0)
        [first, _] = ops.split(e, 0, words, 2)
        first.numpy(), first.shape
        ops.leaky_relu(e, np.ones((2, 2)).T, alpha=next(counter) % 50 / 10).numpy()

    return work


def failed_runs():
    s = rt.Scope()
    x, y = ops.placeholder(s, rt.string), ops.placeholder(s, rt.float32, shape=[])
    call = rt.Session(s.graph).prepare(ops.string_to_number(s, x) + y, [x, y])

    def work():
        for bad in 1.0, [1.0]:
            with pytest.raises(rt.InvalidArgumentError):
                call("z" * 1000, bad)

    return work


def runs(dtype=rt.float32, value=(1.0, 2.0)):
    s = rt.Scope()
    x = ops.placeholder(s, dtype)
    y, session = ops.identity(s, x), rt.Session(s.graph)
    return lambda: session.run(y, {x: value})


def graphs():
    def work():
        s = rt.Scope()
        y = ops.mat_mul(s, np.eye(8), np.eye(8))
        with rt.Session(rt.Graph.from_bytes(s.graph.to_bytes())) as session:
            session.run(y.name)

    return work


def failed_builds():
    s = rt.Scope()
    two, three = s.constant([1, 2]), s.constant([1, 2, 3])

    def work():
        for bad in three, "text":
            with pytest.raises(rt.InvalidArgumentError):
                ops.add_v2(s, two, bad)

    return work


WORKLOADS = {
    "eager ops": (eager_ops, 200_000),
    "eager strings, variables and failures": (eager_strings_and_variables, 10_000),
    "eager lists and attrs": (eager_lists_and_attrs, 50_000),
    "failed runs": (failed_runs, 10_000),
    "runs": (runs, 100_000),
    "feeds of a 1 MB string": (lambda: runs(rt.string, b"x" * 2**20), 1_000),
    "graphs and sessions": (graphs, 10_000),
    "failed builds": (failed_builds, 10_000),
}


def is_flat(name, fraction=1.0):
    prepare, count = WORKLOADS[name]
    work, count = prepare(), int(count * fraction)
    for _ in range(count // 10):
        work()
    before = bytes_in_use()
    for _ in range(count):
        work()
    growth = bytes_in_use() - before
    print(f"{count:>8,} {name}: {growth / 1024:+,.0f} KiB")
    return growth < ALLOWANCE


if __name__ == "__main__":
    sys.exit([is_flat(name) for name in WORKLOADS].count(False))

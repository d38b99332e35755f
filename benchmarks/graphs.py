"""Adding nodes, and running small graphs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

import genop_ops as ops
import genop_runtime as rt

from .measure import Case, Comparison, Work, per_call, repeated
from .native import floor

raw, v1 = tf.raw_ops, tf.compat.v1
VECTOR = np.arange(4, dtype=np.float32)
STRIDES = [1, 2, 2, 1]
NODES = 1000


def building(
    ours: Callable[[rt.Scope, rt.Tensor], Work],
    theirs: Callable[[Any], Work],
    shape: list[int],
    in_c: str = "",
) -> Case:
    def our_trial() -> float:
        s = rt.Scope()
        return per_call(ours(s, ops.placeholder(s, rt.float32, shape=shape)), NODES)

    def their_trial() -> float:
        with tf.Graph().as_default():
            return per_call(theirs(raw.Placeholder(dtype=tf.float32, shape=shape)), 100)

    return lambda folder: Comparison(
        our_trial, their_trial, floor(folder, in_c, NODES) if in_c else None
    )


def scaling(folder: Path) -> Comparison:
    def after(earlier: int) -> float:
        s = rt.Scope()
        x = ops.placeholder(s, rt.float32, shape=[4])
        for _ in range(earlier):
            ops.add_v2(s, x, x)
        return per_call(lambda: ops.add_v2(s, x, x), 10_000)

    return Comparison(lambda: after(90_000), lambda: after(0), rounds=3)


def running(*, prepared: bool, in_caller: bool) -> Case:
    def comparison(folder: Path) -> Comparison:
        config = v1.ConfigProto(inter_op_parallelism_threads=-1 if in_caller else 0)
        with tf.Graph().as_default():
            a = raw.Placeholder(dtype=tf.float32, shape=[4])
            b, theirs = raw.AddV2(x=a, y=a), v1.Session(config=config)
        s = rt.Scope()
        x = ops.placeholder(s, rt.float32, shape=[4])
        y = ops.add_v2(s, x, x)
        ours = rt.Session(s.graph, config=rt.Config(run_in_caller_thread=in_caller))
        works = lambda: ours.run(y, {x: VECTOR}), lambda: theirs.run(b, {a: VECTOR})
        if prepared:
            our_call, their_call = ours.prepare(y, [x]), theirs.make_callable(b, [a])
            works = lambda: our_call(VECTOR), lambda: their_call(VECTOR)
        in_c = floor(folder, "run_in_caller" if in_caller else "run_in_pool", 500)
        return Comparison(repeated(works[0], 500), repeated(works[1], 100), in_c)

    return comparison


def round_trip(make: Callable[[], Any], dtype: rt.DType) -> Case:
    def comparison(folder: Path) -> Comparison:
        value, s = make(), rt.Scope()
        x = ops.placeholder(s, dtype, shape=value.shape)
        y, ours = ops.identity(s, x), rt.Session(s.graph)
        with tf.Graph().as_default():
            a = raw.Placeholder(dtype=tf.as_dtype(dtype.name), shape=value.shape)
            b, theirs = raw.Identity(input=a), v1.Session()
        return Comparison(
            repeated(lambda: ours.run(y, {x: value}), 1),
            repeated(lambda: theirs.run(b, {a: value}), 1),
            rounds=21,
        )

    return comparison


def short_loop(folder: Path) -> Comparison:
    """A run that could be endless, and so must be interruptible."""
    s = rt.Scope()
    n, ours = ops.placeholder(s, rt.int32, shape=[]), rt.Session(s.graph)
    [y] = rt.while_loop(s, lambda s, i: i < n, lambda s, i: [i + 1], [0])
    with tf.Graph().as_default():
        limit, theirs = raw.Placeholder(dtype=tf.int32, shape=[]), v1.Session()
        [z] = tf.while_loop(lambda i: i < limit, lambda i: [i + 1], [0])
    return Comparison(
        repeated(lambda: ours.run(y, {n: 3}), 200),
        repeated(lambda: theirs.run(z, {limit: 3}), 200),
    )


CASES: dict[str, Case] = {
    "add a node: AddV2": building(
        lambda s, x: lambda: ops.add_v2(s, x, x),
        lambda x: lambda: raw.AddV2(x=x, y=x),
        [4],
        "add_nodes",
    ),
    "add a node: Conv2D with attrs": building(
        lambda s, x: lambda: ops.conv2d(s, x, x, STRIDES, "SAME"),
        lambda x: lambda: raw.Conv2D(
            input=x, filter=x, strides=STRIDES, padding="SAME"
        ),
        [4, 4, 4, 4],
    ),
    "add a node: with a host scalar": building(
        lambda s, x: lambda: ops.add_v2(s, x, 1.5),
        lambda x: lambda: raw.AddV2(x=x, y=1.5),
        [4],
    ),
    "the last 10,000 of 100,000 nodes, against the first": scaling,
    "`Session.run`": running(prepared=False, in_caller=False),
    "prepared run": running(prepared=True, in_caller=False),
    "`Session.run`, caller's thread": running(prepared=False, in_caller=True),
    "prepared run, caller's thread": running(prepared=True, in_caller=True),
    "`Session.run` of a three-step loop": short_loop,
    "64 MB in and out": round_trip(lambda: np.ones(2**24, np.float32), rt.float32),
    "100,000 strings in and out": round_trip(
        lambda: np.array([b"word %d" % i * (i % 5) for i in range(100_000)], object),
        rt.string,
    ),
}

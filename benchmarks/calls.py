"""The cost of one call. Both sides share this process, and so the same library."""

import statistics
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

import genop_ops as ops
import genop_runtime as rt

from .measure import Row, Trial, Work, medians, per_call, repeated, run

ROUNDS = 15
VECTOR = np.arange(4, dtype=np.float32)
# What a genop Session uses by default.
CONFIG = tf.compat.v1.ConfigProto(graph_options={"place_pruned_graph": True})


def export_models(folder: Path) -> None:
    small = tf.Module()
    small.weight = tf.Variable(0.5)
    serve = tf.function(lambda x: {"y": x * small.weight + 2})
    signature = serve.get_concrete_function(tf.TensorSpec([None], name="x"))
    tf.saved_model.save(small, str(folder / "small"), signatures=signature)
    layers = tf.keras.layers
    network = tf.keras.Sequential(
        [
            layers.Input((64, 64, 3), name="x"),
            *(layers.Conv2D(n, 3, strides=2, activation="relu") for n in (32, 64, 128)),
            layers.GlobalAveragePooling2D(),
            layers.Dense(10),
        ]
    )
    network.export(str(folder / "conv"), verbose=False)


def c_floor(folder: Path) -> dict[str, float]:
    wheel, program = Path(tf.__file__).parent, folder / "floor"
    source = Path(__file__).with_name("floor.c")
    libraries = "-l:libtensorflow_cc.so.2", "-l:libtensorflow_framework.so.2"
    paths = f"-I{wheel}/include", f"-L{wheel}", f"-Wl,-rpath,{wheel}"
    run("cc", "-O2", source, "-o", program, *paths, *libraries)
    runs = [dict(map(str.split, run(program).splitlines())) for _ in range(3)]
    return {work: statistics.median(float(r[work]) for r in runs) for work in runs[0]}


def rows(folder: Path) -> Iterator[Row]:
    floor = c_floor(folder)
    yield from _building(floor)
    yield from _running(floor)
    yield from _models(folder)
    yield from _bulk()
    yield _scaling()


def _compare(
    work: str,
    ours: Work,
    theirs: Work,
    target: float,
    calls: int,
    floor: float | None = None,
) -> Row:
    times = medians(repeated(ours, calls), repeated(theirs, calls), rounds=ROUNDS)
    return Row(work, times[0], times[1], target, floor=floor)


def _building(floor: dict[str, float]) -> Iterator[Row]:
    def ours(add: Callable[[rt.Scope, rt.Tensor], object], shape: list[int]) -> Trial:
        def trial() -> float:
            s = rt.Scope()
            x = ops.placeholder(s, rt.float32, shape=shape)
            return per_call(lambda: add(s, x), 1000)

        return trial

    def theirs(add: Callable[[Any], object], shape: list[int]) -> Trial:
        def trial() -> float:
            with tf.Graph().as_default():
                x = tf.raw_ops.Placeholder(dtype=tf.float32, shape=shape)
                return per_call(lambda: add(x), 1000)

        return trial

    raw = tf.raw_ops
    a, b = medians(
        ours(lambda s, x: ops.add_v2(s, x, x), [4]),
        theirs(lambda x: raw.AddV2(x=x, y=x), [4]),
        rounds=ROUNDS,
    )
    yield Row("add a node: AddV2", a, b, 15, floor=floor["build"])
    a, b = medians(
        ours(lambda s, x: ops.conv2d(s, x, x, [1, 2, 2, 1], "SAME"), [4] * 4),
        theirs(
            lambda x: raw.Conv2D(
                input=x, filter=x, strides=[1, 2, 2, 1], padding="SAME"
            ),
            [4] * 4,
        ),
        rounds=ROUNDS,
    )
    yield Row("add a node: Conv2D with attrs", a, b, 10)
    a, b = medians(
        ours(lambda s, x: ops.add_v2(s, x, 1.5), [4]),
        theirs(lambda x: raw.AddV2(x=x, y=1.5), [4]),
        rounds=ROUNDS,
    )
    yield Row("add a node: with a host scalar", a, b, 10)


def _tensorflow_run(op: Callable[[Any], Any], value: Any) -> Work:
    with tf.Graph().as_default():
        x = tf.raw_ops.Placeholder(dtype=tf.as_dtype(value.dtype), shape=value.shape)
        y, session = op(x), tf.compat.v1.Session(config=CONFIG)
    return lambda: session.run(y, {x: value})


def _running(floor: dict[str, float]) -> Iterator[Row]:
    s = rt.Scope()
    x = ops.placeholder(s, rt.float32, shape=[4])
    y = ops.add_v2(s, x, x)
    pooled = rt.Session(s.graph)
    inline = rt.Session(s.graph, config=rt.Config(run_in_caller_thread=True))
    prepared, prepared_inline = pooled.prepare(y, [x]), inline.prepare(y, [x])
    theirs = _tensorflow_run(lambda x: tf.raw_ops.AddV2(x=x, y=x), VECTOR)
    cases: list[tuple[str, Work, int, str]] = [
        ("Session.run", lambda: pooled.run(y, {x: VECTOR}), 4, "run"),
        ("prepared run", lambda: prepared(VECTOR), 5, "run"),
        (
            "Session.run, caller's thread",
            lambda: inline.run(y, {x: VECTOR}),
            12,
            "caller",
        ),
        (
            "prepared run, caller's thread",
            lambda: prepared_inline(VECTOR),
            12,
            "caller",
        ),
    ]
    for work, ours, target, kind in cases:
        yield _compare(work, ours, theirs, target, 1000, floor[kind])
    e = rt.EagerScope()
    a, b = e.constant(VECTOR), tf.constant(VECTOR)
    yield _compare(
        "eager AddV2",
        lambda: ops.add_v2(e, a, a),
        lambda: tf.raw_ops.AddV2(x=b, y=b),
        1,
        10_000,
        floor["eager"],
    )


def _models(folder: Path) -> Iterator[Row]:
    def compare(work: str, name: str, value: Any, target: float, calls: int) -> Row:
        ours = rt.load_saved_model(folder / name).signatures["serving_default"]
        model = tf.saved_model.load(str(folder / name))
        # TensorFlow is handed a ready tensor; both sides end with arrays.
        tensor, theirs = tf.constant(value), model.signatures["serving_default"]
        return _compare(
            work,
            lambda: ours(x=value),
            lambda: {key: t.numpy() for key, t in theirs(x=tensor).items()},
            target,
            calls,
        )

    yield compare("small SavedModel call", "small", VECTOR, 3, 500)
    images = np.random.default_rng(0).random((32, 64, 64, 3), np.float32)
    yield compare("convolutional Keras export", "conv", images, 1 / 1.1, 10)


def _bulk() -> Iterator[Row]:
    def compare(work: str, value: Any, dtype: rt.DType, target: float) -> Row:
        s = rt.Scope()
        x = ops.placeholder(s, dtype, shape=value.shape)
        y, session = ops.identity(s, x), rt.Session(s.graph)
        theirs = _tensorflow_run(lambda x: tf.raw_ops.Identity(input=x), value)
        return _compare(work, lambda: session.run(y, {x: value}), theirs, target, 2)

    yield compare(
        "64 MB feed and fetch", np.ones(2**24, np.float32), rt.float32, 1 / 1.1
    )
    words = np.array([b"word %d" % i * (i % 5) for i in range(100_000)], dtype=object)
    yield compare("100,000 strings", words, rt.string, 1 / 2)


def _scaling() -> Row:
    def tenths() -> list[float]:
        s = rt.Scope()
        x = ops.placeholder(s, rt.float32, shape=[4])
        return [per_call(lambda: ops.add_v2(s, x, x), 10_000) for _ in range(10)]

    first, *_, last = map(statistics.median, zip(*(tenths() for _ in range(7))))
    return Row("the last 10,000 of 100,000 nodes, against the first", last, first, 0.8)

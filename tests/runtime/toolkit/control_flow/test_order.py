"""Seeded random programs give the same in a graph, eagerly and in plain Python."""

import itertools
import json
import random

import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from genop_runtime._binding.values.wire import integer, nested
from tests.support import FIXTURES, evaluate, python


def tensorflow_config(rewriter=b"", *, inline=False):
    """A ConfigProto under which Grappler runs its TFG pass, as it does by default."""
    rewriter += integer(32, False)  # disable_tfg_optimizer
    optimizer = integer(4, inline)  # do_function_inlining
    return nested(10, nested(10, rewriter) + nested(3, optimizer))


ANY_SIZE = integer(17, -1)  # min_graph_nodes
NO_FUNCTION_OPTIMIZER = ANY_SIZE + integer(10, 2)
GRAPPLER_CONFIGS = [
    tensorflow_config(),
    tensorflow_config(NO_FUNCTION_OPTIMIZER),
    tensorflow_config(NO_FUNCTION_OPTIMIZER, inline=True),
]
MODULUS = 1009
CONFIGS = [
    None,
    rt.Config(place_pruned_graph=False),
    rt.Config(inter_op_threads=4),
    rt.Config(run_in_caller_thread=True),
    *GRAPPLER_CONFIGS,
]


def program(choose, depth):
    """Statements, whose numbers pick among the variables and the values in scope."""
    kinds = ["read", "read", "assign", "add", "mix", "slow"]
    kinds += ["cond", "loop", "call"] * bool(depth)
    statements = []
    for kind in choose.choices(kinds, k=choose.randint(1, 5)):
        blocks = {"cond": 2, "loop": 2, "call": 1}.get(kind, 0)
        bodies = [program(choose, depth - 1) for _ in range(blocks)]
        statements.append((kind, *(choose.randrange(99) for _ in range(3)), bodies))
    return statements


def program_with_unused_inputs(choose, depth):
    """Statements whose bodies often compute with the last value, and drop that."""
    kinds = ["read", "add", "add"] + ["cond", "cond", "cond", "loop", "call"] * depth
    statements = [("mix", -1, 0, 0, [])] * choose.randrange(2)
    for kind in choose.choices(kinds, k=choose.randint(depth + 1, 2 + depth)):
        blocks = range({"cond": 2, "loop": 2, "call": 1}.get(kind, 0))
        bodies = [program_with_unused_inputs(choose, depth - 1) for _ in blocks]
        operand, number = choose.choice([-1, 0, 0, 0]), choose.choice([1, 3, 3])
        statements.append((kind, operand, 0, number, bodies))
    return statements


def execute(machine, s, statements, values):
    values = list(values)
    for kind, a, b, c, bodies in statements:
        x, y = values[a % len(values)], values[b % len(values)]
        blocks = [
            lambda s, *more, body=body, outer=tuple(values): execute(
                machine, s, body, [*outer, *more]
            )
            for body in bodies
        ]
        result = getattr(machine, kind)(s, c % 3, x, y, *blocks)
        if result is not None and c % 5:  # Some results go unused.
            values.append(result)
    return values[-1]


class Plain:
    def __init__(self):
        self.state = [1, 2, 3]

    def read(self, s, n, x, y):
        return self.state[n] % MODULUS

    def assign(self, s, n, x, y):
        self.state[n] = x

    def add(self, s, n, x, y):
        self.state[n] += y

    def mix(self, s, n, x, y):
        return (x * 7 + y + n) % MODULUS

    def slow(self, s, n, x, y):
        return x

    def cond(self, s, n, x, y, first, second):
        return (first if (x + y) % 2 > 0 else second)(s)

    def loop(self, s, n, x, y, test, body):
        for _ in range(n):
            test(s, x)
            x = body(s, x)
        test(s, x)
        return x

    def call(self, s, n, x, y, body):
        return body(s, x)


class Genop(Plain):
    def __init__(self, scope):
        self.state = [rt.Variable(scope, n) for n in (1, 2, 3)]

    def read(self, s, n, x, y):
        return self.state[n].read(s) % MODULUS

    def assign(self, s, n, x, y):
        self.state[n].assign(s, x)

    def add(self, s, n, x, y):
        self.state[n].assign_add(s, y)

    def slow(self, s, n, x, y):
        return (ops.fill(s, [60, 60], x) @ np.eye(60))[0, 0]

    def cond(self, s, n, x, y, first, second):
        return rt.cond(s, (x + y) % 2 > 0, first, second)

    def loop(self, s, n, x, y, test, body):
        def more(s, i, x):
            test(s, x)
            return i < n

        return rt.while_loop(s, more, lambda s, i, x: (i + 1, body(s, x)), [0, x])[1]

    def call(self, s, n, x, y, body):
        op = ops.partitioned_call if n else ops.stateful_partitioned_call
        return op(s, [x], [rt.int32], rt.function(body, [rt.int32]))[0]


def seeds(quick, count):
    sweep = (pytest.param(n, marks=pytest.mark.sweep) for n in range(quick, count))
    return pytest.mark.parametrize("seed", [*range(quick), *sweep])


@seeds(8, 60)
def test_random_programs(seed):
    check(program(random.Random(seed), 3))


@seeds(8, 40)
def test_random_programs_with_unused_inputs(seed):
    check(program_with_unused_inputs(random.Random(seed), 1))


def traced(machine, scope, statements, values):
    main = rt.function(lambda s: execute(machine, s, statements, values), [])
    return ops.stateful_partitioned_call(scope, [], [rt.int32], main)[0]


def check(statements):
    s, plain = rt.Scope(), Plain()
    expected = [execute(plain, None, statements, [5]), *plain.state]
    for run in traced, execute:
        e = rt.EagerScope(config=tensorflow_config())
        result = run(eager := Genop(e), e, statements, [e.constant(5)])
        assert [int(result), *(int(w.read(e)) for w in eager.state)] == expected
    built, x = Genop(s), ops.placeholder(s, rt.int32, shape=[])
    y = traced(built, s, statements, [x])
    reads = [w.read(s) for w in built.state]
    for config in CONFIGS:
        with rt.Session(s.graph, config=config) as session:
            for _ in range(2):
                session.initialize()
                assert [session.run(y, {x: 5}), *session.run(reads)] == expected


def in_call(s, x, body, *args):
    function = rt.function(body, [rt.int32] * len(args))
    return ops.partitioned_call(s, args, [rt.int32], function)[0]


def in_cond(s, x, body, *args):
    return rt.cond(s, x > 1, lambda s: body(s, *args), lambda s: x)


def in_case(s, x, body, *args):
    function = rt.function(body, [rt.int32] * len(args))
    return ops.case(s, x - 5, args, [rt.int32], [function] * 2)[0]


def in_loop(s, x, body, *args):
    def step(s, i, _):
        return i + 1, body(s, *args)

    return rt.while_loop(s, lambda s, i, _: i < 1, step, (0, 0))[1]


def write_then_read(s, a, x, writer, between, reader):
    """Gives 6 at x = 5. A path of unused inputs leads from the write to the read."""

    def write(s):
        a.assign_add(s, (ops.fill(s, [99, 99], x) @ np.eye(99))[0, 0])
        return x

    written = unused = writer(s, x, write)
    if between:
        unused = between(s, x, lambda s, y: (y * 2, x + 1)[1], written)
    after = s.with_control_dependencies(written, x + 3)
    return reader(after, x, lambda s, y: (y * 2, a.read(s))[1], unused)


KINDS = [in_call, in_cond, in_case, in_loop]


@pytest.mark.parametrize("reader", KINDS)
@pytest.mark.parametrize(
    "outer",
    [None, in_call, *(pytest.param(k, marks=pytest.mark.sweep) for k in KINDS[1:])],
)
def test_order_is_kept_when_an_input_is_unused(outer, reader):
    for between, config in itertools.product([None, *KINDS[:2]], GRAPPLER_CONFIGS):
        s = rt.Scope()
        a, x = rt.Variable(s, 1), ops.placeholder(s, rt.int32, shape=[])
        parts = a, x, in_cond, between, reader

        def main(s, parts=parts):
            return write_then_read(s, *parts)

        y = outer(s, x, main) if outer else main(s)
        with rt.Session(s.graph, config=config) as session:
            session.initialize()
            assert session.run(y, {x: 5}) == 6


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("config", CONFIGS)
def test_waiting_for_a_stateless_call_waits_for_its_inputs(s, kind, config):
    a, x = rt.Variable(s, 1), ops.placeholder(s, rt.int32, shape=[])
    written = ops.identity(s.with_control_dependencies(a.assign_add(s, x)), x)
    passed_on = kind(s, x, lambda s, y: y + 1, written)
    with rt.Session(s.graph, config=config) as session:
        session.initialize()
        assert session.run(a.read(s.with_control_dependencies(passed_on)), {x: 5}) == 6


@pytest.mark.parametrize("config", [None, b"", rt.Config(place_pruned_graph=False)])
def test_a_graph_that_the_release_saved_keeps_its_order(config):
    graph = rt.Graph.from_bytes((FIXTURES / "released/unused_input.binpb").read_bytes())
    with rt.Session(graph, config=config) as session:
        session.initialize()
        assert session.run("y", {"x": 5}) == 6


IN_TENSORFLOW = """
import json, sys, tensorflow as tf
keys = sys.argv[2:]
loaded = tf.saved_model.load(sys.argv[1]).signatures
print(json.dumps([int(loaded[key](x=tf.constant(5))["y"]) for key in keys]))
with tf.compat.v1.Session(graph=tf.Graph()) as session:
    saved = tf.compat.v1.saved_model.load(session, ["serve"], sys.argv[1]).signature_def
    names = [(saved[k].inputs["x"].name, saved[k].outputs["y"].name) for k in keys]
    print(json.dumps([int(session.run(y, {x: 5})) for x, y in names]))
"""


@pytest.mark.wheel
@pytest.mark.sweep
def test_a_saved_graph_keeps_its_order_in_tensorflow(s, tmp_path):
    x, results, expected = ops.placeholder(s, rt.int32, shape=[]), [], []
    for kinds in itertools.product([in_cond], [None, *KINDS[:2]], KINDS):
        parts = rt.Variable(s, 1), x, *kinds
        results.append(in_call(s, x, lambda s, p=parts: write_then_read(s, *p)))
        expected.append(6)
    for seed in range(12):
        statements = program_with_unused_inputs(random.Random(seed), 1)
        results.append(traced(Genop(s), s, statements, [x]))
        expected.append(execute(Plain(), None, statements, [5]))
    signatures = {f"f{i}": ({"x": x}, {"y": y}) for i, y in enumerate(results)}
    with rt.Session(s.graph) as session:
        session.initialize()
        rt.save_model(tmp_path / "model", session, signatures)
    output = python(IN_TENSORFLOW, tmp_path / "model", *signatures).stdout
    assert list(map(json.loads, output.splitlines())) == [expected] * 2


def test_each_iteration_reads_its_own_write(s):
    w = rt.Variable(s, 0.0)

    def body(s, i, total):
        w.assign_add(s, 1)
        slow = ops.fill(s, [99, 99], total)
        return i + 1, total + w.read(s.with_control_dependencies(slow @ slow))

    _, total = rt.while_loop(s, lambda s, i, _: i < 20, body, [0, 0.0])
    session = rt.Session(s.graph)
    session.initialize()
    assert session.run(total) == 210


@pytest.mark.parametrize("config", [None, rt.Config(place_pruned_graph=False)])
def test_files_are_read_in_the_order_written(s, tmp_path, config):
    def body(s, i, seen):
        for text in "ab":
            ops.write_file(s, str(tmp_path / "same"), text)
            ops.write_file(s, str(tmp_path / f"new_{text}"), "")
            found = ops.size(s, ops.matching_files(s, str(tmp_path / "new_*")))
            seen += ops.read_file(s, str(tmp_path / "same")) + ops.as_string(s, found)
        return i + 1, seen

    (tmp_path / "same").write_text("stale")
    _, seen = rt.while_loop(s, lambda s, i, _: i < 2, body, (0, ""))
    assert rt.Session(s.graph, config=config).run(seen) == b"a1b2a2b2"


def test_a_file_that_is_written_later_is_read_by_each_call(scope, tmp_path):
    def append(s):
        text = ops.read_file(s, str(tmp_path / "log"))
        ops.write_file(s, str(tmp_path / "log"), text + "x")
        return text

    (tmp_path / "log").write_text("a")
    f = rt.function(append, [])
    calls = (ops.stateful_partitioned_call(scope, [], [rt.string], f) for _ in "123")
    assert [evaluate(scope, text) for [text] in calls] == [b"a", b"ax", b"axx"]


def test_a_dataset_that_reads_files_can_be_serialized(e):
    def read_twice(s, name):
        return ops.read_file(s, name) + ops.read_file(s, name + ".mask")

    names = ops.tensor_slice_dataset(e, [["image"]], [[]])
    read = rt.function(read_twice, [rt.string])
    files = ops.map_dataset(e, names, [], read, [rt.string], [[]])
    assert b"ReadFile" in ops.dataset_to_graph(e, files).numpy()


def called_with(s, read, name):
    f = rt.function(read, [rt.string])
    return ops.partitioned_call(s, [name], [rt.string], f)[0]


def mapped(s, read, name):
    items = [rt.string], [[]]
    names = ops.tensor_dataset(s, [name], [[]])
    files = ops.map_dataset(s, names, [], rt.function(read, [rt.string]), *items)
    return ops.dataset_to_single_element(s, files, *items)[0]


def by_map_defun(s, read, name):
    f = rt.function(read, [rt.string])
    return ops.map_defun(s, [[name]], [], [rt.string], [[]], f)[0][0]


def test_map_defun_draws_anew_in_each_run(s):
    draw = rt.function(lambda s, _: ops.random_uniform(s, [1], rt.float64), [rt.int32])
    ys = [ops.map_defun(s, [[1]], [], [rt.float64], [[1]], draw)[0] for _ in "ab"]
    session = rt.Session(s.graph)
    assert len({y.item() for _ in range(3) for y in session.run(ys)}) == 6


@pytest.mark.parametrize("config", [None, rt.Config(place_pruned_graph=False)])
@pytest.mark.parametrize(
    "via", [lambda s, f, x: f(s, x), called_with, mapped, by_map_defun]
)
@pytest.mark.parametrize("is_passed", [False, True])
def test_each_run_reads_a_file_anew(s, e, tmp_path, via, is_passed, config):
    def read(s, name):
        name = name if is_passed else str(tmp_path / "f")
        found = ops.size(s, ops.matching_files(s, ops.add(s, name, "*")))
        return ops.read_file(s, name) + ops.as_string(s, found)

    y, session = via(s, read, str(tmp_path / "f")), rt.Session(s.graph, config=config)
    for count, text in enumerate("abc", 1):
        for name in "f" * count, "f":
            (tmp_path / name).write_text(text)
        eager = via(e, read, str(tmp_path / "f")).numpy()
        assert session.run(y) == eager == f"{text}{count}".encode()

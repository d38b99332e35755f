"""Seeded random programs give the same in a graph, eagerly and in plain Python."""

import random

import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt

MODULUS = 1009
CONFIGS = [
    None,
    rt.Config(place_pruned_graph=False),
    rt.Config(inter_op_threads=4),
    rt.Config(run_in_caller_thread=True),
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


@pytest.mark.parametrize(
    "seed",
    [n if n < 15 else pytest.param(n, marks=pytest.mark.sweep) for n in range(60)],
)
def test_random_programs(seed):
    check(program(random.Random(seed), 3))


def check(statements):
    s, e, plain = rt.Scope(), rt.EagerScope(), Plain()
    expected = [execute(plain, None, statements, [5]), *plain.state]

    def traced(machine, scope, x):
        main = rt.function(lambda s: execute(machine, s, statements, [x]), [])
        return ops.stateful_partitioned_call(scope, [], [rt.int32], main)[0]

    for run in traced, lambda machine, s, x: execute(machine, s, statements, [x]):
        result = run(eager := Genop(e), e, e.constant(5))
        assert [int(result), *(int(w.read(e)) for w in eager.state)] == expected
    built, x = Genop(s), ops.placeholder(s, rt.int32, shape=[])
    y = traced(built, s, x)
    reads = [w.read(s) for w in built.state]
    for config in CONFIGS:
        with rt.Session(s.graph, config=config) as session:
            for _ in range(2):
                session.initialize()
                assert [session.run(y, {x: 5}), *session.run(reads)] == expected


def test_order_is_kept_when_an_input_is_unused():
    read = "read", 0, 0, 1, []
    statements = [
        ("cond", 0, 0, 1, [[], [("add", 0, 0, 0, [])]]),
        ("cond", 0, 0, 1, [[read], [("slow", 1, 0, 0, []), read]]),
    ]
    check(statements)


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


def test_a_dataset_that_reads_files_can_be_serialized(e):
    def read_twice(s, name):
        return ops.read_file(s, name) + ops.read_file(s, name + ".mask")

    names = ops.tensor_slice_dataset(e, [["image"]], [[]])
    read = rt.function(read_twice, [rt.string])
    files = ops.map_dataset(e, names, [], read, [rt.string], [[]])
    assert b"ReadFile" in ops.dataset_to_graph(e, files).numpy()

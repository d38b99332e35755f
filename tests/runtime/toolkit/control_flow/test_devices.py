"""Programs on two devices: the first CPU, and a second one or that of `--device`."""

import json
import random
from functools import partial

import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from genop_runtime._binding.values.wire import integer, nested
from genop_runtime._toolkit.control_flow.lowering import may_have_gpu
from tests.device import TWO_CPUS
from tests.runtime.toolkit.control_flow import test_order as order
from tests.support import python

HOST, FLOAT = "/device:CPU:0", [rt.float32]
SOFT = TWO_CPUS + integer(7, True)  # allow_soft_placement
CONFIGS = {
    "whole": SOFT,
    "pruned": SOFT + nested(10, integer(6, True)),  # place_pruned_graph
    "tfg": SOFT + order.tensorflow_config(order.ANY_SIZE),
}
each_config = pytest.mark.parametrize("config", CONFIGS.values(), ids=CONFIGS)


@pytest.fixture
def other(request):
    return request.config.getoption("device") or "CPU:1"


@pytest.fixture
def e():
    return rt.EagerScope(config=TWO_CPUS)


def repeat(s, step, start=0.0, times=3):
    def body(s, i, y):
        return i + 1, step(s, y)

    return rt.while_loop(s, lambda s, i, _: i < times, body, (0, start))[1]


def product(s, a, b):
    return a.read(s) * b.read(s)


def loop(s, a, b):
    return repeat(s, lambda s, y: y + product(s, a, b))


def recurrence(s, a, b):
    return repeat(s, lambda s, y: y * b.read(s) + a.read(s), 1.0)


def branch(s, a, b):
    return rt.cond(s, a.read(s) > 0, lambda s: product(s, a, b), b.read)


def nested_loops(s, a, b):
    return repeat(s, lambda s, y: repeat(s, lambda s, z: z + branch(s, a, b), y, 2))


def strings(s, a, b):
    def step(s, y):
        cpu = s.with_device("/cpu:0")
        return y + b.read(s) * ops.string_to_number(cpu, ops.as_string(cpu, 2.0))

    return repeat(s, step) + a.read(s)


def call(s, a, b):
    return ops.partitioned_call(s, [], FLOAT, rt.function(lambda s: loop(s, a, b), []))[
        0
    ]


def handles_as_arguments(s, a, b):
    def multiply(s, *handles):
        read = partial(ops.read_variable_op, dtype=rt.float32)
        return repeat(s, lambda s, y: y + read(s, handles[0]) * read(s, handles[1]))

    function = rt.function(multiply, [rt.resource] * 2)
    return ops.stateful_partitioned_call(s, [a.handle, b.handle], FLOAT, function)[0]


def while_op(s, a, b):
    types = [rt.int32, rt.float32]
    nonzero = rt.function(lambda s, i, y: i, types)
    step = rt.function(lambda s, i, y: (i - 1, y + product(s, a, b)), types)
    return ops.while_(s, [3, 0.0], nonzero, step, name="countdown")[1]


def if_op(s, a, b):
    branches = rt.function(lambda s: product(s, a, b), []), rt.function(a.read, [])
    return ops.if_(s, [False, False], [], FLOAT, *branches)[0]  # It is not empty.


def case_op(s, a, b):
    branches = [rt.function(a.read, []), rt.function(lambda s: loop(s, a, b), [])]
    return ops.case(s, -1, [], FLOAT, branches)[0]  # The last is the default.


# The value at a = 2 and b = 3, and its gradients.
PROGRAMS = {
    loop: [18, 9, 6],
    recurrence: [53, 13, 41],
    branch: [6, 3, 2],
    nested_loops: [36, 18, 12],
    strings: [20, 1, 6],
    call: [18, 9, 6],
    handles_as_arguments: [18, 9, 6],
    while_op: [18, 9, 6],
    if_op: [6, 3, 2],
    case_op: [18, 9, 6],
}


def variables(s, devices):
    return [rt.Variable(s.with_device(d), x) for d, x in zip(devices, (2.0, 3.0))]


def differentiate_in_graph(program, devices, new_session):
    """`devices` are those of the two variables and of the program."""
    weights = variables(s := rt.Scope(), devices)
    y = program(s := s.with_device(devices[2]), *weights)
    with new_session(s.graph) as session:
        session.initialize()
        return session.run([y, *rt.gradients(s, y, weights)], timeout=60)


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("config", ["whole", "pruned"])
def test_a_graph_and_its_gradients_span_devices(program, config, other):
    devices = HOST, other, other if config == "pruned" else ""
    new_session = partial(rt.Session, config=CONFIGS[config])
    assert differentiate_in_graph(program, devices, new_session) == PROGRAMS[program]


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("is_placed", [False, True])
def test_eager_ops_and_their_gradients_span_devices(e, program, is_placed, other):
    weights = variables(e, [HOST, other])
    s = e.with_device(other if is_placed else "")
    y, grads = rt.value_and_gradients(s, lambda s, *_: program(s, *weights), weights)
    assert [float(x) for x in (y, *grads)] == PROGRAMS[program]


class Spread(order.Genop):
    """Puts the variables, and some of the ops, on each of three devices."""

    def __init__(self, scope, devices):
        scopes = map(scope.with_device, devices)
        self.state = [rt.Variable(s, n, name="n") for n, s in enumerate(scopes, 1)]
        self.devices = devices

    def mix(self, s, n, x, y):
        return super().mix(s, n, ops.identity(s.with_device(self.devices[n]), x), y)

    def loop(self, s, n, *rest):
        return super().loop(s.with_device(self.devices[n]), n, *rest)

    def call(self, s, n, *rest):
        return super().call(s.with_device(self.devices[n]), n, *rest)


def check_order(seed, devices, new_session=None):
    choose, plain = random.Random(seed), order.Plain()
    statements = order.program(choose, 2) + order.program_with_unused_inputs(choose, 1)
    expected = [order.execute(plain, None, statements, [5]), *plain.state]
    if not new_session:
        spread = Spread(e := rt.EagerScope(config=TWO_CPUS), devices)
        y = order.traced(spread, e, statements, [e.constant(5)])
        assert [int(y), *(int(w.read(e)) for w in spread.state)] == expected
        return
    spread, x = Spread(s := rt.Scope(), devices), ops.placeholder(s, rt.int32, shape=[])
    y = order.traced(spread, s, statements, [x])
    reads = [w.read(s) for w in spread.state]
    with new_session(s.graph) as session:
        session.initialize()
        assert [session.run(y, {x: 5}, timeout=60), *session.run(reads)] == expected


@order.seeds(4, 30)
def test_random_programs_keep_their_order(seed, other):
    check_order(seed, devices := [HOST, other, ""])
    for config in CONFIGS.values():
        check_order(seed, devices, partial(rt.Session, config=config))


@each_config
def test_iterations_keep_their_order(s, config, other):
    a, b = variables(s, [HOST, other])

    def step(s, total):
        slow = ops.fill(s, [99, 99], total)
        a.assign_add(s.with_control_dependencies(slow @ slow), 1)
        b.assign(s, a.read(s))
        return total + b.read(s)

    total = repeat(s, step, times=20)
    with rt.Session(s.graph, config=config) as session:
        session.initialize()
        assert session.run(total) == sum(range(3, 23))
        assert dict(session.variables) == {a.name: 22, b.name: 22}


@each_config
def test_strings_and_tables_are_placed_softly(s, config, other):
    b = rt.Variable(s := s.with_device(other), 3)
    table = ops.mutable_hash_table_v2(s.with_device(HOST), rt.string, rt.int32)

    def count(s, *_):
        key = ops.as_string(s, b.read(s))
        seen = ops.lookup_table_find_v2(s, table, key, 0) + 1
        ops.lookup_table_insert_v2(s, table, key, seen)
        return seen

    counted = repeat(s, count, 0)
    after = s.with_control_dependencies(counted)
    [again] = ops.partitioned_call(after, [], [rt.int32], rt.function(count, []))
    with rt.Session(s.graph, config=config) as session:
        session.initialize()
        assert session.run([counted, again]) == [3, 4]


def test_a_call_and_its_caller_share_a_variable(s, other):
    b, x = rt.Variable(s := s.with_device(other), 3), ops.placeholder(s, rt.int32)

    def add(s):
        b.assign_add(s, x)
        return x

    def main(s):
        order.in_call(s, x, lambda s: order.in_call(s, x, add))
        return b.read(s)

    y = order.in_call(s, x, main)
    with rt.Session(s.graph, config=CONFIGS["pruned"]) as session:
        session.initialize()
        assert session.run(y, {x: 5}) == 8


def test_a_placed_call_takes_int32(s, e, other):
    square = rt.function(ops.square, [rt.int32])
    [y] = ops.partitioned_call(e.with_device(other), [3], [rt.int32], square)
    assert int(y) == 9 and (y + 1).device.endswith(other)
    x = ops.placeholder(s.with_device(""), rt.int32, shape=[], name="x")
    ops.partitioned_call(s.with_device(""), [x], [rt.int32], square, name="y")
    (editor := s.graph.edit())["y"].device = other
    assert rt.Session(editor.build(), config=CONFIGS["pruned"]).run("y", {"x": 3}) == 9


def test_a_loop_that_spans_devices_is_one_node_and_can_time_out(s, other):
    a, b = variables(s, [HOST, other])
    [y] = rt.while_loop(s, lambda s, y: y < b.read(s), lambda s, y: a.read(s), [0.0])
    assert (y.name, y.op.type) == ("while:0", "While")
    with rt.Session(rt.Graph.from_bytes(s.graph.to_bytes()), config=SOFT) as session:
        session.initialize()
        with pytest.raises(rt.DeadlineExceededError):
            session.run(y.name, timeout=0.2)


@pytest.mark.parametrize("program", [loop, branch, call])
def test_feeding_a_result_is_right_or_refused(s, program, other):
    y = program(s, *variables(s, [HOST, other]))
    copy = ops.identity(s, y)
    doubled = copy * 2
    with rt.Session(s.graph, config=rt.Config(soft_placement=True)) as session:
        assert session.run(doubled, {y: 4}) == 8
    with rt.Session(s.graph, config=SOFT) as session:
        assert session.run(doubled, {copy: 4}) == 8
        with pytest.raises(rt.UnimplementedError, match=f"cannot feed '{y.name}'"):
            session.run(doubled, {y: 4})


def test_a_partial_run_spans_devices(s, other):
    x = ops.placeholder(s, rt.float32, shape=[])
    y = repeat(s, lambda s, y: ops.add_v2(s.with_device(other), y, x))
    with rt.Session(s.graph, config=SOFT) as session:
        assert session.partial_run([y], [x]).run(y, {x: 2}) == 6


@pytest.mark.parametrize("device", ["", "/cpu:0", "CPU:0"])
def test_a_program_on_the_first_cpu_is_not_lowered(s, device):
    s = s.with_device(device)
    call(s, *variables(s, [device] * 2))
    assert (b"_lower" in s.graph.to_bytes()) == may_have_gpu()


VALUES = [1.5, 7, True, b"text", np.int64([1, 2]), np.zeros((0, 2)), np.arange(5e4)]


@pytest.mark.parametrize("value", VALUES, ids=lambda x: f"{np.asarray(x).dtype}")
def test_eager_values_are_copied_to_their_device_and_back(e, value, other):
    s = e.with_device(other)
    constant, read = s.constant(value), rt.Variable(s, value).read(e)
    copies = [ops.identity(e.with_device(HOST), x) for x in (constant, read)]
    elsewhere = ops.identity(rt.EagerScope(), constant)
    if not isinstance(value, bytes):  # A GPU holds no strings.
        assert constant.device.endswith(other) and read.device.endswith(other)
    assert all(copy.device.endswith(HOST) for copy in copies)
    for tensor in constant, read, elsewhere, *copies:
        np.testing.assert_array_equal(tensor.numpy(), value)


def test_an_eager_op_without_a_kernel_runs_on_the_cpu(e, other):
    joined = ops.string_join(e.with_device(other), ["a", "b"])
    assert joined.numpy() == b"ab" and "device:CPU" in joined.device


def test_a_reused_eager_op_follows_each_handle(e, other):
    for variable in variables(e, [HOST, other]) * 2:
        assert variable.read(e).device == variable.handle.device


IN_TENSORFLOW = """
import json, sys, tensorflow as tf
[cpu] = tf.config.list_physical_devices("CPU")
halves = [tf.config.LogicalDeviceConfiguration()] * 2
tf.config.set_logical_device_configuration(cpu, halves)
model = tf.saved_model.load(sys.argv[1])
print(json.dumps({k: float(y) for k, y in model.signatures["all"]().items()}))
"""


@pytest.mark.wheel
@pytest.mark.sweep
def test_a_saved_program_spans_devices_in_tensorflow_and_runs_on_one(s, tmp_path):
    weights = variables(s, [HOST, "CPU:1"])
    outputs = {program.__name__: program(s, *weights) for program in PROGRAMS}
    with rt.Session(s.graph, config=TWO_CPUS) as session:
        session.initialize()
        rt.save_model(tmp_path / "model", session, {"all": ({}, outputs)})
    expected = {program.__name__: values[0] for program, values in PROGRAMS.items()}
    assert json.loads(python(IN_TENSORFLOW, tmp_path / "model").stdout) == expected
    assert rt.load_saved_model(tmp_path / "model").signatures["all"]() == expected

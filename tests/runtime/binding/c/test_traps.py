"""Calls that would crash, hang or mislead the bare C API. Each is refused, and the
graph, session or scope works afterwards."""

import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from tests.support import evaluate, isolated


def refused(message, call, *arguments, **keywords):
    with pytest.raises(rt.Error, match=message):
        call(*arguments, **keywords)


@isolated
def test_malformed_names_and_devices():
    s = rt.Scope()
    session, one = rt.Session(s.graph), s.constant(1, name="a")
    for name in "a b", "_x", "a:0", "é", "", "a\0b", "a\n", "^a", "a>":
        refused("not a valid name", ops.no_op, s, name=name)
        refused("not a valid name", s.sub_scope, name)
        refused("not a valid name", s.constant, 1, name=name)
    for device in "gpu", "/gpu", "/device:", "/job:1", "/cpu:0\0", "/task:x":
        refused("not a device name", s.with_device, device)
    refused("NUL", s.graph.__getitem__, "a\0b")
    assert session.run(one) == 1


@isolated
def test_another_graphs_tensors():
    s, other = rt.Scope(), rt.Scope()
    mine, theirs = s.constant(1, name="x"), other.constant(2, name="x")
    session = rt.Session(s.graph)
    for call in (
        lambda: ops.neg(s, theirs),
        lambda: ops.add_n(s, [mine, theirs]),
        lambda: s.with_control_dependencies(theirs.op),
        lambda: s.colocated_with(theirs.op),
        lambda: session.run(theirs),
        lambda: session.run(mine, {theirs: 3}),
        lambda: session.run([], targets=[theirs.op]),
        lambda: s.graph.import_graph_def(b"", input_map={"x": theirs}),
    ):
        refused("another graph", call)
    assert session.run(mine) == 1


@isolated
def test_a_node_that_cannot_be_placed_fails_only_its_own_runs():
    s = rt.Scope()
    session, one = rt.Session(s.graph), s.constant(1)
    assert session.run(one) == 1
    refused("No OpKernel", session.run, ops.mod(s, np.float16(1), 1))
    refused("GPU:9", session.run, ops.neg(s.with_device("GPU:9"), one))
    assert session.run(ops.neg(s, one)) == -1


@isolated
def test_output_indices_out_of_range():
    s = rt.Scope()
    one = s.constant(1, name="x")
    data = s.graph.to_bytes()
    for name in "x:1", "x:-1", "x:99999999999", "x:0:0":
        refused("x", s.graph.tensor, name)
        refused("x", rt.Session(s.graph).run, name)
        refused("x", s.graph.import_graph_def, data, prefix="p", return_tensors=[name])
    assert evaluate(s, one) == 1


@isolated
def test_too_many_outputs():
    for scope in rt.Scope(), rt.EagerScope():
        refused("num_split: .* 1,048,576 outputs", ops.split, scope, 0, [1], 2**31 - 1)
        refused("outputs", ops.unpack, scope, [1], 2**40)
        assert evaluate(scope, ops.split(scope, 0, [1], 1)) == [1]


@isolated
def test_impossible_shapes_and_sizes():
    s = rt.Scope()
    x = ops.placeholder(s, rt.float32)
    for shape in [-2], [2**62, 4], [1] * 300, [2**63]:
        refused("shape|rank", ops.placeholder, s, rt.float32, shape=shape)
        refused("shape|rank", x.set_shape, shape)
    vast = np.broadcast_to(np.float32(0), [2**48])
    refused("2 GiB", s.constant, vast)
    refused("cannot allocate", rt.Session(s.graph).run, x, {x: vast})
    refused("cannot allocate", rt.EagerScope().constant, vast)
    assert evaluate(s, x, {x: 1}) == 1


@pytest.mark.parametrize("size", [4, 100_000])
def test_fetched_and_fed_arrays_share_no_memory_with_the_graph(s, size):
    constant, x = s.constant(np.zeros(size)), ops.placeholder(s, rt.float64)
    variable = ops.var_handle_op(s, rt.float64, [size])
    assign = ops.assign_variable_op(s, variable, x)
    read = ops.read_variable_op(s, variable, rt.float64)
    session, array = rt.Session(s.graph), np.zeros(size)
    session.run(assign, {x: array})
    array[0] = session.run(constant)[0] = session.run(read)[1] = 1
    first, second = session.run([ops.identity(s, x)] * 2, {x: np.zeros(size)})
    first[0] = 1
    assert not any(a.any() for a in (*session.run([constant, read]), second))


@isolated
def test_resources_and_variants_stay_opaque():
    s, e = rt.Scope(), rt.EagerScope()
    session = rt.Session(s.graph)
    for make in lambda x: ops.var_handle_op(x, rt.int32, []), ops.optional_none:
        refused("cannot be fed or fetched", session.run, make(s))
        refused("cannot be fed or fetched", session.run, [], {make(s): 1})
        refused("opaque", make(e).numpy)
        refused("opaque", np.asarray, make(e))
    assert session.run(s.constant(1)) == 1


@isolated
def test_empty_and_surplus_eager_inputs():
    e = rt.EagerScope()
    refused("at least 1", ops.add_n, e, [])
    refused("Neg: Pack", ops.neg, e, [e.constant([1]), e.constant(1)])
    assert ops.string_format(e, [], template="none").numpy() == b"none"
    assert ops.string_join(e, ["a", "b"]).numpy() == b"ab"

import gc

import pytest

import genop_ops as ops
import genop_runtime as rt
from genop_runtime._binding import protos
from tests.support import evaluate


def test_introspection(s):
    x = ops.placeholder(s, rt.float32, shape=[None, 4], name="x")
    left, right = ops.split(s, 1, x, 2, name="halves")
    total = ops.add_n(s, [left, right, right], name="total").op
    assert (total.name, total.type, total.device) == ("total", "AddN", "")
    assert total.inputs == [left, right, right]
    assert left.op.outputs == [left, right]
    assert (right.name, right.index, right.shape) == ("halves:1", 1, (None, 2))
    assert (x.consumers, right.consumers) == ([left.op], [total, total])
    assert total.input_list_length("inputs") == 3
    assert left.op.output_list_length("output") == 2
    assert list(total.node_def.input) == ["halves", "halves:1", "halves:1"]
    assert repr(right) == "<Tensor 'halves:1' shape=(None, 2) dtype=float32>"
    assert repr(total) == "<Operation 'total' type=AddN>"
    assert repr(s.graph) == "<Graph of 4 operations>"


def test_lookup_and_iteration(s):
    x = s.constant(1, name="x")
    y = ops.neg(s, x, name="y")
    graph = s.finalize()
    assert (list(graph), len(graph)) == ([x.op, y.op], 2)
    assert {graph["y"], graph.tensor("y:0"), graph.tensor("y")} == {y.op, y}
    assert "y" in graph and y.op in graph and "z" not in graph
    with pytest.raises(KeyError, match=r"^the graph has no operation 'z'"):
        graph["z"]


def test_op_defs():
    assert [arg.name for arg in rt.op_def("AddV2").input_arg] == ["x", "y"]
    with pytest.raises(rt.NotFoundError, match="no op 'Nonesuch'"):
        rt.op_def("Nonesuch")


def test_shapes_only_get_more_exact(s):
    x = ops.placeholder(s, rt.int32)
    assert x.shape is None
    for given, known in [
        ([2, None], [2, None]),
        ([2, 3], [2, 3]),
        ([None, None], [2, 3]),
        (None, [2, 3]),
    ]:
        x.set_shape(given)
        assert x.shape == known
    with pytest.raises(rt.InvalidArgumentError, match="3 and 5"):
        x.set_shape([2, 5])
    assert x.shape == (2, 3)


def test_views_keep_their_graph_alive():
    tensor = ops.neg(rt.Scope(), 1, name="minus")
    operation = ops.no_op(rt.Scope(), name="idle")
    gc.collect()
    assert (tensor.name, tensor.op.type) == ("minus:0", "Neg")
    assert (operation.name, operation.type) == ("idle", "NoOp")


@pytest.mark.parametrize("convert", [bool, int, float, lambda tensor: tensor.numpy()])
def test_a_symbolic_tensor_has_no_value(s, convert):
    with pytest.raises(TypeError, match="symbolic"):
        convert(s.constant(1))


@pytest.fixture
def exported():
    """y = -x, after `ready`."""
    s = rt.Scope()
    x, ready = s.constant(3, name="x"), ops.no_op(s, name="ready")
    ops.neg(s.with_control_dependencies(ready), x, name="y")
    return s.finalize().to_bytes()


def test_import_with_a_prefix_returns_what_was_asked_for(s, exported):
    imported = s.graph.import_graph_def(
        exported, prefix="p", return_tensors=["y:0"], return_operations=["ready"]
    )
    assert imported == ([s.graph.tensor("p/y")], [s.graph["p/ready"]], [])
    assert evaluate(s, imported.tensors) == [-3]


def test_import_maps_inputs_and_reports_unused_mappings(s, exported):
    five, gate = s.constant(5), ops.no_op(s)
    imported = s.graph.import_graph_def(
        exported, input_map={"x:0": five, "fake:0": five}, control_map={"ghost": gate}
    )
    assert imported.unused_mappings == ["fake:0", "ghost"]
    assert evaluate(s, "y:0") == -5


def test_import_adds_and_remaps_control_dependencies(s, exported):
    first, gate = ops.no_op(s, name="first"), ops.no_op(s, name="gate")
    s.graph.import_graph_def(exported, prefix="a", control_dependencies=[first])
    s.graph.import_graph_def(exported, prefix="b", control_map={"ready": gate})
    assert s.graph["a/x"].control_inputs == [first]
    assert s.graph["b/y"].control_inputs == [gate]


@pytest.mark.parametrize(
    "damage, message",
    [
        (lambda node: setattr(node, "op", "MyOp"), "no op MyOp.*load_op_library"),
        (lambda node: setattr(node, "device", "gpu"), "'y'.*not a device name"),
        (lambda node: setattr(node, "name", "a b"), "a b"),
        (lambda node: setattr(node.attr["_f"].func, "name", "f"), "no function 'f'"),
        (lambda node: node.input.insert(0, "absent"), "absent"),
    ],
)
def test_a_failed_import_changes_nothing(s, exported, damage, message):
    graph_def = protos.parse("GraphDef", exported)
    damage(graph_def.node[-1])
    one = s.constant(1)
    with pytest.raises(rt.Error, match=message):
        s.graph.import_graph_def(graph_def.SerializeToString())
    assert (len(s.graph), evaluate(s, one)) == (1, 1)


def test_an_unknown_attr_fails_no_run(s, exported):
    graph_def = protos.parse("GraphDef", exported)
    graph_def.node[-1].attr["novel"].i = 1
    s.graph.import_graph_def(graph_def.SerializeToString())
    assert evaluate(s, "y") == -3


def test_import_refuses_other_bytes(exported):
    with pytest.raises(rt.InvalidArgumentError, match="not a binary GraphDef"):
        rt.Graph.from_bytes(exported[:-3])


@pytest.mark.parametrize("prefix", ["a", "a/"])
def test_a_prefix_in_use_is_refused(s, exported, prefix):
    s.graph.import_graph_def(exported, prefix="a")
    with pytest.raises(rt.InvalidArgumentError, match="already has a node 'a/x'"):
        s.graph.import_graph_def(exported, prefix=prefix)
    assert evaluate(s, "a/y") == -3


def test_copies_of_a_variable_are_distinct(s):
    ops.var_handle_op(s, rt.int32, [], name="v")
    editor = s.graph.edit()
    editor.copy_node("v", "w")
    both = rt.Scope(editor.build())
    both.graph.import_graph_def(s.graph.to_bytes(), prefix="a")
    v, *copies = map(both.graph.tensor, ["v", "w", "a/v"])
    after = both.with_control_dependencies(ops.assign_variable_op(both, v, 1))
    assert not any(
        evaluate(both, [ops.var_is_initialized_op(after, c) for c in copies])
    )


@pytest.mark.parametrize("device", ["CPU:0", "cpu:0", "/cpu:0"])
def test_an_imported_device_in_any_spelling_runs(exported, device):
    graph_def = protos.parse("GraphDef", exported)
    graph_def.node[-1].device = device
    graph = rt.Graph.from_bytes(graph_def.SerializeToString())
    assert rt.Session(graph).run("y") == -3


def test_an_unavailable_attribute_is_an_attribute_error(e):
    deferring = rt.Scope(defer_errors=True)
    unbuilt = ops.sqrt(deferring, 1)
    for thing in e.constant(1), ops.no_op(e), e, unbuilt, ops.no_op(deferring):
        assert not hasattr(thing, "graph") and not hasattr(thing, "name")
        assert [hasattr(thing, name) for name in dir(thing)]

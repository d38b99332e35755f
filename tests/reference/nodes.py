"""Builds every op both ways, from arguments derived from its OpDef."""

import functools
import warnings

import tensorflow as tf
from tensorflow.core.framework.node_def_pb2 import NodeDef

import genop_ops as ops
import genop_runtime as rt
from tests.reference.sweep import (
    OPS,
    Refused,
    call_theirs,
    flatten,
    for_tensorflow,
    ours,
    parameter,
    sweep,
)

# An int attr's value and a list attr's length, tried in turn.
RECIPES = (1, 1), (2, 2), (2, 4), (2, 5), (1, 3), (0, 0), (2, 1), (1, 0), (3, 3)


@functools.cache
def identity():
    return rt.function(ops.identity, [rt.float32])


def attr_value(attr, number, length):
    if attr.is_optional and attr.element == "type" and attr.api_default != ():
        return attr.api_default
    item = {
        "string": "a",
        "int": max(number, 0 if attr.is_list else attr.minimum or 0),
        "float": 0.5,
        "bool": number == 1,
        "type": rt.float32,
        "shape": [2, 2],
        "tensor": 1.0,
        "func": identity(),
    }[attr.element]
    if attr.allowed and item not in attr.allowed:
        item = attr.allowed[0]
    if attr.is_list and attr.element == "int":
        item = 1
    return [item] * max(length, attr.minimum or 0) if attr.is_list else item


def arguments(op, values, source):
    """`source(dtype, is_ref)` makes an input."""
    given = {
        parameter(a): values[a.name] for a in op.explicit_attrs if a.name in values
    }
    for arg in op.inputs:
        if arg.type_list_attr:
            dtypes = values[arg.type_list_attr]
        else:
            dtypes = [arg.dtype or values[arg.type_attr]] * values.get(
                arg.number_attr, 1
            )
        tensors = [source(dtype, arg.is_ref) for dtype in dtypes]
        given[parameter(arg)] = tensors if arg.is_list else tensors[0]
    return given


def build_theirs(op, values):
    def source(dtype, is_ref):
        make = tf.raw_ops.VariableV2 if is_ref else tf.raw_ops.Placeholder
        return make(dtype=for_tensorflow(dtype), shape=None, name="in")

    with tf.Graph().as_default() as graph:
        given = {k: for_tensorflow(v) for k, v in arguments(op, values, source).items()}
        if op.name in ("Const", "HostConst"):
            given["value"] = tf.make_tensor_proto(given["value"])
        result = call_theirs(op, **given, name="node")
    return result, graph.get_operation_by_name("node").node_def


def build_ours(op, values):
    def source(dtype, is_ref):
        make = ops.variable_v2 if is_ref else ops.placeholder
        return make(s, dtype=dtype, shape=None, name="in")

    s = rt.Scope()
    result = ours(op)(s, **arguments(op, values, source), name="node")
    return result, NodeDef.FromString(s.graph["node"].node_def.SerializeToString())


def structure(result):
    if isinstance(result, list | tuple):
        return getattr(result, "_fields", None), list(map(structure, result))
    if not hasattr(result, "dtype"):
        return "operation"
    shape = tf.TensorShape(result.shape)
    return result.dtype.name.removesuffix("_ref"), str(shape)


def normalized(node):
    node.ClearField("experimental_type")
    for value in node.attr.values():
        if value.HasField("tensor"):  # One tensor has several encodings.
            value.tensor.CopyFrom(tf.make_tensor_proto(tf.make_ndarray(value.tensor)))
    return node


def check(op):
    built, refusal = 0, ""
    optional = {attr.name for attr in op.explicit_attrs if attr.is_optional}
    for set_optional in False, True:
        for recipe in RECIPES:
            values = {
                attr.name: attr_value(attr, *recipe)
                for attr in op.attrs
                if (set_optional and attr.element != "tensor")
                or attr.name not in optional
            }
            try:
                expected, expected_node = build_theirs(op, values)
            except Refused as error:
                refusal = str(error)
                continue
            result, node = build_ours(op, values)
            if op.name == "VarHandleOp" and not set_optional:
                expected_node.attr["shared_name"].s = b"node"  # Keeps variables apart.
            assert normalized(node) == normalized(expected_node), (node, expected_node)
            if flatten(expected) or not op.outputs:  # Else TensorFlow gives the node.
                assert structure(result) == structure(expected), structure(expected)
            built += 1
            break
    if built:
        return "agrees"
    if "not available in GraphDef version" in refusal:
        return "removed from TensorFlow"
    return "the reference refuses"


warnings.simplefilter("ignore")
sweep(check, [name for name in OPS if name != "For"])  # genop builds it as a While.

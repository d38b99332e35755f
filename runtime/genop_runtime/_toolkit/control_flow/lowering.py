"""Letting loops, branches and calls span devices.

Note [Lowering control flow]
An If, Case or While is one kernel, so its ops and resources must all be on one device.
The same holds for a call on an XLA device or a remote worker. Given a private attr,
TensorFlow lowers the node before placement: it inlines a call, and turns a branch or a
loop into TF1's Switch and Merge nodes. The functions are strict, so effects stay in
order, across iterations too. See Note [Order of stateful ops].

A lowered branch still schedules the ops of the side not taken, and XLA cannot compile a
lowered loop whole. So the attr is set only where a device besides the first CPU may be
used. Only the outermost backend knows that, so it sets the attr on nested nodes too, in
renamed copies of their functions.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from ..._binding import protos
from ..._binding.base import dtypes
from ..._binding.c.tf_graph import EncodedAttr
from ..._binding.protos.graph_defs import function_attrs, source_node
from ..._binding.values.op_traits import LOOPS, LOWERING_ATTRS
from ..c.tf_kernels import kernels
from ..support.ordering import topological_order
from .function import GraphFunction

_GPU_DRIVERS = "/proc/driver/nvidia", "/dev/dxg", "/dev/kfd"  # CUDA, WSL and ROCm.


@cache
def may_have_gpu() -> bool:
    """Whether there may be a GPU. Listing the devices would allocate its memory."""
    has_driver = any(map(os.path.exists, _GPU_DRIVERS))
    return has_driver and any(k.device_type == "GPU" for k in kernels("MatMul"))


def request_lowering(
    op_type: bytes, attrs: Iterable[EncodedAttr], functions: Sequence[GraphFunction]
) -> tuple[tuple[EncodedAttr, ...], list[GraphFunction]]:
    """Return a node's attrs and functions, with the attr set at every depth."""
    rewritten: dict[str, GraphFunction] = {}  # By both their old and their new names.
    for function in topological_order(functions, lambda f: f.callees.values()):
        rewritten[function.name] = function
        definition = protos.parse("FunctionDef", function.definition)
        for node in definition.node_def:
            _set_lowering_attr(node, rewritten)
            if function.is_stateful and "_XlaScope" not in node.attr:
                # An XLA cluster cannot take both a handle and a callee's alias of it.
                node.attr["_XlaScope"].s = function.name.encode()
        if definition != protos.parse("FunctionDef", function.definition):
            rewritten[function.name] = _copy(function, definition, "lowered", rewritten)
    node = protos.new("NodeDef", op=op_type.decode())
    for name, value in attrs:
        node.attr[name.decode()].ParseFromString(value)
    _set_lowering_attr(node, rewritten)
    encoded = ((k.encode(), v.SerializeToString()) for k, v in node.attr.items())
    called = [rewritten[x] for x in function_attrs(node) if x in rewritten]
    return tuple(encoded), called


def _set_lowering_attr(
    node: protos.NodeDef, rewritten: dict[str, GraphFunction]
) -> None:
    """Set a node's lowering attr, and make it call the rewritten functions."""
    for value in node.attr.values():
        for callee in [value.func] if value.HasField("func") else value.list.func:
            if callee.name in rewritten:
                callee.name = rewritten[callee.name].name
    if (attr := LOWERING_ATTRS.get(node.op)) and attr not in node.attr:
        node.attr[attr].b = True
        if node.op in LOOPS:
            cond = node.attr["cond"].func
            cond.name = _as_predicate(rewritten[cond.name], rewritten).name


def _as_predicate(
    cond: GraphFunction, rewritten: dict[str, GraphFunction]
) -> GraphFunction:
    """Return a copy of `cond` that gives a scalar bool, as a lowered loop requires."""
    definition = protos.parse("FunctionDef", cond.definition)
    [output] = definition.signature.output_arg
    source = definition.ret[output.name]
    node = next((n for n in definition.node_def if n.name == source_node(source)), None)
    if node and node.op == "LoopCond":  # The loop gets its own, and can have only one.
        node.op = "Identity"
    else:
        node = definition.node_def.add(name="genop/bool", op="ToBool", device="/cpu:0")
        node.input.append(source)
    node.attr["T"].type, output.type = output.type, dtypes.bool.code
    definition.ret[output.name] = f"{node.name}:output:0"
    return _copy(cond, definition, "predicate", rewritten)


def _copy(
    function: GraphFunction,
    definition: protos.FunctionDef,
    suffix: str,
    rewritten: dict[str, GraphFunction],
) -> GraphFunction:
    """Return `function` with a new definition and name, and add it to `rewritten`."""
    definition.signature.name = name = f"{function.name}_{suffix}"
    called = (x for node in definition.node_def for x in function_attrs(node))
    callees = {**function.callees} | {x: rewritten[x] for x in called if x in rewritten}
    encoded = definition.SerializeToString(deterministic=True)
    rewritten[name] = replace(function, name=name, definition=encoded, callees=callees)
    return rewritten[name]

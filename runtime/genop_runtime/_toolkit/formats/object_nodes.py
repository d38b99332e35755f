"""Finding the graph node of each variable, table and signature of a TF2 model.

The file does not record this, and node names are unreliable. But a call passes a
trace's captures last, and the saver restores each checkpoint key into one handle.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..._binding import protos
from ..._binding.base import dtypes
from ..._binding.protos import decoding as values
from ..._binding.protos.graph_defs import data_inputs, function_attrs, source_node
from .object_graph import ObjectGraph


class ObjectNodes(NamedTuple):
    handles: Mapping[int, str]
    """By node id, the handle that the signatures use, or else the saver's."""
    saver_handles: Mapping[int, str]
    """By node id, the handle that the saver uses. In Keras 3 it is a different one."""
    signature_calls: Mapping[str, str]
    """The node that calls each signature's function."""


def find_object_nodes(objects: ObjectGraph) -> ObjectNodes:
    used: dict[int, str] = {}
    saved: dict[int, str] = {}
    callers: dict[str, str] = {}
    meta_graph = objects.meta_graph
    restore = meta_graph.saver_def.restore_op_name
    for node in meta_graph.graph_def.node if objects.nodes else ():
        if "f" not in node.attr:
            continue
        function = next(function_attrs(node), "")
        inputs = data_inputs(node)
        if node.name == restore:
            for key, handle in restored_by_call(node, meta_graph.graph_def):
                if (node_id := objects.find_by_checkpoint_key(key)) is not None:
                    saved[node_id] = handle
        elif function in objects.traces:
            callers[function] = node.name
            captures = objects.traces[function].bound_inputs
            used.update(zip(reversed(captures), reversed(inputs), strict=False))
    kinds = "variable", "resource"
    used = {n: handle for n, handle in used.items() if objects.kind(n) in kinds}
    signatures = objects.follow(["signatures"])
    nodes = {
        key: callers[name]
        for key, node_id in (objects.children(signatures) if signatures else {}).items()
        for name in objects.trace_names(node_id)
        if name in callers
    }
    return ObjectNodes(saved | used, saved, nodes)


def restored_by_call(
    call: protos.NodeDef, graph_def: protos.GraphDef
) -> Iterator[tuple[str, str]]:
    """Yield each checkpoint key that a call restores, with the handle it goes to."""
    name = next(function_attrs(call), "")
    for function in (f for f in graph_def.library.function if f.signature.name == name):
        inputs = zip(function.signature.input_arg, call.input, strict=False)
        handles = {arg.name: x for arg, x in inputs if arg.type == dtypes.resource.code}
        yield from restored_by({node.name: node for node in function.node_def}, handles)


def restored_by(
    nodes: Mapping[str, protos.NodeDef], handles: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    """Yield each checkpoint key that nodes restore, with its item of `handles`."""
    keys: dict[str, str] = {}  # By the edge, as a function or a graph spells it.
    for name, node in nodes.items():
        inputs = node.input[:]
        if node.op == "RestoreV2":
            constant = nodes[source_node(inputs[1])].attr.get("value")
            for i, key in enumerate(values.tensor(constant.tensor) if constant else ()):
                edge = f"{name}:{i}" if i else name
                keys[f"{name}:tensors:{i}"] = keys[edge] = key.decode()
        elif node.op == "Identity" and inputs[0] in keys:
            keys[f"{name}:output:0"] = keys[name] = keys[inputs[0]]
        elif len(written := [handles[x] for x in inputs if x in handles]) == 1:
            yield from ((keys[edge], written[0]) for edge in inputs if edge in keys)

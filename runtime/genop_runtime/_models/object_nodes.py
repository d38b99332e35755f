"""Finding the graph node of each variable, table and signature of a TF2 model.

The file does not record this, and node names are unreliable. But a call passes a
trace's captures last, and the saver restores each checkpoint key into one handle.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from .. import dtypes, protos
from ..protos import values
from ..protos.graphs import data_inputs, function_attrs, source_node
from ..protos.objects import ObjectGraph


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
            library = meta_graph.graph_def.library.function
            for definition in (f for f in library if f.signature.name == function):
                for key, position in _restored_arguments(definition):
                    if (node_id := objects.find_by_checkpoint_key(key)) is not None:
                        saved[node_id] = inputs[position]
        elif function in objects.traces:
            callers[function] = node.name
            captures = objects.traces[function].bound_inputs
            used.update(zip(reversed(captures), reversed(inputs), strict=False))
    used = {
        n: x for n, x in used.items() if objects.kind(n) in ("variable", "resource")
    }
    signatures = objects.follow(["signatures"])
    nodes = {
        key: callers[name]
        for key, node_id in (objects.children(signatures) if signatures else {}).items()
        for name in objects.trace_names(node_id)
        if name in callers
    }
    return ObjectNodes(saved | used, saved, nodes)


def _restored_arguments(restore: protos.FunctionDef) -> Iterator[tuple[str, int]]:
    """Yield each checkpoint key, with the index of the handle it is restored into."""
    handles = {
        arg.name: position
        for position, arg in enumerate(restore.signature.input_arg)
        if arg.type == dtypes.resource.code
    }
    nodes = {node.name: node for node in restore.node_def}
    keys: dict[str, str] = {}  # By the edge that carries the value.
    for name, node in nodes.items():
        inputs = node.input[:]
        if node.op == "RestoreV2":
            constant = nodes[source_node(inputs[1])].attr.get("value")
            names = values.tensor(constant.tensor) if constant else ()
            keys |= {f"{name}:tensors:{i}": key.decode() for i, key in enumerate(names)}
        elif node.op == "Identity" and inputs[0] in keys:
            keys[f"{name}:output:0"] = keys[inputs[0]]
        elif len(written := [handles[x] for x in inputs if x in handles]) == 1:
            yield from ((keys[edge], written[0]) for edge in inputs if edge in keys)

"""Which of a TF2 graph's nodes stands for which saved object.

The file does not say, and names mislead. But a call passes a trace's captures last, and
the saver puts what it reads under an object's key into that object's handle.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from .. import dtypes, protos
from ..protos import values
from ..protos.graphs import data_inputs, function_attrs, source_node
from ..protos.objects import ObjectGraph


class Links(NamedTuple):
    handles: Mapping[int, str]
    """For each variable or table, the tensor that the signatures use, if any does."""
    saved: Mapping[int, str]
    """For each, the tensor that the saver uses. Keras 3 makes that another one."""
    signatures: Mapping[str, str]
    """The node that calls each signature's function."""


def find_links(objects: ObjectGraph) -> Links:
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
                    if (number := objects.owner(key)) is not None:
                        saved[number] = inputs[position]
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
        for key, number in (objects.children(signatures) if signatures else {}).items()
        for name in objects.trace_names(number)
        if name in callers
    }
    return Links(saved | used, saved, nodes)


def _restored_arguments(restore: protos.FunctionDef) -> Iterator[tuple[str, int]]:
    """Each checkpoint key, with the position of the handle that its value goes into."""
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

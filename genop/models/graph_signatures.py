"""Inferring the inputs and outputs of a graph that has no SignatureDef."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

import genop_runtime as rt
from genop_runtime._binding import protos
from genop_runtime._binding.base.dtype import from_code
from genop_runtime._binding.base.traversal import reachable
from genop_runtime._binding.protos import decoding as values
from genop_runtime._binding.protos.graph_defs import source_node

_REQUIRED, _OPTIONAL = ("Placeholder", "PlaceholderV2"), "PlaceholderWithDefault"


class GraphSignature(NamedTuple):
    inputs: Mapping[str, rt.TensorSpec]
    outputs: Mapping[str, rt.TensorSpec]
    optional: Collection[str]


def infer_signature(
    graph_def: protos.GraphDef, graph: rt.Graph | None
) -> GraphSignature:
    """Return the placeholders, and the unused nodes that are computed from them.

    Args:
        graph: The same graph, loaded. Without it, only inputs have dtypes and shapes.
    """
    nodes = {node.name: node for node in graph_def.node}
    sources = {name: {*map(source_node, node.input)} for name, node in nodes.items()}
    users: dict[str, set[str]] = defaultdict(set)
    for name in nodes:
        for source in sources[name]:
            users[source].add(name)
    required = [name for name, node in nodes.items() if node.op in _REQUIRED]
    readers = (user for name in required for user in users.get(name, ()))
    computed = (
        reachable(readers, lambda name: users.get(name, ())) if required else nodes
    )
    sinks = [
        name
        for name, node in nodes.items()
        if name in computed and name not in users and node.op != "NoOp"
    ]
    # Only defaults that an output needs count, which omits a saver's file name.
    operands = (source for name in sinks for source in sources[name])
    needed = reachable(operands, lambda name: sources.get(name, ())) & nodes.keys()
    optional = {name for name in needed if nodes[name].op == _OPTIONAL}
    inputs = {*required, *optional}
    return GraphSignature(
        {
            name: _placeholder_spec(node)
            for name, node in nodes.items()
            if name in inputs
        },
        {x.name.removesuffix(":0"): x for name in sinks for x in _outputs(name, graph)},
        optional,
    )


def _outputs(name: str, graph: rt.Graph | None) -> list[rt.TensorSpec]:
    if graph is None:
        return [rt.TensorSpec(f"{name}:0", None, None)]
    tensors = (x for x in graph[name].outputs if not x.dtype.is_opaque)
    return [rt.TensorSpec(x.name, x.dtype, x.shape) for x in tensors]


def _placeholder_spec(node: protos.NodeDef) -> rt.TensorSpec:
    dtype, shape = node.attr.get("dtype"), node.attr.get("shape")
    return rt.TensorSpec(
        f"{node.name}:0",
        from_code(dtype.type) if dtype else None,
        values.shape(shape.shape) if shape else None,
    )

"""Queries and edits of GraphDefs that do not need libtensorflow."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from .. import protos
from ..values.op_traits import RESOURCE_VARIABLE


def source_node(edge: str) -> str:
    """Return the node's name in an input such as "node:1" or "^node"."""
    return edge.removeprefix("^").partition(":")[0]


def data_inputs(node: protos.NodeDef) -> list[str]:
    return [edge for edge in node.input if not edge.startswith("^")]


def drop_dangling_colocations(graph_def: protos.GraphDef) -> None:
    """Remove colocation with absent nodes. Python ignores it, and the C API fails."""
    colocated = [node for node in graph_def.node if "_class" in node.attr]
    names = {f"loc:@{node.name}".encode() for node in graph_def.node if colocated}
    for node in colocated:
        groups = node.attr["_class"].list.s
        groups[:] = [group for group in groups if group in names]


def function_bodies(graph_def: protos.GraphDef) -> dict[str, Sequence[protos.NodeDef]]:
    return {f.signature.name: f.node_def for f in graph_def.library.function}


def all_nodes(graph_def: protos.GraphDef) -> Iterator[protos.NodeDef]:
    """Yield the graph's nodes, and then those of its functions."""
    return chain(graph_def.node, *function_bodies(graph_def).values())


def function_attrs(node: protos.NodeDef) -> Iterator[str]:
    """Yield the names of the functions that a node's attrs refer to."""
    return functions_in(node.attr.values())


def functions_in(attr_values: Iterable[protos.AttrValue]) -> Iterator[str]:
    for value in attr_values:
        functions = [value.func] if value.HasField("func") else value.list.func
        yield from (function.name for function in functions if function.name)


def op_counts(
    graph_def: protos.GraphDef, *, reachable_only: bool = False
) -> Counter[str]:
    """Count the nodes of each op type, in the graph and its function library."""
    bodies = function_bodies(graph_def)
    unvisited = dict(bodies) if reachable_only else {}
    pending = [graph_def.node, *(() if reachable_only else bodies.values())]
    counts: Counter[str] = Counter()
    while pending:
        for node in pending.pop():
            if node.op not in bodies:
                counts[node.op] += 1
            if unvisited:
                called = {node.op, *function_attrs(node)} & unvisited.keys()
                pending.extend(map(unvisited.pop, called))
    return counts


def output_groups(node: protos.NodeDef, op_def: protos.OpDef) -> dict[str, list[int]]:
    """Return the DataTypes of a node's outputs, by the OpDef's output names."""
    attrs = {attr.name: attr.default_value for attr in op_def.attr} | dict(node.attr)

    def types(arg: protos.OpDef.ArgDef) -> list[int]:
        if arg.type_list_attr:
            return list(attrs[arg.type_list_attr].list.type)
        count: int = attrs[arg.number_attr].i if arg.number_attr else 1
        return [arg.type or attrs[arg.type_attr].type] * count

    return {arg.name: types(arg) for arg in op_def.output_arg}


def rename_variable(node: protos.NodeDef, name: str) -> None:
    """Set a variable's `shared_name` to `name`, if it was its node's name.

    Otherwise a copy of the node would share the original's value.
    """
    if node.op == RESOURCE_VARIABLE:
        shared_name = node.attr["shared_name"]
        if shared_name.s == node.name.encode():
            shared_name.s = name.encode()

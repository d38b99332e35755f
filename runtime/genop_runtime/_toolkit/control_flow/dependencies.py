"""What a node depends on: other nodes, and the functions that it calls."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache, partial
from typing import NamedTuple

from ..._binding import Operation, Tensor, op_def, protos
from ..._binding.base.traversal import reachable
from ..._binding.c.tf_graph import Node, node_def_of, type_of
from ..._binding.graphs.state import GraphState
from ..._binding.protos.graph_defs import function_attrs
from ..support.markers import REREAD
from .function import GraphFunction, find_function


def predecessors(op: Operation, fed: Collection[Tensor] = ()) -> list[Operation]:
    """Return the operations that `op` waits for, if the tensors in `fed` are fed."""
    return [x.op for x in op.inputs if x not in fed] + op.control_inputs


def op_types(state: GraphState, node: Node) -> set[str]:
    """Return the op type of `node`, and those in the functions that it calls."""
    called = functions_of(state, node)
    inner = (_summary(function).op_types for function in called)
    return {type_of(node)}.union(*inner) - {function.name for function in called}


def holds_mark(state: GraphState, node: Node) -> bool:
    """Whether a function that `node` calls has a gradient that rereads variables."""
    return any(_summary(x).has_mark for x in functions_of(state, node))


def called_functions(state: GraphState, node: protos.NodeDef) -> set[GraphFunction]:
    names = filter(state.has_function, (node.op, *function_attrs(node)))
    return reachable(
        map(partial(find_function, state), names), lambda f: f.callees.values()
    )


@cache
def _takes_functions(op_type: str) -> bool:
    return any("func" in attr.type for attr in op_def(op_type).attr)


def functions_of(state: GraphState, node: Node) -> set[GraphFunction]:
    """Return the functions that `node` calls, at any depth."""
    op_type = type_of(node)
    has_library = state.traced or state.imported
    if not (has_library and (state.has_function(op_type) or _takes_functions(op_type))):
        return set()
    return called_functions(state, protos.parse("NodeDef", node_def_of(node)))


class _Summary(NamedTuple):
    op_types: set[str]
    has_mark: bool


def _summary(function: GraphFunction) -> _Summary:
    if _Summary not in function.cache:
        nodes = protos.parse("FunctionDef", function.definition).node_def
        has_mark = any(REREAD in node.name for node in nodes)
        function.cache[_Summary] = _Summary({node.op for node in nodes}, has_mark)
    summary: _Summary = function.cache[_Summary]
    return summary

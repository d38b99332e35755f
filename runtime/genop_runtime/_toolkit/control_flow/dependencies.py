"""What a node depends on: other nodes, and the functions that it calls."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache, partial

from ..._binding import Operation, Tensor, op_def, protos
from ..._binding.base.traversal import reachable
from ..._binding.c.tf_graph import Node, node_def_of, type_of
from ..._binding.graphs.state import GraphState
from ..._binding.protos.graph_defs import function_attrs
from .function import GraphFunction, find_function


def predecessors(op: Operation, fed: Collection[Tensor] = ()) -> list[Operation]:
    """Return the operations that `op` waits for, if the tensors in `fed` are fed."""
    return [x.op for x in op.inputs if x not in fed] + op.control_inputs


def op_types(state: GraphState, node: Node) -> set[str]:
    """Return the op type of `node`, and those in the functions that it calls."""
    op_type = type_of(node)
    has_library = state.traced or state.imported
    if not (has_library and (state.has_function(op_type) or _takes_functions(op_type))):
        return {op_type}
    called = called_functions(state, protos.parse("NodeDef", node_def_of(node)))
    return {op_type}.union(*map(_op_types_in, called)) - {f.name for f in called}


def called_functions(state: GraphState, node: protos.NodeDef) -> set[GraphFunction]:
    names = filter(state.has_function, (node.op, *function_attrs(node)))
    return reachable(
        map(partial(find_function, state), names), lambda f: f.callees.values()
    )


@cache
def _takes_functions(op_type: str) -> bool:
    return any("func" in attr.type for attr in op_def(op_type).attr)


def _op_types_in(function: GraphFunction) -> set[str]:
    if set not in function.cache:
        nodes = protos.parse("FunctionDef", function.definition).node_def
        function.cache[set] = {node.op for node in nodes}
    types: set[str] = function.cache[set]
    return types

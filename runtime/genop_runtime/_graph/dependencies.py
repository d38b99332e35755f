"""Finding the nodes and op types that a step will execute."""

from __future__ import annotations

from functools import cache

from .. import protos
from .._c.graphs import Node, node_def_of, type_of
from .._core.function import Function
from .._values.traversal import reachable
from ..protos.graphs import function_attrs
from ..registry import op_def
from .state import GraphState
from .steps import Step


def needed_nodes(state: GraphState, step: Step) -> list[Node]:
    """Return the nodes that the step's fetches and targets need, given its feeds."""
    fed = {tensor.output for tensor in step.fed}

    def sources(node: Node) -> list[Node]:
        inputs = [output[0] for output in state.inputs(node) if output not in fed]
        return inputs + state.control_inputs(node)

    roots = [op.node for op in step.operations] + [x.output[0] for x in step.computed]
    return list(reachable(roots, sources))


def op_types(state: GraphState, node: Node) -> set[str]:
    """Return the op type of `node`, and those in the functions that it calls."""
    op_type = type_of(node)
    has_library = state.traced or state.imported
    if not (has_library and (state.has_function(op_type) or _takes_functions(op_type))):
        return {op_type}
    called = called_functions(state, protos.parse("NodeDef", node_def_of(node)))
    return {op_type}.union(*map(_op_types_in, called)) - {f.name for f in called}


def called_functions(state: GraphState, node: protos.NodeDef) -> set[Function]:
    names = filter(state.has_function, (node.op, *function_attrs(node)))
    return reachable(map(state.function, names), lambda f: f.callees.values())


@cache
def _takes_functions(op_type: str) -> bool:
    return any("func" in attr.type for attr in op_def(op_type).attr)


def _op_types_in(function: Function) -> set[str]:
    return {n.op for n in protos.parse("FunctionDef", function.definition).node_def}

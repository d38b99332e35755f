"""What a step needs of its graph."""

from functools import cache

from .. import protos
from .._c.graphs import Node, node_def_of, type_of
from .._core.function import Function
from .._values.traversal import closure
from ..protos.graphs import function_attrs
from ..registry import op_def
from .steps import Step
from .store import Store


def needed_nodes(store: Store, step: Step) -> list[Node]:
    fed = {tensor.output for tensor in step.fed}

    def sources(node: Node) -> list[Node]:
        inputs = [output[0] for output in store.inputs(node) if output not in fed]
        return inputs + store.control_inputs(node)

    roots = [op.node for op in step.operations] + [x.output[0] for x in step.computed]
    return list(closure(roots, sources))


def op_types(store: Store, node: Node) -> set[str]:
    """The ops that `node` runs: its own, and those of the functions that it calls."""
    op_type = type_of(node)
    has_library = store.traced or store.imported
    if not (has_library and (store.has_function(op_type) or _takes_functions(op_type))):
        return {op_type}
    attrs = function_attrs(protos.parse("NodeDef", node_def_of(node)))
    names = filter(store.has_function, (op_type, *attrs))
    called = closure(map(store.function, names), lambda f: f.callees.values())
    return {op_type}.union(*map(_op_types_in, called)) - {f.name for f in called}


@cache
def _takes_functions(op_type: str) -> bool:
    return any("func" in attr.type for attr in op_def(op_type).attr)


def _op_types_in(function: Function) -> set[str]:
    return {n.op for n in protos.parse("FunctionDef", function.definition).node_def}

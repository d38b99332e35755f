"""Operations and tensors that refer to a graph's nodes, and keep the graph alive."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from .. import dtypes, protos
from .._c import graphs
from .._c.graphs import Node, Output
from .._core.operation import Operation
from .._core.scope import Scope
from .._core.tensor import Tensor
from .._values.host import Value
from ..errors import NameNotFoundError
from ..protos.values import attr_value
from .state import GraphState

if TYPE_CHECKING:
    from .graph import Graph


class GraphOperation(Operation):
    __slots__ = ("_graph", "node")

    owner: GraphState

    def __init__(self, graph: Graph, owner: GraphState, node: Node) -> None:
        self._graph = graph
        self.owner = owner
        self.node = node

    @property
    def type(self) -> str:
        return graphs.type_of(self.node)

    @property
    def graph(self) -> Graph:
        return self._graph

    @property
    def name(self) -> str:
        return graphs.name_of(self.node)

    @property
    def device(self) -> str:
        return graphs.device_of(self.node)

    @property
    def inputs(self) -> list[Tensor]:
        return tensors_at(self._graph, self.owner, self.owner.inputs(self.node))

    @property
    def outputs(self) -> list[Tensor]:
        outputs = [(self.node, i) for i in range(graphs.output_count(self.node))]
        return tensors_at(self._graph, self.owner, outputs)

    @property
    def control_inputs(self) -> list[Operation]:
        return sorted_ops(self._graph, self.owner, self.owner.control_inputs(self.node))

    @property
    def control_outputs(self) -> list[Operation]:
        nodes = self.owner.control_outputs(self.node)
        return sorted_ops(self._graph, self.owner, nodes)

    @property
    def node_def(self) -> protos.NodeDef:
        return protos.parse("NodeDef", graphs.node_def_of(self.node))

    def attr(self, name: str) -> Value:
        attrs = self.node_def.attr
        if name not in attrs:
            raise NameNotFoundError(
                f"{self.name!r} has no attr {name!r}; it has {sorted(attrs)}"
            )
        return attr_value(attrs[name], lambda f: self.owner.traced.get(f, f))

    def input_list_length(self, arg: str) -> int:
        return graphs.input_list_length(self.node, arg)

    def output_list_length(self, arg: str) -> int:
        return graphs.output_list_length(self.node, arg)

    def __eq__(self, other: object) -> bool:
        return type(other) is GraphOperation and self.node == other.node

    def __hash__(self) -> int:
        return hash(self.node)

    def __repr__(self) -> str:
        return f"<Operation {self.name!r} type={self.type}>"


def tensors_at(
    graph: Graph, state: GraphState, outputs: Iterable[Output]
) -> list[Tensor]:
    """Wrap outputs as tensors, whose operators build in a new root scope."""
    scope: Scope = Scope(graph)
    return [
        Tensor(scope, state, output, dtypes.from_code(graphs.dtype_code(output)))
        for output in outputs
    ]


def predecessors(op: Operation, fed: Collection[Tensor] = ()) -> list[Operation]:
    """Return the operations that `op` waits for, if the tensors in `fed` are fed."""
    return [x.op for x in op.inputs if x not in fed] + op.control_inputs


def sorted_ops(graph: Graph, state: GraphState, nodes: list[Node]) -> list[Operation]:
    return [GraphOperation(graph, state, n) for n in sorted(nodes, key=graphs.name_of)]

"""Operation: a graph's node, and the result of an op without outputs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import protos
from ..base.errors import NameNotFoundError
from ..c import tf_graph
from ..c.ownership import ImmutableCWrapper
from ..c.tf_graph import Node
from ..graphs.state import GraphState
from ..protos.decoding import attr_value
from ..values.host import Value

if TYPE_CHECKING:
    from .graph import Graph
    from .tensor import Tensor


class Operation(ImmutableCWrapper):
    """A node of a graph. Of an op that ran eagerly, only its `type` remains."""

    __slots__ = ("graph", "node", "owner")

    def __init__(self, graph: Graph, owner: GraphState, node: Node) -> None:
        self.graph = graph
        """The graph that holds the node."""
        self.owner = owner
        self.node = node

    @property
    def type(self) -> str:
        """The op's name in the registry, such as "MatMul"."""
        return tf_graph.type_of(self.node)

    @property
    def name(self) -> str:
        """The node's name, unique in its graph."""
        return tf_graph.name_of(self.node)

    @property
    def device(self) -> str:
        """The requested device, or "" if TensorFlow is to choose."""
        return tf_graph.device_of(self.node)

    @property
    def inputs(self) -> list[Tensor]:
        """Its input tensors, with lists flattened."""
        return self.graph.tensors_at(self.owner.inputs(self.node))

    @property
    def outputs(self) -> list[Tensor]:
        """Its output tensors, with lists flattened."""
        count = tf_graph.output_count(self.node)
        return self.graph.tensors_at((self.node, index) for index in range(count))

    @property
    def control_inputs(self) -> list[Operation]:
        """The operations that this one waits for, sorted by name."""
        return operations(self.graph, self.owner, self.owner.control_inputs(self.node))

    @property
    def control_outputs(self) -> list[Operation]:
        """The operations that wait for this one, sorted by name."""
        return operations(self.graph, self.owner, self.owner.control_outputs(self.node))

    @property
    def node_def(self) -> protos.NodeDef:
        """A copy of the operation's NodeDef message."""
        return protos.parse("NodeDef", tf_graph.node_def_of(self.node))

    def attr(self, name: str) -> Value:
        """Return an attr's value, in the form that op functions take.

        A string is `bytes` only if it is not UTF-8; an imported function is its name.
        """
        if name not in (attrs := self.node_def.attr):
            raise NameNotFoundError(
                f"{self.name!r} has no attr {name!r}; it has {sorted(attrs)}"
            )
        return attr_value(attrs[name], lambda f: self.owner.traced.get(f, f))

    def input_list_length(self, arg: str) -> int:
        """Return the number of tensors in the input that the OpDef calls `arg`."""
        return tf_graph.input_list_length(self.node, arg)

    def output_list_length(self, arg: str) -> int:
        """Return the number of tensors in the output that the OpDef calls `arg`."""
        return tf_graph.output_list_length(self.node, arg)

    def __eq__(self, other: object) -> bool:
        return type(other) is Operation and self.node == other.node

    def __hash__(self) -> int:
        return hash(self.node)

    def __repr__(self) -> str:
        return f"<Operation {self.name!r} type={self.type}>"

    if TYPE_CHECKING:  # See `Fetched`.

        def _fetched(self, value: None) -> None: ...


def operations(graph: Graph, state: GraphState, nodes: list[Node]) -> list[Operation]:
    return [Operation(graph, state, x) for x in sorted(nodes, key=tf_graph.name_of)]

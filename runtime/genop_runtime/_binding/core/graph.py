"""Graph: lookups by name, and conversion to and from a GraphDef."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from .. import protos
from ..base.dtype import from_code
from ..base.errors import ArgumentTypeError, NameNotFoundError
from ..c.ownership import CWrapper
from ..c.tf_graph import Output, dtype_code, output_count
from ..c.tf_import import ImportOptions
from ..graphs import importing
from ..graphs.state import GraphState
from ..op_defs.attrs import as_list
from ..values.names import split_tensor_name
from .graph_backend import GraphBackend
from .operation import Operation
from .scope import Scope
from .tensor import Tensor

if TYPE_CHECKING:
    from ..graphs.editing import GraphEditor


class Graph(CWrapper):
    """A computation: operations joined by tensors. It can grow but never shrink."""

    def __init__(self) -> None:
        self._state = GraphState()

    @staticmethod
    def from_bytes(data: bytes) -> Graph:
        """Return the graph that a serialized GraphDef describes."""
        graph = Graph()
        graph.import_graph_def(data)
        return graph

    def to_bytes(self) -> bytes:
        """Return the graph as a serialized GraphDef."""
        return self._state.to_bytes()

    def edit(self) -> GraphEditor[Graph]:
        """Return an editable copy, whose `build()` returns a new graph."""
        from ..graphs.editing import GraphEditor  # Few programs need it.

        return GraphEditor(self.to_bytes(), Graph.from_bytes)

    def import_graph_def(
        self,
        data: bytes,
        *,
        prefix: str = "",
        input_map: Mapping[str, Tensor] | None = None,
        control_map: Mapping[str, Operation] | None = None,
        control_dependencies: Sequence[Operation] = (),
        return_tensors: Sequence[str] = (),
        return_operations: Sequence[str] = (),
    ) -> Imported:
        """Add the nodes of a serialized GraphDef: all of them or, on failure, none.

        Args:
            prefix: Put before each imported name, with a slash.
            input_map: Tensors of this graph to use in place of imported ones.
            control_map: Operations to use in place of imported control inputs.
            control_dependencies: Operations that all imported ones wait for.
            return_tensors: Names in the GraphDef of tensors to return.
            return_operations: Names in the GraphDef of operations to return.
        """
        graph_def, backend = protos.parse("GraphDef", data), backend_of(self)
        tensor, operation = backend.checked_tensor, backend.checked_operation
        options = ImportOptions(
            prefix,
            {name: tensor(x).output for name, x in (input_map or {}).items()},
            {name: operation(x).node for name, x in (control_map or {}).items()},
            [operation(x).node for x in as_list(control_dependencies)],
            as_list(return_tensors),
            as_list(return_operations),
        )
        outputs, nodes = importing.add_graph_def(self._state, graph_def, options)
        return Imported(
            self.tensors_at(outputs),
            list(map(backend.operation, nodes)),
            importing.unused_mappings(graph_def, options),
        )

    def __getitem__(self, name: str) -> Operation:
        if (node := self._state.find(name)) is None:
            raise NameNotFoundError(f"the graph has no operation {name!r}")
        return Operation(self, self._state, node)

    def tensor(self, name: str) -> Tensor:
        """Return the tensor called `"op:1"`; a bare `"op"` means its first output."""
        op_name, index = split_tensor_name(name)
        node = self[op_name].node
        if index >= (count := output_count(node)):
            raise NameNotFoundError(
                f"the graph has no tensor {name!r}: {op_name!r} has {count} outputs"
            )
        return self.tensors_at([(node, index)])[0]

    def tensors_at(self, outputs: Iterable[Output]) -> list[Tensor]:
        scope: Scope = Scope(self)  # Their operators build in a new root scope.
        return [
            Tensor(scope, self._state, x, from_code(dtype_code(x))) for x in outputs
        ]

    def __contains__(self, item: Operation | str) -> bool:
        if isinstance(item, Operation):
            return item.owner is self._state
        return self._state.find(item) is not None

    def __iter__(self) -> Iterator[Operation]:
        """Iterate over the operations that the graph has now."""
        return map(backend_of(self).operation, self._state.nodes())

    def __len__(self) -> int:
        return len(self._state.nodes())

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<Graph of {len(self)} operations>"


class Imported(NamedTuple):
    """What `Graph.import_graph_def` was asked to return."""

    tensors: list[Tensor]
    """Those named by `return_tensors`, in order."""
    operations: list[Operation]
    """Those named by `return_operations`, in order."""
    unused_mappings: list[str]
    """The keys of the maps that replaced nothing."""


def backend_of(graph: Graph) -> GraphBackend:
    """Return a new backend for a graph. Storing one on it would form a cycle."""
    if not isinstance(graph, Graph):
        raise ArgumentTypeError(f"expected a Graph, as finalize() gives, got {graph!r}")
    return GraphBackend(graph, graph._state)

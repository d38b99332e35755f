"""The tensors for a model's saved objects, and calls that pass them as captures."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from ..._binding import Operation, Scope, Tensor, protos
from ..._binding.base.dtype import from_code
from ..._binding.base.errors import UnimplementedError
from ..._binding.core.graph import backend_of
from ..._binding.graphs.importing import require_ops
from ..._binding.protos import decoding as values
from .. import ops
from ..control_flow.function import GraphFunction, find_function
from ..control_flow.function_bodies import call_attrs
from ..formats.object_graph import ObjectGraph
from ..formats.object_nodes import ObjectNodes
from ..sessions.session import Session
from .loading import asset_path


class Captures:
    """Maps saved objects to tensors, reusing the signatures' so they share state."""

    def __init__(
        self,
        objects: ObjectGraph,
        object_nodes: ObjectNodes,
        folder: Path,
        session: Session,
    ) -> None:
        self.session = session
        self.state = backend_of(session.graph).owner
        self.scope: Scope = Scope(session.graph).sub_scope("genop")
        self._objects = objects
        self._names = dict(object_nodes.handles)
        self._folder = folder

    def tensor(self, node_id: int) -> Tensor:
        """Return the tensor for a saved object, adding nodes for it if need be."""
        with self.state.lock:
            if node_id not in self._names:
                self._names[node_id] = self._build(node_id).name
            return self.session.graph.tensor(self._names[node_id])

    def create_variables(self, variables: Iterable[int]) -> None:
        """Add an uninitialized handle for each variable that has none."""
        for node_id in variables:
            if node_id not in self._names:
                saved = self._objects.nodes[node_id].variable
                dtype, shape = from_code(saved.dtype), values.shape(saved.shape)
                self._names[node_id] = ops.var_handle_op(self.scope, dtype, shape).name

    def function(self, trace: str) -> tuple[GraphFunction, list[Tensor]]:
        """Return a trace's function, and the tensors that follow its arguments."""
        library = self._objects.meta_graph.graph_def.library
        require_ops(protos.new("GraphDef", node=[{"op": trace}], library=library))
        captures = map(self.tensor, self._objects.traces[trace].bound_inputs)
        return find_function(self.state, trace), list(captures)

    def call(self, function: GraphFunction, arguments: Sequence[Tensor]) -> Operation:
        """Add a node that calls one of the model's functions."""
        inputs = {f"input_{n}": x for n, x in enumerate(arguments)}
        name = self.state.fresh_prefix("genop/call")
        fields = {"op": "StatefulPartitionedCall", "attr": call_attrs(function)}
        node = protos.new("NodeDef", name=name, input=[*inputs], **fields)
        newest = {"producer": 2**31 - 1}  # An import lowers the graph's to its own.
        data = protos.new("GraphDef", node=[node], versions=newest).SerializeToString()
        self.session.graph.import_graph_def(data, input_map=inputs)
        return self.session.graph[name]

    def _build(self, node_id: int) -> Tensor:
        objects, saved = self._objects, self._objects.nodes[node_id]
        match objects.kind(node_id):
            case "constant":
                return self.session.graph.tensor(saved.constant.operation)
            case "asset":
                index = saved.asset.asset_file_def_index
                asset = objects.meta_graph.asset_file_def[index]
                return self.scope.constant(asset_path(self._folder, asset))
            case "resource":  # Neither a signature nor the saver uses it.
                create = objects.children(node_id)["_create_resource"]
                [creator] = objects.trace_names(create)
                return self.call(*self.function(creator)).outputs[0]
        raise UnimplementedError(
            f"the model's graph has no tensor for its {objects.kind(node_id)} "
            f"{objects.paths.get(node_id, node_id)!r}"
        )

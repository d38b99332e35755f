"""The tensors that stand for a model's saved objects, and calls that pass them."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from .. import _ops as ops
from .. import dtypes, protos
from .._core.operation import Operation
from .._core.scope import Scope
from .._core.tensor import Tensor
from .._graph.graph import backend_of
from .._graph.importing import require_ops
from .._graph.session import Session
from ..errors import UnimplementedError
from ..protos import values
from ..protos.objects import ObjectGraph
from .links import Links
from .restoring import asset_path


class Captures:
    """The graph's own tensors where it has them, so signatures share the state."""

    def __init__(
        self, objects: ObjectGraph, links: Links, folder: Path, session: Session
    ) -> None:
        self.session = session
        self.store = backend_of(session.graph).owner
        self.scope: Scope = Scope(session.graph).sub_scope("genop")
        self._objects = objects
        self._names = dict(links.handles)
        self._folder = folder

    def tensor(self, number: int) -> Tensor:
        with self.store.lock:
            if number not in self._names:
                self._names[number] = self._build(number).name
            return self.session.graph.tensor(self._names[number])

    def create(self, variables: Iterable[int]) -> None:
        """Add a handle, without a value, for each variable that has none."""
        for number in variables:
            if number not in self._names:
                saved = self._objects.nodes[number].variable
                dtype, shape = dtypes.from_code(saved.dtype), values.shape(saved.shape)
                self._names[number] = ops.var_handle_op(self.scope, dtype, shape).name

    def call(self, trace: str, arguments: Sequence[Tensor]) -> Operation:
        """Add a node that calls a trace with these tensors, and then its captures."""
        library = self._objects.meta_graph.graph_def.library
        require_ops(protos.new("GraphDef", node=[{"op": trace}], library=library))
        function = self.store.function(trace)
        inputs = [
            *arguments,
            *map(self.tensor, self._objects.traces[trace].bound_inputs),
        ]
        scope = self.scope.sub_scope("call")
        ops.stateful_partitioned_call(
            scope, inputs, function.output_dtypes, function, name="f"
        )
        return self.session.graph[f"{scope.placement.prefix.decode()}f"]

    def _build(self, number: int) -> Tensor:
        objects, saved = self._objects, self._objects.nodes[number]
        match objects.kind(number):
            case "constant":
                return self.session.graph.tensor(saved.constant.operation)
            case "asset":
                asset = objects.meta_graph.asset_file_def[
                    saved.asset.asset_file_def_index
                ]
                return self.scope.constant(asset_path(self._folder, asset))
            case "resource":  # Neither a signature nor the saver uses it.
                [creator] = objects.trace_names(
                    objects.children(number)["_create_resource"]
                )
                return self.call(creator, []).outputs[0]
        raise UnimplementedError(
            f"the model's graph has no tensor for its {objects.kind(number)} "
            f"{objects.paths.get(number, number)!r}"
        )

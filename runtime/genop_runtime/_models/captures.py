"""The tensors that stand for a model's saved objects, and calls that pass them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from .. import _ops as ops
from .. import dtypes, protos
from .._core.function import Function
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
from .restoring import MUST_COMPILE, asset_path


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
        captures = map(self.tensor, self._objects.traces[trace].bound_inputs)
        inputs = {f"input_{n}": x for n, x in enumerate([*arguments, *captures])}
        name = self.store.fresh_prefix("genop/call")
        node = _call_node(name, function, inputs)
        data = protos.new("GraphDef", node=[node]).SerializeToString()
        self.session.graph.import_graph_def(data, input_map=inputs)
        return self.session.graph[name]

    def _build(self, number: int) -> Tensor:
        objects, saved = self._objects, self._objects.nodes[number]
        match objects.kind(number):
            case "constant":
                return self.session.graph.tensor(saved.constant.operation)
            case "asset":
                index = saved.asset.asset_file_def_index
                asset = objects.meta_graph.asset_file_def[index]
                return self.scope.constant(asset_path(self._folder, asset))
            case "resource":  # Neither a signature nor the saver uses it.
                create = objects.children(number)["_create_resource"]
                [creator] = objects.trace_names(create)
                return self.call(creator, []).outputs[0]
        raise UnimplementedError(
            f"the model's graph has no tensor for its {objects.kind(number)} "
            f"{objects.paths.get(number, number)!r}"
        )


def _call_node(
    name: str, function: Function, inputs: Mapping[str, Tensor]
) -> protos.NodeDef:
    """By hand, since no generated function can set the attr that asks for XLA."""
    fields: dict[str, dict[str, object]] = {
        "f": {"func": {"name": function.name}},
        "Tin": {"list": {"type": [x.dtype.code for x in inputs.values()]}},
        "Tout": {"list": {"type": [dtype.code for dtype in function.output_dtypes]}},
    }
    # protobuf 4 takes no dict for a map's value.
    attrs = {key: protos.new("AttrValue", **value) for key, value in fields.items()}
    own = protos.parse("FunctionDef", function.definition).attr
    if MUST_COMPILE in own:
        attrs[MUST_COMPILE] = own[MUST_COMPILE]
    return protos.new(
        "NodeDef", name=name, op="StatefulPartitionedCall", input=[*inputs], attr=attrs
    )

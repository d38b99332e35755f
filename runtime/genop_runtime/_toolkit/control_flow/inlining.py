"""Adding a FunctionBody's nodes to a graph, for `build` and for the backward pass."""

from collections.abc import Sequence
from itertools import count, islice
from typing import cast

from ..._binding import Operation, Scope, Tensor
from ..._binding.c.tf_graph import Output
from ..._binding.core.arguments import as_tensor
from ..._binding.core.graph_backend import GraphBackend
from ..._binding.protos import decoding as values
from ..support.markers import SAVED_GRADIENT
from .call_nodes import add_node
from .function_bodies import BodyNode, BodyTensor, FunctionBody

_SHAPES = "_output_shapes"
_NOT_COPIED = "_class", _SHAPES  # Colocation names nodes of the original graph.


class Inliner:
    """Adds nodes of any op type to a scope, given tensors for a body's arguments."""

    def __init__(self, scope: Scope, arguments: Sequence[Tensor]) -> None:
        self._scope = scope
        self._backend = cast(GraphBackend, scope.backend)
        self._arguments = arguments
        self._operations: dict[BodyNode, Operation] = {}
        self._outputs: dict[BodyNode, list[Tensor]] = {}

    def tensor(self, x: BodyTensor) -> Tensor:
        """Return the scope's tensor for an argument, or for an added node's output."""
        if x.node:
            return self._outputs[x.node][x.index]
        return as_tensor(self._scope, self._arguments[x.index])

    def substitute(self, node: BodyNode, outputs: list[Tensor]) -> None:
        """Use these tensors for a node's outputs, in place of adding it."""
        self._outputs[node] = outputs

    def add_body(self, body: FunctionBody) -> Operation:
        """Add every node, and return the last. Repeated names get a free suffix."""
        taken, used = {node.name for node in body.nodes}, set()
        for node in body.nodes:
            if (name := node.name) in used:
                names = (f"{node.name}_{suffix}" for suffix in count(1))
                taken.add(name := next(each for each in names if each not in taken))
            used.add(name)
            self.add(node, name)
        return self._operations[body.nodes[-1]]

    def add(
        self, node: BodyNode, name: str, attrs_from: BodyNode | None = None
    ) -> list[Tensor]:
        """Add a node, optionally with another's attrs, and return its outputs."""
        scope, backend, attrs_from = self._scope, self._backend, attrs_from or node
        if control_inputs := list(map(self._control_input, node.control_inputs)):
            scope = scope.with_control_dependencies(*control_inputs)
        if node.device:
            scope = scope.with_device(node.device)
        attrs = [
            (key.encode(), value.SerializeToString())
            for key, value in attrs_from.attrs.items()
            if key not in _NOT_COPIED
        ]
        functions = attrs_from.functions
        if SAVED_GRADIENT in node.attrs:
            functions = [node.find_function(node.attrs[SAVED_GRADIENT].s.decode())]
        call = node.type.encode(), name.encode(), self._grouped_inputs(node), attrs
        added = add_node(backend, scope.placement, *call, functions)
        self._operations[node] = backend.operation(added)
        self._outputs[node] = outputs = self._operations[node].outputs
        saved = node.attrs[_SHAPES].list.shape if _SHAPES in node.attrs else ()
        for y, shape in zip(outputs, saved):  # Python may have known more than C++.
            if y.shape is None and not y.dtype.is_opaque:
                y.set_shape(values.shape(shape))
        for y in outputs:
            y.scope = self._scope
        return outputs

    def _control_input(self, source: BodyNode | BodyTensor) -> Operation | Tensor:
        if isinstance(source, BodyNode):
            return self._operations[source]
        return self.tensor(source)

    def _grouped_inputs(self, node: BodyNode) -> list[Output | list[Output]]:
        """Return a node's inputs, with those of each list argument together."""
        rest = (self.tensor(x).output for x in node.inputs)
        grouped: list[Output | list[Output]] = []
        for arg in node.op_def.input_arg:
            if name := arg.number_attr or arg.type_list_attr:
                default = next(a for a in node.op_def.attr if a.name == name)
                value = (
                    node.attrs[name] if name in node.attrs else default.default_value
                )
                length = value.i if arg.number_attr else len(value.list.type)
                grouped.append(list(islice(rest, length)))
            else:
                grouped.append(next(rest))
        return grouped

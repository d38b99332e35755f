"""The backend that adds a node to a graph for each op."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NoReturn, TypeAlias, cast

from ..base import dtypes
from ..base.dtype import BY_CODE, from_code
from ..base.dtypes import DType
from ..base.errors import ArgumentTypeError, Error, InvalidArgumentError
from ..base.extension import with_c_implementation
from ..c.tf_graph import EncodedAttr, Node, Output, add_simple_node, dtype_code, type_of
from ..graphs.state import GraphState
from ..op_defs.attrs import encode_string, encode_type
from ..op_defs.op import AnyOp, Op, Plan, Result
from ..values.encoding import encode_tensor
from ..values.fields import AttrValue
from ..values.host import Array
from ..values.names import is_default_cpu
from ..values.op_traits import (
    FILE_READERS,
    LOWERING_ATTRS,
    PLACEHOLDERS,
    RESOURCE_VARIABLE,
)
from ..values.shapes import Shape, ShapeLike, from_dims, to_dims
from ..values.wire import nested
from .arguments import flatten_operands
from .backend import Backend, Placement
from .operation import Operation, operations
from .scope import NO_PLACEMENT, Scope
from .tensor import Tensor

if TYPE_CHECKING:
    from .graph import Graph

Inputs: TypeAlias = Sequence[Output | list[Output]]

_DTYPE_ATTRS = {d: (b"dtype", encode_type(d)) for d in BY_CODE.values()}
_MAX_CONTROL_INPUTS = 16
"""Beyond this many, they are grouped by a NoOp, so a chain adds linearly many edges."""

_new_tensor = with_c_implementation(Tensor)


class GraphBackend(Backend[Tensor]):
    """Builds plain dataflow: a node waits only for its inputs and control inputs."""

    owner: GraphState

    def __init__(self, graph: Graph, state: GraphState) -> None:
        self._graph = graph
        self.owner = state
        self.root = state.root or state
        # Subclasses override `add` and `add_node`.
        self._has_fast_path = type(self) is GraphBackend and type(state) is GraphState

    @property
    def graph(self) -> Graph:
        return self._graph

    def execute(
        self,
        scope: Scope,
        op: Op[Result],
        plan: Plan,
        name: bytes,
        operands: Sequence[Tensor | list[Tensor]],
    ) -> Result:
        state, placement = self.owner, scope.placement
        is_default = placement is NO_PLACEMENT or not any(placement[1:])
        if is_default and self._has_fast_path and plan.is_simple and not op.takes_lists:
            flat: Sequence[Tensor] = operands  # type: ignore[assignment]
            name, attrs = placement.prefix + name, plan.encoded_attrs
            with state.lock:
                node = add_simple_node(state, op.c_type, name, flat, attrs)
        else:
            node = self._add_call(placement, op, plan, name, operands)
        if op.returns_tensor:
            return _new_tensor(scope, state, (node, 0), plan.dtypes[0])  # type: ignore[return-value]
        return self.results(scope, op, plan, node)

    def results(self, scope: Scope, op: Op[Result], plan: Plan, node: Node) -> Result:
        """Return a new node's outputs, as its op's function does."""
        if not op.outputs:
            return cast(Result, self.operation(node))
        numbered = enumerate(plan.dtypes)
        outputs = [_new_tensor(scope, self.owner, (node, i), d) for i, d in numbered]
        return op.pack(outputs, plan.lengths)

    def constant(self, scope: Scope, array: Array, dtype: DType, name: bytes) -> Tensor:
        state, placement = self.owner, scope.placement
        value = nested(AttrValue.tensor, encode_tensor(array, dtype))
        attrs = _DTYPE_ATTRS[dtype], (b"value", value)
        name = placement.prefix + (name or b"Const")
        with state.lock:
            is_default = placement is NO_PLACEMENT or not any(placement[1:])
            if is_default and self._has_fast_path:
                node = add_simple_node(state, b"Const", name, (), attrs)
            else:
                node = self.add(placement, b"Const", state.fresh_name(name), (), attrs)
        return _new_tensor(scope, state, (node, 0), dtype)

    def add(
        self,
        placement: Placement,
        op_type: bytes,
        name: bytes,
        inputs: Inputs,
        attrs: Iterable[EncodedAttr],
    ) -> Node:
        """Add a node. The caller has held the lock since it chose the name."""
        state, (_, device, control_inputs, colocations) = self.owner, placement
        if device and not is_default_cpu(device.decode()):
            state.uses_other_devices = True
            may_move = self.depth or op_type.decode() not in LOWERING_ATTRS
            if b"XLA_" in device and may_move and _has_variants(op_type, inputs):
                device = device.replace(b"XLA_", b"")
        if op_type.decode() in FILE_READERS and self._may_fold(
            file := cast(Output, inputs[0])
        ):
            inputs = self.unfoldable(file), *inputs[1:]
        return state.add_node(
            op_type,
            name,
            inputs,
            attrs,
            device,
            self._nodes(control_inputs) if control_inputs else (),
            self._nodes(colocations) if colocations else (),
        )

    def capture(self, scope: Scope, tensor: Tensor) -> Tensor:
        return self.checked_tensor(tensor)

    def wait_for(self, placement: Placement, ops: Sequence[object]) -> Placement:
        earlier = placement.control_inputs
        if len(earlier) > _MAX_CONTROL_INPUTS:
            with self.owner.lock:
                name = self.owner.fresh_name(placement.prefix + b"ControlDependencies")
                earlier = (self.operation(self.add(placement, b"NoOp", name, (), ())),)
        control_inputs = self._checked_operations((*earlier, *ops))
        return placement._replace(control_inputs=control_inputs)

    def colocate(self, placement: Placement, ops: Sequence[object]) -> Placement:
        return placement._replace(colocations=self._checked_operations(ops))

    def fresh_prefix(self, base: str) -> str:
        return self.owner.fresh_prefix(base)

    @property
    def nodes(self) -> GraphBackend:
        return self

    def shape(self, tensor: Tensor) -> Shape | None:
        dims = self.owner.dims(tensor.output)
        return None if dims is None else from_dims(dims)

    def set_shape(self, tensor: Tensor, shape: ShapeLike) -> None:
        if (dims := to_dims(shape)) is not None:
            try:
                self.owner.set_dims(tensor.output, dims)
            except Error as error:
                raise error.within(tensor.name) from None
            self.owner.shape_revision += 1

    def consumers(self, tensor: Tensor) -> list[Operation]:
        return operations(self._graph, self.owner, self.owner.consumers(tensor.output))

    def operation(self, node: Node) -> Operation:
        return Operation(self._graph, self.owner, node)

    def checked_tensor(self, tensor: object) -> Tensor:
        """Raise for another graph's tensor, which TensorFlow would look up by name."""
        if not isinstance(tensor, Tensor):
            raise ArgumentTypeError(f"expected a Tensor, got {tensor!r}")
        if tensor.owner is not self.owner:
            _raise_foreign(tensor)
        return tensor

    def checked_operation(self, operation: object) -> Operation:
        if isinstance(operation, Tensor):
            return self.operation(self.checked_tensor(operation).output[0])
        if not isinstance(operation, Operation):
            raise ArgumentTypeError(f"expected an Operation, got {operation!r}")
        if operation.owner is not self.owner:
            _raise_foreign(operation)
        return operation

    def _add_call(
        self,
        placement: Placement,
        op: AnyOp,
        plan: Plan,
        name: bytes,
        operands: Sequence[Tensor | list[Tensor]],
    ) -> Node:
        state, attrs = self.owner, plan.encoded_attrs
        if op.has_refs:  # An op that writes a ref variable must be colocated with it.
            pairs = zip(op.inputs, operands)
            if refs := flatten_operands(x for arg, x in pairs if arg.ref):
                targets = *placement.colocations, *refs
                placement = self.colocate(placement._replace(device=b""), targets)
        with state.lock:
            name = state.fresh_name(placement.prefix + name)
            # Other resources default to their node's name.
            if plan.unnamed_resource and op.type == RESOURCE_VARIABLE:
                shared_name = encode_string(self._variable_name(name))
                attrs = *attrs, (b"shared_name", shared_name)
            return self.add(placement, op.c_type, name, outputs_of(operands), attrs)

    def _may_fold(self, x: Output) -> bool:
        """Whether TensorFlow may find that `x` is constant."""
        return type_of(x[0]) not in PLACEHOLDERS

    def unfoldable(self, x: Output) -> Output:
        """Pass `x` through a stateful op. A file with a constant name is read once."""
        if from_code(dtype_code(x)).is_opaque:
            return x
        name = self.owner.fresh_name(b"GuaranteeConst")
        return self.owner.add_node(b"GuaranteeConst", name, [x], (), b"", (), ()), 0

    def _variable_name(self, node_name: bytes) -> bytes:
        return node_name

    def _checked_operations(self, ops: Iterable[object]) -> tuple[Operation, ...]:
        return tuple(dict.fromkeys(map(self.checked_operation, ops)))

    def _nodes(self, ops: Iterable[Operation]) -> list[Node]:
        return [self.checked_operation(op).node for op in ops]


def outputs_of(operands: Sequence[Tensor | list[Tensor]]) -> Inputs:
    return [
        [t.output for t in x] if isinstance(x, list) else x.output for x in operands
    ]


def _has_variants(op_type: bytes, inputs: Inputs) -> bool:
    """Whether a node uses a TensorList or the like, which cannot leave XLA's code."""
    codes = map(dtype_code, flatten_operands(inputs))
    return b"TensorList" in op_type or dtypes.variant.code in codes


def _raise_foreign(item: Tensor | Operation) -> NoReturn:
    if not isinstance(owner := item.owner, GraphState):
        raise InvalidArgumentError(
            "an eager result cannot be used in a graph: pass a tensor's .numpy()"
        )
    hint = ": return it from the function, loop or branch" if owner.root else ""
    raise InvalidArgumentError(f"{item.name!r} belongs to another graph{hint}")

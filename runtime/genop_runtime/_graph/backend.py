"""The backend that adds a node to a graph for each op."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NoReturn, cast

from .. import dtypes
from .._c.graphs import EncodedAttr, Node, Output, add_simple_node, dtype_code, type_of
from .._core.attrs import encode_string, encode_type
from .._core.backend import Backend, Placement
from .._core.binding import flatten_operands
from .._core.function import Function
from .._core.lowering import may_have_gpu, request_lowering
from .._core.op import AnyOp, Op, Plan, Result
from .._core.operation import Operation
from .._core.scope import NO_PLACEMENT, Scope
from .._core.tensor import Tensor
from .._extension import with_c_implementation
from .._values.encoding import encode_tensor
from .._values.fields import AttrValue
from .._values.host import Array
from .._values.names import is_default_cpu
from .._values.op_traits import traits
from .._values.shapes import Shape, ShapeLike, from_dims, to_dims
from .._values.wire import nested
from ..dtypes import BY_CODE, DType
from ..errors import ArgumentTypeError, Error, InvalidArgumentError
from .state import GraphState
from .views import GraphOperation, sorted_ops

if TYPE_CHECKING:
    from .graph import Graph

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
        self._has_fast_path = type(self) is GraphBackend  # Subclasses override `add`.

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
        if not op.outputs:
            return cast(Result, self.operation(node))
        outputs = [
            _new_tensor(scope, state, (node, i), d) for i, d in enumerate(plan.dtypes)
        ]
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
        inputs: Sequence[Output | list[Output]],
        attrs: Iterable[EncodedAttr],
        functions: Sequence[Function] = (),
    ) -> Node:
        """Add a node. The caller has held the lock since it chose the name."""
        state, (_, device, control_inputs, colocations) = self.owner, placement
        if device and not is_default_cpu(device.decode()):
            state.uses_other_devices = True
            if b"XLA_" in device and not functions and _has_variants(op_type, inputs):
                device = device.replace(b"XLA_", b"")
        is_lowered = False
        if functions:
            state.uses_other_devices |= any(
                function.uses_other_devices for function in functions
            )
            if is_lowered := state.uses_other_devices or may_have_gpu():
                attrs, functions = request_lowering(op_type, attrs, functions)
            for function in functions:
                state.add_function(function)
            sources = (traits(type_of(node)) for node, _ in flatten_operands(inputs))
            has_fed_input = any(source.is_placeholder for source in sources)
            op_type = node_type(op_type, functions, may_fold=not has_fed_input)
        if (is_lowered or self.depth) and op_type in (b"If", b"StatelessIf"):
            inputs = self._scalar_bool(cast(Output, inputs[0])), *inputs[1:]
            attrs = [attr for attr in attrs if attr[0] != b"Tcond"]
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
        return sorted_ops(self._graph, self.owner, self.owner.consumers(tensor.output))

    def operation(self, node: Node) -> GraphOperation:
        return GraphOperation(self._graph, self.owner, node)

    def checked_tensor(self, tensor: object) -> Tensor:
        """Raise for another graph's tensor, which TensorFlow would look up by name."""
        if not isinstance(tensor, Tensor):
            raise ArgumentTypeError(f"expected a Tensor, got {tensor!r}")
        if tensor.owner is not self.owner:
            _raise_foreign(tensor)
        return tensor

    def checked_operation(self, operation: object) -> GraphOperation:
        if isinstance(operation, Tensor):
            return self.operation(self.checked_tensor(operation).output[0])
        if not isinstance(operation, Operation):
            raise ArgumentTypeError(f"expected an Operation, got {operation!r}")
        if operation.owner is not self.owner:
            _raise_foreign(operation)
        return cast(GraphOperation, operation)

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
        inputs: list[Output | list[Output]] = []
        for x in operands:
            inputs.append([t.output for t in x] if isinstance(x, list) else x.output)
        with state.lock:
            name = state.fresh_name(placement.prefix + name)
            # Other resources default to their node's name.
            if plan.unnamed_resource and op.traits.is_resource_variable:
                shared_name = encode_string(self._variable_name(name))
                attrs = *attrs, (b"shared_name", shared_name)
            return self.add(placement, op.c_type, name, inputs, attrs, plan.functions)

    def _scalar_bool(self, x: Output) -> Output:
        """Convert an If's condition to the only kind that a lowered If accepts."""
        state = self.owner
        if dtype_code(x) == dtypes.bool.code and state.dims(x) == []:
            return x
        name = state.fresh_name(b"ToBool")
        return state.add_node(b"ToBool", name, [x], (), b"/cpu:0", (), ()), 0

    def _variable_name(self, node_name: bytes) -> bytes:
        return node_name

    def _checked_operations(self, ops: Iterable[object]) -> tuple[Operation, ...]:
        return tuple(dict.fromkeys(map(self.checked_operation, ops)))

    def _nodes(self, ops: Iterable[Operation]) -> list[Node]:
        return [self.checked_operation(op).node for op in ops]


def node_type(
    op_type: bytes, functions: Sequence[Function], *, may_fold: bool
) -> bytes:
    """Return `op_type`, or its stateful variant. See Note [Order of stateful ops].

    TensorFlow deduplicates and constant-folds stateless nodes, whatever their functions
    do. The first would drop a side effect, and folding a long loop overflows the stack.
    """
    if functions and (op_traits := traits(op_type.decode())).stateful_variant:
        if (op_traits.is_loop and may_fold) or any(f.is_stateful for f in functions):
            return op_traits.stateful_variant.encode()
    return op_type


def _has_variants(op_type: bytes, inputs: Sequence[Output | list[Output]]) -> bool:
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

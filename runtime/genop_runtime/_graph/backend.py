"""Carrying out an op by adding its node."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NoReturn, cast

from .._c.graphs import Node, Output, Setting, add_named, type_of
from .._core.attrs import encode_string, encode_type
from .._core.backend import Backend, Placement
from .._core.binding import flatten_operands
from .._core.function import Function
from .._core.op import AnyOp, Op, Plan, Result
from .._core.operation import Operation
from .._core.scope import ANYWHERE, Scope
from .._core.tensor import Tensor
from .._twins import twinned
from .._values.encoding import encode_tensor
from .._values.facts import facts
from .._values.fields import AttrValue
from .._values.host import Array
from .._values.shapes import Shape, ShapeLike, from_dims, to_dims
from .._values.wire import nested
from ..dtypes import BY_CODE, DType
from ..errors import ArgumentTypeError, Error, InvalidArgumentError
from .store import Store
from .views import GraphOperation, by_name

if TYPE_CHECKING:
    from .graph import Graph

_DTYPE_SETTINGS = {d: (b"dtype", encode_type(d)) for d in BY_CODE.values()}
_MAX_CONTROL_INPUTS = 16
"""Beyond this, one node waits for the earlier ones, so that a chain stays linear."""

_new_tensor = twinned(Tensor)


class GraphBackend(Backend[Tensor]):
    """Plain dataflow: a node waits only for its inputs and control inputs."""

    owner: Store

    def __init__(self, graph: Graph, store: Store) -> None:
        self._graph = graph
        self.owner = store
        self.root = store.root or store
        self._is_plain = type(self) is GraphBackend  # Others must see each `add`.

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
        store, placement = self.owner, scope.placement
        is_plain = self._is_plain and (placement is ANYWHERE or not any(placement[1:]))
        if is_plain and plan.is_plain and not op.takes_lists:
            flat: Sequence[Tensor] = operands  # type: ignore[assignment]
            with store.lock:
                node = add_named(
                    store, op.c_type, placement.prefix + name, flat, plan.settings
                )
        else:
            node = self._add_call(placement, op, plan, name, operands)
        if op.gives_tensor:
            return _new_tensor(scope, store, (node, 0), plan.dtypes[0])  # type: ignore[return-value]
        if not op.outputs:
            return cast(Result, self.operation(node))
        outputs = [
            _new_tensor(scope, store, (node, i), d) for i, d in enumerate(plan.dtypes)
        ]
        return op.pack(outputs, plan.lengths)

    def constant(self, scope: Scope, array: Array, dtype: DType, name: bytes) -> Tensor:
        store, placement = self.owner, scope.placement
        value = nested(AttrValue.tensor, encode_tensor(array, dtype))
        settings = _DTYPE_SETTINGS[dtype], (b"value", value)
        name = placement.prefix + (name or b"Const")
        with store.lock:
            if self._is_plain and (placement is ANYWHERE or not any(placement[1:])):
                node = add_named(store, b"Const", name, (), settings)
            else:
                node = self.add(
                    placement, b"Const", store.fresh_name(name), (), settings
                )
        return _new_tensor(scope, store, (node, 0), dtype)

    def add(
        self,
        placement: Placement,
        op_type: bytes,
        name: bytes,
        inputs: Sequence[Output | list[Output]],
        settings: Iterable[Setting],
        functions: Sequence[Function] = (),
    ) -> Node:
        """Add a node. The caller holds the lock, from before it chose the name."""
        if functions:
            for function in functions:
                self.owner.add_function(function)
            sources = (facts(type_of(node)) for node, _ in flatten_operands(inputs))
            is_fed = any(source.is_fed for source in sources)
            op_type = node_type(op_type, functions, may_fold=not is_fed)
        _, device, control_inputs, colocations = placement
        return self.owner.add_node(
            op_type,
            name,
            inputs,
            settings,
            device,
            self._nodes(control_inputs) if control_inputs else (),
            self._nodes(colocations) if colocations else (),
        )

    def adopt(self, scope: Scope, tensor: Tensor) -> Tensor:
        return self.own_tensor(tensor)

    def after(self, placement: Placement, ops: Sequence[object]) -> Placement:
        earlier = placement.control_inputs
        if len(earlier) > _MAX_CONTROL_INPUTS:
            with self.owner.lock:
                name = self.owner.fresh_name(placement.prefix + b"ControlDependencies")
                earlier = (self.operation(self.add(placement, b"NoOp", name, (), ())),)
        return placement._replace(control_inputs=self._own((*earlier, *ops)))

    def beside(self, placement: Placement, ops: Sequence[object]) -> Placement:
        return placement._replace(colocations=self._own(ops))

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
        return by_name(self._graph, self.owner, self.owner.consumers(tensor.output))

    def operation(self, node: Node) -> GraphOperation:
        return GraphOperation(self._graph, self.owner, node)

    def own_tensor(self, tensor: object) -> Tensor:
        """Check ownership: TensorFlow would take a local namesake for a stranger."""
        if not isinstance(tensor, Tensor):
            raise ArgumentTypeError(f"expected a Tensor, got {tensor!r}")
        if tensor.owner is not self.owner:
            _refuse(tensor)
        return tensor

    def own_operation(self, operation: object) -> GraphOperation:
        if isinstance(operation, Tensor):
            return self.operation(self.own_tensor(operation).output[0])
        if not isinstance(operation, Operation):
            raise ArgumentTypeError(f"expected an Operation, got {operation!r}")
        if operation.owner is not self.owner:
            _refuse(operation)
        return cast(GraphOperation, operation)

    def _add_call(
        self,
        placement: Placement,
        op: AnyOp,
        plan: Plan,
        name: bytes,
        operands: Sequence[Tensor | list[Tensor]],
    ) -> Node:
        store, settings = self.owner, plan.settings
        if op.has_refs:  # An op that changes a ref variable can run only beside it.
            if refs := flatten_operands(
                x for arg, x in zip(op.inputs, operands) if arg.ref
            ):
                targets = *placement.colocations, *refs
                placement = self.beside(placement._replace(device=b""), targets)
        inputs: list[Output | list[Output]] = []
        for x in operands:
            inputs.append([t.output for t in x] if isinstance(x, list) else x.output)
        with store.lock:
            name = store.fresh_name(placement.prefix + name)
            # Other resources go by their node's name without being told.
            if plan.unnamed_resource and op.facts.is_resource_variable:
                shared_name = encode_string(self._variable_name(name))
                settings = *settings, (b"shared_name", shared_name)
            return self.add(
                placement, op.c_type, name, inputs, settings, plan.functions
            )

    def _variable_name(self, node_name: bytes) -> bytes:
        return node_name

    def _own(self, ops: Iterable[object]) -> tuple[Operation, ...]:
        return tuple(dict.fromkeys(map(self.own_operation, ops)))

    def _nodes(self, ops: Iterable[Operation]) -> list[Node]:
        return [self.own_operation(op).node for op in ops]


def node_type(
    op_type: bytes, functions: Sequence[Function], *, may_fold: bool
) -> bytes:
    """TensorFlow merges and folds stateless nodes, whatever their functions do.

    Merging would drop an effect, and folding a long loop overflows the stack.
    """
    if functions and (known := facts(op_type.decode())).stateful_twin:
        if (known.loops and may_fold) or any(f.is_stateful for f in functions):
            return known.stateful_twin.encode()
    return op_type


def _refuse(stranger: Tensor | Operation) -> NoReturn:
    if not isinstance(owner := stranger.owner, Store):
        raise InvalidArgumentError(
            "an eager result cannot be used in a graph: pass a tensor's .numpy()"
        )
    hint = ": return it from the function, loop or branch" if owner.root else ""
    raise InvalidArgumentError(f"{stranger.name!r} belongs to another graph{hint}")

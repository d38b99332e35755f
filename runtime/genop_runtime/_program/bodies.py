"""The body of a function, loop or branch, while it is traced.

A body gives the same result as it would eagerly: each stateful op waits for the one
before, and the last always runs. An outer tensor becomes a further argument.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from .. import _ops as ops
from .. import dtypes
from .._c.functions import graph_to_function
from .._c.graphs import Node, Output, Setting, output_count
from .._core.backend import Placement
from .._core.function import Function
from .._core.op import Op, Plan, Result
from .._core.operation import Operation
from .._core.scope import Scope
from .._core.tensor import Tensor
from .._graph.backend import GraphBackend, node_type
from .._graph.graph import Graph, backend_of
from .._graph.store import Store
from .._values.facts import ANONYMOUS, facts
from .._values.shapes import Shape, ShapeLike
from ..dtypes import DType
from ..registry import op_def

Path = tuple[int, ...]
"""Which body this is within its outer body, which that is within its own, and so on."""


class Body(GraphBackend):
    """A backend for one function's graph.

    Args:
        outer: The scope of the op that will call it, if that is known.
        path: Given, if the body is being traced again.
    """

    def __init__(self, outer: Scope | None = None, path: Path | None = None) -> None:
        store = backend_of(graph := Graph()).owner
        store.root = outer.backend.root if outer else object()
        super().__init__(graph, store)
        self.depth = outer.backend.depth + 1 if outer else 1
        self.captures: dict[Tensor, Tensor] = {}
        self.awaited: dict[Operation, None] = {}
        self._uses_state = False
        self.spans_devices = False
        self.path: Path = path or ()
        self.loop_shapes: dict[Path, list[Shape | None]] = {}
        """What earlier traces learnt of the loops in the outermost body."""
        self._children = 0
        self._outer = outer
        self._arguments: list[Tensor] = []
        self._last_effect: tuple[Operation, ...] = ()
        if outer and isinstance(parent := outer.backend, Body):
            self.path = path or parent.next_path()
            self.loop_shapes = parent.loop_shapes
        self.scope: Scope = Scope(graph)
        self.scope.backend = self
        self.scope.placement = Placement(
            device=outer.placement.device if outer else b""
        )

    def next_path(self) -> Path:
        self._children += 1
        return *self.path, self._children

    def argument(self, dtype: DType, shape: ShapeLike = None) -> Tensor:
        self._arguments.append(argument := self._placeholder(dtype, shape))
        return argument

    def adopt(self, scope: Scope, tensor: Tensor) -> Tensor:
        if tensor.owner is self.owner:
            return tensor
        with self.owner.lock:
            if tensor not in self.captures:
                inner = self._placeholder(tensor.dtype, tensor.shape)
                self.captures[tensor] = inner
                if tensor.dtype is dtypes.resource and isinstance(tensor.owner, Store):
                    if data := tensor.owner.handle_data(tensor.output):
                        self.owner.set_handle_data(inner.output, data)
            return self.captures[tensor]

    def after(self, placement: Placement, ops: Sequence[object]) -> Placement:
        for op in filter(self._is_outer, ops):  # The op that calls the body waits.
            if isinstance(op, Tensor | Operation) and isinstance(op.owner, Store):
                self.awaited[op.op if isinstance(op, Tensor) else op] = None
        return super().after(placement, [op for op in ops if not self._is_outer(op)])

    def beside(self, placement: Placement, ops: Sequence[object]) -> Placement:
        return super().beside(placement, [op for op in ops if not self._is_outer(op)])

    def execute(
        self,
        scope: Scope,
        op: Op[Result],
        plan: Plan,
        name: bytes,
        operands: Sequence[Tensor | list[Tensor]],
    ) -> Result:
        if op.facts.is_fed and (outer := self._outer) and not operands:
            # Feeds reach only the outermost graph.
            return outer.backend.execute(outer, op, plan, name, ())
        # A stateful copy of a file's name keeps the read from being folded. A function
        # that only reads has none, or a dataset that maps it could not be serialized.
        if op.facts.reads_files and (self._outer or self._uses_state):
            operands = ops.guarantee_const(scope, operands[0]), *operands[1:]
        return super().execute(scope, op, plan, name, operands)

    def add(
        self,
        placement: Placement,
        op_type: bytes,
        name: bytes,
        inputs: Sequence[Output | list[Output]],
        settings: Iterable[Setting],
        functions: Sequence[Function] = (),
    ) -> Node:
        # The graph that calls the body will need their definitions; this one does not.
        self.owner.traced.update((function.name, function) for function in functions)
        self.spans_devices |= placement.device not in (b"", self.scope.placement.device)
        op_type = node_type(op_type, functions, may_fold=True)
        calls_state = any(function.is_stateful for function in functions)
        if not (calls_state or has_effects(op_type.decode())):
            return super().add(placement, op_type, name, inputs, settings)
        waits = tuple(dict.fromkeys(placement.control_inputs + self._last_effect))
        placement = placement._replace(control_inputs=waits)
        node = super().add(placement, op_type, name, inputs, settings)
        self._last_effect = (self.operation(node),)
        self._uses_state |= not facts(op_type.decode()).reads_files
        return node

    def finish(
        self,
        name: str,
        results: Sequence[Tensor],
        captures: Sequence[Tensor] | None = None,
    ) -> Function:
        """End the trace.

        Args:
            results: Tensors of this body.
            captures: What it takes after its arguments, if it shares them with others.
        """
        captures = tuple(self.captures if captures is None else captures)
        inputs = [*self._arguments, *(self.adopt(self.scope, x) for x in captures)]
        store = self.owner
        if self._last_effect:  # Grappler drops a control edge that doubles a data edge.
            last = self.scope.with_control_dependencies(*self._last_effect)
            results = [ops.identity(last, tensor) for tensor in results]
        self.scope.family.end("its function, loop or branch has been traced already")
        # Imported nodes bypass `add`, but one without outputs exists for its effect.
        effects = [self.own_operation(op).node for op in self._last_effect]
        effects += (
            n
            for n in store.nodes()
            if not (output_count(n) or store.control_outputs(n))
        )
        name, definition = graph_to_function(
            store,
            re.sub(r"[^A-Za-z0-9_]|^[^A-Za-z]+", "", name) or "function",
            [tensor.output for tensor in inputs],
            [self.own_tensor(tensor).output for tensor in results],
            list(dict.fromkeys(effects)),
        )
        return Function(
            name,
            tuple(tensor.dtype for tensor in self._arguments),
            tuple(tensor.dtype for tensor in results),
            definition,
            {name: store.function(name) for name in (*store.traced, *store.imported)},
            bool(effects),
            captures,
            tuple(self.awaited),
        )

    def keep(self, returned: Iterable[object]) -> None:
        """Make the operations among `returned` run on every call."""
        if operations := [item for item in returned if isinstance(item, Operation)]:
            ops.no_op(self.scope.with_control_dependencies(*operations))

    def _placeholder(self, dtype: DType, shape: ShapeLike) -> Tensor:
        made = self.own_tensor(ops.placeholder(Scope(self.graph), dtype, shape=shape))
        made.scope = self.scope
        return made

    def _is_outer(self, op: object) -> bool:
        return isinstance(op, Tensor | Operation) and op.owner is not self.owner

    def _variable_name(self, node_name: bytes) -> bytes:
        return ANONYMOUS


@cache
def has_effects(op_type: str) -> bool:
    """Whether it matters when, and how often, an op runs."""
    if facts(op_type).reads_files:
        return True
    definition = op_def(op_type)
    takes_refs = any(arg.is_ref for arg in definition.input_arg)
    return bool(definition.is_stateful or takes_refs or not definition.output_arg)


def closed(function: Function) -> Function:
    """`function` as TensorFlow sees it, with its captures among its arguments."""
    taken = (*function.input_dtypes, *(tensor.dtype for tensor in function.captures))
    return replace(function, input_dtypes=taken, captures=(), awaited=())

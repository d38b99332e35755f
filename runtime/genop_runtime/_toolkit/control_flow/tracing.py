"""The backend that traces the body of a function, loop or branch into its own graph.

Note [Order of stateful ops]
A body must compute what it would eagerly, but TensorFlow orders nodes only by their
edges and prunes those that no result needs. So each op with side effects gets a control
edge from the one before it, and the last is a control output of the function. A node
that calls a stateful function uses the stateful form of its op (If, not StatelessIf),
so that Grappler never deduplicates it.

Grappler removes a control edge that a path of other edges implies. That path may cross
a call, and breaks if the call is later inlined or an If loses an unused input. So every
function is strict: its first effect waits for all its arguments, and its results wait
for its last effect. Without effects, the results wait for the arguments, and the first
result is a control output: a control edge from an inlined call waits only for those.
A loop's body need not be strict, since the loop's condition runs before and after it.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache

from ..._binding import DType, Operation, Scope, Tensor
from ..._binding.base import dtypes
from ..._binding.base.traversal import reachable
from ..._binding.c.tf_graph import EncodedAttr, Node, Output, output_count
from ..._binding.core.backend import Placement
from ..._binding.core.graph import Graph, backend_of
from ..._binding.core.graph_backend import GraphBackend, Inputs
from ..._binding.graphs.state import GraphState
from ..._binding.op_defs.op import Op, Plan, Result
from ..._binding.op_defs.registry import op_def
from ..._binding.values.op_traits import ANONYMOUS, FILE_READERS, PLACEHOLDERS
from ..._binding.values.shapes import Shape, ShapeLike
from .. import ops
from ..c.tf_function import add_control_edge, copy_handle_data, graph_to_function
from .function import GraphFunction, find_function

BodyPath = tuple[int, ...]
"""Identifies a nested body across retraces: its index in each enclosing body."""


class BodyBackend(GraphBackend):
    """Builds one function's graph. Outer tensors are captured as extra arguments.

    Args:
        outer: The scope of the op that will call it, if that is known.
        path: The earlier trace's path, if the body is being traced again.
    """

    def __init__(
        self, outer: Scope | None = None, path: BodyPath | None = None
    ) -> None:
        state = backend_of(graph := Graph()).owner
        state.root = outer.backend.root if outer else object()
        super().__init__(graph, state)
        self.depth = outer.backend.depth + 1 if outer else 1
        self.captures: dict[Tensor, Tensor] = {}
        """The placeholder for each outer tensor that the body uses."""
        self.awaited: dict[Operation, None] = {}  # Control inputs from outside.
        self.is_worth_lowering = False
        self._reads_named_files = False
        self.path: BodyPath = path or ()
        self.loop_shapes: dict[BodyPath, list[Shape | None]] = {}
        """The loop variables' shapes from earlier traces, shared by nested bodies."""
        self._children = 0
        self.outer = outer
        self._arguments: list[Tensor] = []
        self._first_effect: Node | None = None
        self._last_effect: tuple[Operation, ...] = ()
        if outer and isinstance(parent := outer.backend, BodyBackend):
            self.path = path or parent.next_path()
            self.loop_shapes = parent.loop_shapes
        self.scope: Scope = Scope(graph)
        self.scope.backend = self
        device = outer.placement.device if outer else b""
        self.scope.placement = Placement(device=device)

    def next_path(self) -> BodyPath:
        self._children += 1
        return *self.path, self._children

    def argument(self, dtype: DType, shape: ShapeLike = None) -> Tensor:
        self._arguments.append(argument := self._placeholder(dtype, shape))
        return argument

    def capture(self, scope: Scope, tensor: Tensor) -> Tensor:
        if tensor.owner is self.owner:
            return tensor
        with self.owner.lock:
            if tensor not in self.captures:
                inner = self._placeholder(tensor.dtype, tensor.shape)
                self.captures[tensor] = inner
                source = tensor.owner
                if tensor.dtype is dtypes.resource and isinstance(source, GraphState):
                    copy_handle_data(source, tensor.output, self.owner, inner.output)
            return self.captures[tensor]

    def wait_for(self, placement: Placement, ops: Sequence[object]) -> Placement:
        for op in filter(self._is_outer, ops):  # The calling op waits for these.
            if isinstance(op, Tensor | Operation) and isinstance(op.owner, GraphState):
                self.awaited[op.op if isinstance(op, Tensor) else op] = None
        return super().wait_for(placement, [op for op in ops if not self._is_outer(op)])

    def colocate(self, placement: Placement, ops: Sequence[object]) -> Placement:
        return super().colocate(placement, [op for op in ops if not self._is_outer(op)])

    def execute(
        self,
        scope: Scope,
        op: Op[Result],
        plan: Plan,
        name: bytes,
        operands: Sequence[Tensor | list[Tensor]],
    ) -> Result:
        if op.type in PLACEHOLDERS and (outer := self.outer) and not operands:
            # Feeds reach only the outermost graph.
            return outer.backend.execute(outer, op, plan, name, ())
        return super().execute(scope, op, plan, name, operands)

    def add(
        self,
        placement: Placement,
        op_type: bytes,
        name: bytes,
        inputs: Inputs,
        attrs: Iterable[EncodedAttr],
    ) -> Node:
        add = self.add_effect if must_be_ordered(op_type.decode()) else super().add
        return add(placement, op_type, name, inputs, attrs)

    def add_effect(
        self,
        placement: Placement,
        op_type: bytes,
        name: bytes,
        inputs: Inputs,
        attrs: Iterable[EncodedAttr],
    ) -> Node:
        """Add a node that every call runs, after the effects before it."""
        control_inputs = dict.fromkeys(placement.control_inputs + self._last_effect)
        placement = placement._replace(control_inputs=tuple(control_inputs))
        node = super().add(placement, op_type, name, inputs, attrs)
        self._first_effect = self._first_effect or node
        self._last_effect = (self.operation(node),)
        return node

    def finish(
        self,
        name: str,
        results: Sequence[Tensor],
        captures: Sequence[Tensor] | None = None,
        *,
        is_loop_body: bool = False,
        identity: Callable[[Scope, Tensor], Tensor] = ops.identity,
    ) -> GraphFunction:
        """End the trace, and return the function.

        Args:
            results: Tensors of this body.
            captures: The captures to take, if sibling bodies must all take the same.
            is_loop_body: Return the captures too, as a While requires.
            identity: Adds the node that returns a result after the last effect.
        """
        captures = tuple(self.captures if captures is None else captures)
        inputs = [*self._arguments, *(self.capture(self.scope, x) for x in captures)]
        state = self.owner
        if is_loop_body:
            results = [*results, *inputs[len(self._arguments) :]]
        else:
            done = self._strict_scope(inputs, len(results))
            results = [identity(done, tensor) for tensor in results]
        self.scope.error_state.close(
            "its function, loop or branch has been traced already"
        )
        # Imported nodes bypass `add`; one without outputs exists for its side effect.
        control_outputs = [self.checked_operation(op).node for op in self._last_effect]
        sinks = (node for node in state.nodes() if not output_count(node))
        control_outputs += (node for node in sinks if not state.control_outputs(node))
        is_stateful = bool(control_outputs)
        if results and not (is_stateful or is_loop_body):
            control_outputs = [results[0].output[0]]
        name, definition = graph_to_function(
            state,
            re.sub(r"[^A-Za-z0-9_]|^[^A-Za-z]+", "", name) or "function",
            [tensor.output for tensor in inputs],
            [self.checked_tensor(tensor).output for tensor in results],
            list(dict.fromkeys(control_outputs)),
        )
        return GraphFunction(
            name,
            tuple(tensor.dtype for tensor in self._arguments),
            tuple(tensor.dtype for tensor in results),
            definition,
            {
                name: find_function(state, name)
                for name in (*state.traced, *state.imported)
            },
            is_stateful,
            captures,
            tuple(self.awaited),
            state.uses_other_devices,
            self._reads_named_files,
            self.is_worth_lowering,
        )

    def ensure_run(self, returned: Iterable[object]) -> None:
        """Make the operations among `returned` run on every call."""
        if operations := [item for item in returned if isinstance(item, Operation)]:
            ops.no_op(self.scope.with_control_dependencies(*operations))

    def _may_fold(self, x: Output) -> bool:
        """Leave a name that comes from an argument for the caller to guard.

        A dataset passes no constants, and could not serialize a stateful op.
        """
        sources = reachable(
            [x[0]], lambda node: [n for n, _ in self.owner.inputs(node)]
        )
        if self.outer or not sources & {each.output[0] for each in self._arguments}:
            return True
        self._reads_named_files = True
        return False

    def _strict_scope(self, inputs: Sequence[Tensor], result_count: int) -> Scope:
        """Make the first effect wait for `inputs`, and return the results' scope."""
        state, arguments = self.owner, [tensor.output[0] for tensor in inputs]
        if self._first_effect:
            for argument in arguments:
                add_control_edge(state, argument, self._first_effect)
            return self.scope.with_control_dependencies(*self._last_effect)
        if arguments and result_count != 1:  # Not an edge for every pair.
            name = state.fresh_name(b"Arguments")
            arguments = [state.add_node(b"NoOp", name, (), (), b"", arguments, ())]
        return self.scope.with_control_dependencies(*map(self.operation, arguments))

    def _placeholder(self, dtype: DType, shape: ShapeLike) -> Tensor:
        tensor = ops.placeholder(Scope(self.graph), dtype, shape=shape)
        self.checked_tensor(tensor).scope = self.scope
        return tensor

    def _is_outer(self, op: object) -> bool:
        return isinstance(op, Tensor | Operation) and op.owner is not self.owner

    def _variable_name(self, node_name: bytes) -> bytes:
        return ANONYMOUS


@cache
def must_be_ordered(op_type: str) -> bool:
    """Whether an op must be kept and ordered. See Note [Order of stateful ops]."""
    if op_type in FILE_READERS:
        return True
    definition = op_def(op_type)
    takes_refs = any(arg.is_ref for arg in definition.input_arg)
    return bool(definition.is_stateful or takes_refs or not definition.output_arg)


def lift_captures(function: GraphFunction) -> GraphFunction:
    """Return `function` with its captures as trailing arguments."""
    input_dtypes = *function.input_dtypes, *(x.dtype for x in function.captures)
    return replace(function, input_dtypes=input_dtypes, captures=(), awaited=())

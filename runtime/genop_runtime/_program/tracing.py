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

from .. import DType, Function, Operation, Scope, Tensor, dtypes
from .. import _ops as ops
from .._c.functions import graph_to_function
from .._c.graphs import EncodedAttr, Node, Output, output_count
from .._core.backend import Placement
from .._core.op import Op, Plan, Result
from .._graph.backend import GraphBackend, node_type
from .._graph.graph import Graph, backend_of
from .._graph.state import GraphState
from .._values.op_traits import ANONYMOUS, traits
from .._values.shapes import Shape, ShapeLike
from ..registry import op_def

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
        self._file_reads: list[Node] = []
        self._uses_state = False  # Other than by reading files.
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
                    if data := source.handle_data(tensor.output):
                        self.owner.set_handle_data(inner.output, data)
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
        if op.traits.is_placeholder and (outer := self.outer) and not operands:
            # Feeds reach only the outermost graph.
            return outer.backend.execute(outer, op, plan, name, ())
        return super().execute(scope, op, plan, name, operands)

    def add(
        self,
        placement: Placement,
        op_type: bytes,
        name: bytes,
        inputs: Sequence[Output | list[Output]],
        attrs: Iterable[EncodedAttr],
        functions: Sequence[Function] = (),
    ) -> Node:
        # Only the graph that calls the body needs their definitions registered.
        self.owner.traced.update((function.name, function) for function in functions)
        self.owner.uses_other_devices |= any(
            function.uses_other_devices for function in functions
        )
        op_type = node_type(op_type, functions, may_fold=True)
        calls_stateful = any(function.is_stateful for function in functions)
        if not (calls_stateful or must_be_ordered(op_type.decode())):
            return super().add(placement, op_type, name, inputs, attrs)
        control_inputs = dict.fromkeys(placement.control_inputs + self._last_effect)
        placement = placement._replace(control_inputs=tuple(control_inputs))
        node = super().add(placement, op_type, name, inputs, attrs)
        self._first_effect = self._first_effect or node
        self._last_effect = (self.operation(node),)
        if traits(op_type.decode()).reads_files:
            self._file_reads.append(node)
        else:
            self._uses_state = True
        return node

    def finish(
        self,
        name: str,
        results: Sequence[Tensor],
        captures: Sequence[Tensor] | None = None,
        *,
        is_loop_body: bool = False,
        identity: Callable[[Scope, Tensor], Tensor] = ops.identity,
    ) -> Function:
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
        if self.outer or self._uses_state:  # Else a dataset could not serialize it.
            self._keep_file_reads()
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
        return Function(
            name,
            tuple(tensor.dtype for tensor in self._arguments),
            tuple(tensor.dtype for tensor in results),
            definition,
            {name: state.function(name) for name in (*state.traced, *state.imported)},
            is_stateful,
            captures,
            tuple(self.awaited),
            state.uses_other_devices,
        )

    def ensure_run(self, returned: Iterable[object]) -> None:
        """Make the operations among `returned` run on every call."""
        if operations := [item for item in returned if isinstance(item, Operation)]:
            ops.no_op(self.scope.with_control_dependencies(*operations))

    def _keep_file_reads(self) -> None:
        """Pass each filename through a stateful op, to prevent constant folding."""
        state = self.owner
        for read in self._file_reads:
            name, path = state.fresh_name(b"GuaranteeConst"), state.inputs(read)[:1]
            guard = state.add_node(b"GuaranteeConst", name, path, (), b"", (), ())
            state.set_input(read, 0, (guard, 0))

    def _strict_scope(self, inputs: Sequence[Tensor], result_count: int) -> Scope:
        """Make the first effect wait for `inputs`, and return the results' scope."""
        state, arguments = self.owner, [tensor.output[0] for tensor in inputs]
        if self._first_effect:
            for argument in arguments:
                state.add_control_edge(argument, self._first_effect)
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
    if traits(op_type).reads_files:
        return True
    definition = op_def(op_type)
    takes_refs = any(arg.is_ref for arg in definition.input_arg)
    return bool(definition.is_stateful or takes_refs or not definition.output_arg)


def lift_captures(function: Function) -> Function:
    """Return `function` with its captures as trailing arguments."""
    input_dtypes = *function.input_dtypes, *(x.dtype for x in function.captures)
    return replace(function, input_dtypes=input_dtypes, captures=(), awaited=())

"""The forward pass of a graph, as the calls that some of its tensors depend on."""

from collections.abc import Collection, Iterable
from functools import cached_property

from .. import Call, Operation, Scope, Tensor
from .._core.scope_stack import scope_stack
from .._graph.graph import backend_of
from .._graph.views import predecessors
from .._program.bodies import BodyBackend
from .._values.traversal import reachable, topological_order
from .backward import is_differentiable
from .function_bodies import written_handles
from .registry import rule_name


class NodeCall(Call):
    """A graph's node as a Call. Its tensors' operators build in `scope`."""

    def __init__(self, scope: Scope, op: Operation, forward: "ForwardGraph") -> None:
        state = backend_of(op.graph).owner
        super().__init__(
            op.type, op.inputs, op.outputs, lambda: op.node_def.attr, state.function
        )
        if state is scope.backend.owner:
            for tensor in *self.inputs, *self.outputs:
                tensor.scope = scope
        self._op = op
        self._forward = forward

    @property
    def rule_name(self) -> str:
        return rule_name(self.type, self.attrs)

    def is_overwritten(self, handle: Tensor) -> bool:
        return self._op in self._forward.ops_before_writes(handle)


class ForwardGraph:
    """The part of a graph that computes `ys`.

    Args:
        ignored: Operations to treat as constants.
    """

    def __init__(
        self, scope: Scope, ys: Iterable[Tensor], ignored: Collection[Operation] = ()
    ) -> None:
        self._scope = scope
        self._roots = [y.op for y in ys]
        self._ignored = ignored
        self._before_writes: dict[Tensor, set[Operation]] = {}

    def calls(self, *, through_captures: bool) -> list[Call]:
        """Return the calls that `ys` depend on differentiably, in topological order.

        Args:
            through_captures: Continue into the graphs that enclose the traced bodies.
        """
        calls: dict[Operation, Call] = {}
        for scope in scope_stack() if through_captures else ():
            if isinstance(body := scope.backend, BodyBackend):
                for outer, inner in body.captures.items():
                    if not outer.scope.backend.is_eager:
                        calls[inner.op] = _capture_call(body, outer, inner)

        def producers(op: Operation) -> list[Operation]:
            if op not in calls:
                calls[op] = NodeCall(self._scope, op, self)
            return [x.op for x in calls[op].inputs if is_differentiable(x)]

        ordered = topological_order(self._roots, producers)
        return [calls[op] for op in ordered if op not in self._ignored]

    def ops_before_writes(self, handle: Tensor) -> set[Operation]:
        """Return the ops that precede a write to `handle` before the backward pass."""
        if handle not in self._before_writes:
            users = set(handle.consumers)
            if not backend_of(handle.graph).owner.root:  # In a body, all writes run.
                users &= self._ancestors
            calls = {op: NodeCall(handle.scope, op, self) for op in users}
            writers = (op for op in users if handle in written_handles(calls[op]))
            self._before_writes[handle] = reachable(writers, predecessors)
        return self._before_writes[handle]

    @cached_property
    def _ancestors(self) -> set[Operation]:
        start = *self._roots, *self._scope.placement.control_inputs
        return reachable(start, predecessors)


def _capture_call(body: BodyBackend, outer: Tensor, inner: Tensor) -> Call:
    return Call("Identity", [outer], [inner], dict, body.owner.function)

"""The forward pass of a graph, as the calls that some of its tensors depend on."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from functools import cached_property, partial

from ..._binding import Operation, Scope, Tensor
from ..._binding.base.traversal import reachable
from ..._binding.core.graph import backend_of
from ..._binding.core.scope_stack import scope_stack
from ..control_flow.dependencies import predecessors
from ..control_flow.function import find_function
from ..control_flow.tracing import BodyBackend
from ..support.markers import SAVED_RESULTS
from ..support.ordering import topological_order
from .call import Call
from .registry import is_differentiable, rule_name
from .resources import UNKNOWN, resources, written_by


class NodeCall(Call):
    """A graph's node as a Call. Its tensors' operators build in `scope`."""

    def __init__(
        self, scope: Scope | None, op: Operation, forward: "ForwardGraph | None"
    ) -> None:
        state, inputs, outputs = backend_of(op.graph).owner, op.inputs, op.outputs
        if op.type == "IdentityN" and SAVED_RESULTS in (attrs := op.node_def.attr):
            count = len(attrs[SAVED_RESULTS].list.b)  # The rest are captures.
            inputs, outputs = inputs[:count], outputs[:count]
        super().__init__(
            op.type,
            inputs,
            outputs,
            lambda: op.node_def.attr,
            partial(find_function, state),
        )
        if scope and state is scope.backend.owner:
            for tensor in *inputs, *outputs:
                tensor.scope = scope
        self._op = op
        self._forward = forward

    @property
    def rule_name(self) -> str:
        return rule_name(self.type, self.attrs)

    def is_overwritten(self, handle: Tensor) -> bool:
        writers = self._forward.writers(handle) if self._forward else ()
        return any(op in self._descendants for op in writers)

    @cached_property
    def _descendants(self) -> set[Operation]:
        def successors(op: Operation) -> list[Operation]:
            consumers = [each for y in op.outputs for each in y.consumers]
            return consumers + op.control_outputs

        return reachable(successors(self._op), successors)


class ForwardGraph:
    """The part of a graph that computes `ys`.

    Args:
        ignored: Operations to treat as constants.
        known: Calls that stand for the operations of their outputs.
    """

    def __init__(
        self,
        scope: Scope,
        ys: Iterable[Tensor],
        ignored: Collection[Operation] = (),
        known: Iterable[Call] = (),
    ) -> None:
        self._scope = scope
        self._roots = [y.op for y in ys]
        self._ignored = ignored
        self._calls = {call.outputs[0].op: call for call in known}

    def calls(self, *, through_captures: bool) -> list[Call]:
        """Return the calls that `ys` depend on differentiably, in topological order.

        Args:
            through_captures: Continue into the graphs that enclose the traced bodies.
        """
        calls = self._calls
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

    def writers(self, handle: Tensor) -> list[Operation]:
        """Return the ops that may write to a resource before the backward pass."""
        if not (by_key := self._writers):
            return []
        keys = resources(handle)
        keys = {*by_key} if UNKNOWN in keys else keys | {UNKNOWN}
        return [op for key in keys for op in by_key.get(key, ())]

    @cached_property
    def _writers(self) -> dict[Hashable, list[Operation]]:
        start = *self._roots, *self._scope.placement.control_inputs
        operations = reachable(start, predecessors)
        for graph in {op.owner: op.graph for op in self._calls}.values():
            if backend_of(graph).owner.root:  # In a body, all writes run.
                operations.update(graph)
        writers = defaultdict(list)
        for op in operations:
            for key in written_by(self._calls.get(op) or NodeCall(None, op, self)):
                writers[key].append(op)
        return writers


def _capture_call(body: BodyBackend, outer: Tensor, inner: Tensor) -> Call:
    return Call("Identity", [outer], [inner], dict, partial(find_function, body.owner))

"""The calls that lead to some tensors of a graph."""

from collections.abc import Collection, Iterable
from functools import cached_property

from .._core.call import Call
from .._core.nesting import open_scopes
from .._core.operation import Operation
from .._core.scope import Scope
from .._core.tensor import Tensor
from .._graph.graph import backend_of
from .._graph.views import predecessors
from .._program.bodies import Body
from .._values.traversal import closure, sources_first
from .backward import is_differentiable
from .listings import changed_by
from .registry import rule_name


class NodeCall(Call):
    """A node as a call, whose tensors' operators build with `scope`."""

    def __init__(self, scope: Scope, op: Operation, history: "History") -> None:
        store = backend_of(op.graph).owner
        super().__init__(
            op.type, op.inputs, op.outputs, lambda: op.node_def.attr, store.function
        )
        if store is scope.backend.owner:
            for tensor in *self.inputs, *self.outputs:
                tensor.scope = scope
        self._op = op
        self._history = history

    @property
    def rule_name(self) -> str:
        return rule_name(self.type, self.attrs)

    def is_overwritten(self, handle: Tensor) -> bool:
        return self._op in self._history.before_writes(handle)


class History:
    """How `ys` come about.

    Args:
        ignored: Operations to take for constants.
    """

    def __init__(
        self, scope: Scope, ys: Iterable[Tensor], ignored: Collection[Operation] = ()
    ) -> None:
        self._scope = scope
        self._ends = [y.op for y in ys]
        self._ignored = ignored
        self._before_writes: dict[Tensor, set[Operation]] = {}

    def calls(self, *, through_captures: bool) -> list[Call]:
        """Each call that passes a differentiable tensor on, sources first.

        Args:
            through_captures: Go on into the graphs around the bodies being traced.
        """
        calls: dict[Operation, Call] = {}
        for scope in open_scopes() if through_captures else ():
            if isinstance(body := scope.backend, Body):
                for outer, inner in body.captures.items():
                    if not outer.scope.backend.is_eager:
                        calls[inner.op] = _capture(body, outer, inner)

        def sources(op: Operation) -> list[Operation]:
            if op not in calls:
                calls[op] = NodeCall(self._scope, op, self)
            return [x.op for x in calls[op].inputs if is_differentiable(x)]

        ordered = sources_first(self._ends, sources)
        return [calls[op] for op in ordered if op not in self._ignored]

    def before_writes(self, handle: Tensor) -> set[Operation]:
        """What precedes a write to a resource that itself precedes the gradients."""
        if handle not in self._before_writes:
            users = set(handle.consumers)
            if not backend_of(handle.graph).owner.root:  # Only in a body do all run.
                users &= self._ancestors
            calls = {op: NodeCall(handle.scope, op, self) for op in users}
            writers = (op for op in users if handle in changed_by(calls[op]))
            self._before_writes[handle] = closure(writers, predecessors)
        return self._before_writes[handle]

    @cached_property
    def _ancestors(self) -> set[Operation]:
        start = *self._ends, *self._scope.placement.control_inputs
        return closure(start, predecessors)


def _capture(body: Body, outer: Tensor, inner: Tensor) -> Call:
    return Call("Identity", [outer], [inner], dict, body.owner.function)

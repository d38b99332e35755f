"""A run that is fed and fetched piece by piece."""

from collections.abc import Callable, Sequence

from .. import dtypes, protos
from .._c.ownership import Handle
from .._c.runs import RunOptions
from .._c.sessions import CSession
from .._core.function import Function
from .._core.operation import Operation
from .._core.scope import Scope
from .._core.tensor import Tensor
from .._values.host import Value
from .._values.nests import rebuild
from .._values.traversal import closure
from ..errors import FailedPreconditionError, InvalidArgumentError
from ..protos.graphs import function_attrs
from ..registry import op_def
from .graph import Graph, backend_of
from .steps import Feeds, Fetch, Fetches, Step, checked_feeds, fetch_leaves
from .views import GraphOperation


class PartialRun(Handle):
    """A run in progress. Each declared feed and fetch may be used once."""

    def __init__(
        self, graph: Graph, session: Callable[[], CSession], step: Step
    ) -> None:
        self._graph = graph
        self._session = session
        # TF_SessionPRun drops its targets, so a tensor that waits for each is fetched.
        self._signs = {operation: _sign_of(operation) for operation in step.operations}
        self._pending = set(self._signs.values())
        self._unused: set[Tensor] = {*step.fed, *step.computed}
        whole = Step(graph, [*step.computed, *self._pending], step.fed)
        feeds, fetches = ([x.output for x in xs] for xs in (whole.fed, whole.computed))
        self._options = RunOptions(partial=session().start_partial_run(feeds, fetches))

    def run(
        self,
        fetches: Fetches,
        feeds: Feeds | None = None,
        *,
        targets: Sequence[Fetch] = (),
    ) -> Value:
        """Supply some of the feeds, and get some of the fetches.

        It returns once the operations among `fetches` and `targets` have run. The call
        that uses the last feed or fetch waits for all the rest.
        """
        session, feeds = self._session(), checked_feeds(feeds)
        asked = Step(self._graph, fetch_leaves(fetches), feeds, fetch_leaves(targets))
        unused = self._unused - {*asked.fed, *asked.computed}
        signs = self._pending & set(map(self._declared, asked.operations))
        if not unused and (asked.fed or asked.computed):
            signs = self._pending
        tensors = [fetch for fetch in asked.fetches if isinstance(fetch, Tensor)]
        values = iter(())
        if tensors or signs or feeds:
            step = Step(self._graph, [*tensors, *signs], asked.fed)
            values = iter(step.run(session, feeds.values(), self._options))
        self._unused, self._pending = unused, self._pending - signs
        results = (
            next(values) if isinstance(x, Tensor) else None for x in asked.fetches
        )
        return rebuild(fetches, results)

    def _declared(self, operation: GraphOperation) -> Tensor:
        if operation not in self._signs:
            raise InvalidArgumentError(
                f"{operation.name!r} is not among the partial run's fetches or targets"
            )
        return self._signs[operation]


def _sign_of(operation: Operation) -> Tensor:
    """A constant that can be fetched only once `operation` has run."""
    graph, name = operation.graph, f"{operation.name}/HasRun"
    if name in graph and operation in graph[name].control_inputs:
        return graph.tensor(name)
    after: Scope = Scope(graph).with_control_dependencies(operation)
    return after.constant(True, name=name)


def require_stateless(graph: Graph, step: Step) -> None:
    """Refuse a step that needs the session's state, which a twin session lacks."""
    store, fed = backend_of(graph).owner, set(step.fed)

    def sources(op: Operation) -> list[Operation]:
        return [t.op for t in op.inputs if t not in fed] + op.control_inputs

    roots: list[Operation] = [*step.operations, *(t.op for t in step.computed)]
    for op in closure(roots, sources):
        node = op.node_def
        names = filter(store.has_function, (node.op, *function_attrs(node)))
        called = closure(map(store.function, names), lambda f: f.callees.values())
        op_types = {node.op}.union(*map(_op_types, called)) - {f.name for f in called}
        if any(map(_holds_state, op_types)):
            raise FailedPreconditionError(
                f"{op.name!r} uses the session's state, so a partial run needs a "
                "session made with rt.Config(place_pruned_graph=False)"
            )


def _op_types(function: Function) -> set[str]:
    return {n.op for n in protos.parse("FunctionDef", function.definition).node_def}


def _holds_state(op_type: str) -> bool:
    definition = op_def(op_type)
    opaque = dtypes.resource.code, dtypes.variant.code
    return bool(definition.is_stateful) and any(
        arg.is_ref or arg.type in opaque for arg in definition.output_arg
    )

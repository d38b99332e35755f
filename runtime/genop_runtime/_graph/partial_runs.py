"""A run that is fed and fetched piece by piece."""

from collections.abc import Callable, Sequence

from .. import dtypes
from .._c.graphs import name_of
from .._c.ownership import Handle
from .._c.runs import RunOptions
from .._c.sessions import CSession
from .._core.operation import Operation
from .._core.scope import Scope
from .._core.tensor import Tensor
from .._values.host import Value
from .._values.nests import unflatten
from ..errors import FailedPreconditionError, InvalidArgumentError
from ..registry import op_def
from .graph import Graph, backend_of
from .needs import needed_nodes, op_types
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
        return unflatten(fetches, results)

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
    store = backend_of(graph).owner
    for node in needed_nodes(store, step):
        if any(map(_holds_state, op_types(store, node))):
            raise FailedPreconditionError(
                f"{name_of(node)!r} uses the session's state, so a partial run needs a "
                "session made with rt.Config(place_pruned_graph=False)"
            )


def _holds_state(op_type: str) -> bool:
    definition = op_def(op_type)
    opaque = dtypes.resource.code, dtypes.variant.code
    return bool(definition.is_stateful) and any(
        arg.is_ref or arg.type in opaque for arg in definition.output_arg
    )

"""Partial runs: one run that is fed and fetched over several calls."""

from collections.abc import Sequence
from functools import partial

from ..._binding.base import dtypes
from ..._binding.base.errors import FailedPreconditionError, InvalidArgumentError
from ..._binding.c.jobs import patiently, unattended
from ..._binding.c.ownership import CWrapper
from ..._binding.c.tf_graph import name_of
from ..._binding.c.tf_run import RunOptions
from ..._binding.core.graph import backend_of
from ..._binding.core.operation import Operation
from ..._binding.core.scope import Scope
from ..._binding.core.tensor import Tensor
from ..._binding.op_defs.registry import op_def
from ..._binding.running.steps import (
    Feeds,
    Fetch,
    Fetches,
    Step,
    checked_feeds,
    fetch_leaves,
)
from ..._binding.values.host import Value
from ..._binding.values.nests import unflatten
from ..c.tf_partial_run import start_partial_run
from ..control_flow.dependencies import op_types
from .connection import PatientConnection
from .subgraphs import Subgraph


class PartialRun(CWrapper):
    """A run in progress. Each declared feed and fetch may be used once."""

    def __init__(
        self, owner: object, connection: PatientConnection, step: Subgraph
    ) -> None:
        if step.rereads_variables:
            raise FailedPreconditionError(
                "a gradient reads its variables again, and they could change between "
                "the calls of a partial run: use one run"
            )
        self._graph = graph = step.graph
        self._owner, self._connection = owner, connection
        self._op_types = step.op_types
        # TF_SessionPRun drops its targets, so a tensor that waits for each is fetched.
        self._completions = {op: _completion_tensor(op) for op in step.operations}
        self._pending = set(self._completions.values())
        self._unused: set[Tensor] = {*step.fed, *step.computed}
        whole = Step(graph, [*step.computed, *self._pending], step.fed)
        feeds, fetches = ([x.output for x in xs] for xs in (whole.fed, whole.computed))
        connection.extend()
        connection.wait_for_writes(step.op_types)  # Ops without feeds start at once.
        handle = start_partial_run(connection.live(), feeds, fetches)
        self._options = RunOptions(partial=handle)
        unattended.add(id(self))

    def run(
        self,
        fetches: Fetches,
        feeds: Feeds | None = None,
        *,
        targets: Sequence[Fetch] = (),
    ) -> Value:
        """Supply some of the feeds, and return some of the fetches.

        It returns once the operations among `fetches` and `targets` have run. The call
        that uses the last feed or fetch waits for all the rest.
        """
        session, feeds = self._connection.live(), checked_feeds(feeds)
        request = Step(self._graph, fetch_leaves(fetches), feeds, fetch_leaves(targets))
        unused = self._unused - {*request.fed, *request.computed}
        completions = self._pending & set(map(self._completion_of, request.operations))
        if not unused and (request.fed or request.computed):
            completions = self._pending
        tensors = [fetch for fetch in request.fetches if isinstance(fetch, Tensor)]
        values = iter(())
        if tensors or completions or feeds:
            step = Step(self._graph, [*tensors, *completions], request.fed)
            run = partial(step.runner(), session, [*feeds.values()], self._options)
            self._connection.wait_for_writes(self._op_types)
            values = iter(patiently(run))
        self._unused, self._pending = unused, self._pending - completions
        if not (self._unused or self._pending):
            unattended.discard(id(self))
        results = (
            next(values) if isinstance(x, Tensor) else None for x in request.fetches
        )
        return unflatten(fetches, results)

    def _completion_of(self, operation: Operation) -> Tensor:
        if operation not in self._completions:
            raise InvalidArgumentError(
                f"{operation.name!r} is not among the partial run's fetches or targets"
            )
        return self._completions[operation]


def _completion_tensor(operation: Operation) -> Tensor:
    """Return a constant that can be fetched only after `operation` has run."""
    graph, name = operation.graph, f"{operation.name}/HasRun"
    if name in graph and operation in graph[name].control_inputs:
        return graph.tensor(name)
    after: Scope = Scope(graph).with_control_dependencies(operation)
    return after.constant(True, name=name)


def require_stateless(step: Subgraph) -> None:
    """Raise if a step needs the session's state, which a new session lacks."""
    state = backend_of(step.graph).owner
    for node in step.nodes:
        if any(map(_holds_state, op_types(state, node))):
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

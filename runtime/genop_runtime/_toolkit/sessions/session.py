"""The public Session: the plain one, with variables, interrupts and Grappler."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..._binding import Config, Graph, Tensor, protos
from ..._binding.base.paths import AnyPath
from ..._binding.c.tf_run import RunOptions
from ..._binding.op_defs.attrs import as_list
from ..._binding.running.config import encode_config
from ..._binding.running.steps import Feeds, Fetch, Fetches, checked_feeds, fetch_leaves
from ..._binding.values.host import Value
from ..._binding.values.nests import unflatten
from .connection import PatientConnection
from .grappler import GrapplerSession
from .interrupts import PreparedStep
from .subgraphs import Subgraph

if TYPE_CHECKING:  # Methods import these when they need them, to keep start-up short.
    from ..checkpoints.checkpoint import Checkpoint
    from ..variables.mapping import Variables
    from .partial_runs import PartialRun
    from .typed_runs import TypedSession as PlainSession
else:
    from ..._binding.running.session import Session as PlainSession


class Session(PlainSession):
    """Runs a graph and holds its variables. Threads may share one.

    Args:
        target: A server's target, such as "grpc://host:2222"; by default, this process.
        config: A `Config`, or a serialized ConfigProto.
    """

    connection: PatientConnection
    # Partial runs fail with place_pruned_graph, so each gets a new session without it.
    _new_child: Callable[[], Session] | None = None
    _grappler: GrapplerSession | None = None
    _is_pruned = False

    def __init__(
        self, graph: Graph, *, target: str = "", config: Config | bytes | None = None
    ) -> None:
        super().__init__(graph, target=target, config=config)
        self._children: list[weakref.ref[Session]] = []
        chosen = config or Config()
        if isinstance(chosen, Config) and chosen.place_pruned_graph is not False:
            self._is_pruned = not target  # A server ignores the option.
            unpruned = replace(chosen, place_pruned_graph=False)
            self._new_child = lambda: Session(graph, target=target, config=unpruned)
            if chosen.place_pruned_graph is None and not target:
                encoded = encode_config(
                    chosen, place_pruned_graph=False, inlines_each_run=True
                )
                self._grappler = GrapplerSession(self._state, encoded)

    @property
    def variables(self) -> Variables:
        """The graph's variables as arrays, by name. Assigning to a key sets one."""
        from ..variables.mapping import session_variables

        return session_variables(self)

    def initialize(self, feeds: Feeds | None = None) -> None:
        """Give every `rt.Variable` of the graph its initial value.

        Args:
            feeds: Values for the placeholders that initial values depend on.
        """
        from ..variables.variable import initializers

        self.connection.live()
        for batch in initializers(self.graph):
            self.run(batch, feeds)

    def restore(self, checkpoint: AnyPath | Checkpoint) -> None:
        """Set all variables from a checkpoint or its path; none if one does not fit."""
        from ..variables.restore import restore

        restore(self, checkpoint)

    def trace(
        self,
        fetches: Fetches,
        feeds: Feeds | None = None,
        *,
        targets: Sequence[Fetch] = (),
        timeout: float | None = None,
    ) -> tuple[Value, protos.RunMetadata]:
        """Like `run`, but also return the RunMetadata: timings and executed graphs."""
        options = RunOptions(timeout, inline=self._inline, traced=True)
        feeds = checked_feeds(feeds)
        step = self._cached_step(fetch_leaves(fetches), feeds, fetch_leaves(targets))
        values = unflatten(fetches, step.run(feeds.values(), options))
        return values, protos.parse("RunMetadata", options.read_metadata())

    def prepare(
        self,
        fetches: Fetches,
        feeds: Sequence[Tensor | str] = (),
        *,
        targets: Sequence[Fetch] = (),
        timeout: float | None = None,
    ) -> Callable[..., Value]:
        """Return a faster `run` for these fetches, which takes feed values in order."""
        flat = fetch_leaves(fetches)
        step = self.step(flat, as_list(feeds), as_list(targets))
        structure = unflatten(fetches, flat)  # The caller may modify `fetches`.
        single, options = isinstance(fetches, Tensor), self.options(timeout)

        def call(*values: object) -> Value:
            results = step.run(values, options)
            return results[0] if single else unflatten(structure, results)

        return call

    def partial_run(
        self,
        fetches: Fetches,
        feeds: Sequence[Tensor | str] = (),
        *,
        targets: Sequence[Fetch] = (),
    ) -> PartialRun:
        """Start one run that will be fed and fetched over several calls."""
        from .partial_runs import PartialRun, require_stateless

        step = Subgraph(
            self.graph, fetch_leaves(fetches), as_list(feeds), as_list(targets)
        )
        self.connection.live()  # Raises if the session is closed.
        session = self
        if self._new_child:
            require_stateless(step)
            session = self._new_child()
            self._children = [weakref.ref(session), *(c for c in self._children if c())]
        return PartialRun(session, session.connection, step)

    def close(self) -> None:
        """Cancel any runs in progress and release the session's resources."""
        super().close()
        if self._grappler:
            self._grappler.close()
        for child in filter(None, (child() for child in self._children)):
            child.close()

    def step(
        self,
        fetches: Iterable[object],
        feeds: Iterable[object],
        targets: Iterable[object] = (),
        labels: Sequence[str] = (),
    ) -> PreparedStep:
        self.connection.live()
        step = Subgraph(
            self.graph, fetches, feeds, targets, labels, is_pruned=self._is_pruned
        )
        return PreparedStep(step, self.connection, self._grappler)

    def _connect(self, config: bytes, target: str) -> PatientConnection:
        return PatientConnection(self._state, config, target)

"""Running graphs."""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Self, TypeAlias

from .. import protos
from .._c.devices import Device
from .._c.ownership import CWrapper
from .._c.runs import DEFAULT_OPTIONS, RunOptions
from .._c.sessions import CSession
from .._core import lazy
from .._core.attrs import as_list
from .._core.config import Config, encode_config
from .._core.tensor import Tensor
from .._values import fields
from .._values.host import Value
from .._values.nests import unflatten
from .._values.wire import integer
from ..errors import FailedPreconditionError, InvalidArgumentError
from .graph import Graph, backend_of
from .grappler import GrapplerSession
from .partial_runs import PartialRun, require_stateless
from .steps import Feeds, Fetch, Fetches, Step, checked_feeds, fetch_leaves

if TYPE_CHECKING:
    from .._models.checkpoints import Checkpoint
    from .._models.variable_maps import Variables
    from ..protos.files import AnyPath

_MAX_STEPS = 1024
_NO_TARGETS = ()
_TRACE = integer(fields.RunOptions.trace_level, fields.RunOptions.FULL_TRACE)
_TRACE += integer(fields.RunOptions.output_partition_graphs, True)

_Route: TypeAlias = tuple[Step, GrapplerSession | None]
"""A step, and the session to run it if not the main one.
See Note [Second session for Grappler].
"""


class Session(CWrapper):
    """Runs a graph and holds its variables. Threads may share one.

    Args:
        target: A server's target, such as "grpc://host:2222"; by default, this process.
        config: A `Config`, or a serialized ConfigProto.
    """

    # Partial runs fail with place_pruned_graph, so each gets a new session without it.
    _new_child: Callable[[], Session] | None = None
    _grappler: GrapplerSession | None = None
    _is_pruned = False

    def __init__(
        self, graph: Graph, *, target: str = "", config: Config | bytes | None = None
    ) -> None:
        self._state = state = backend_of(graph).owner
        self.graph = graph
        """The graph that it runs."""
        encoded = encode_config(config, place_pruned_graph=True)
        self._session: CSession | None = CSession(state, encoded, target)
        self._steps: dict[object, _Route] = {}
        self._last: tuple[object, _Route] | None = None
        self._children: list[weakref.ref[Session]] = []
        chosen = config or Config()
        if isinstance(chosen, Config) and chosen.place_pruned_graph is not False:
            self._is_pruned = not target  # A server ignores the option.
            unpruned = replace(chosen, place_pruned_graph=False)
            self._new_child = lambda: Session(graph, target=target, config=unpruned)
            if chosen.place_pruned_graph is None and not target:
                encoded = encode_config(chosen, place_pruned_graph=False)
                self._grappler = GrapplerSession(state, encoded)

    @property
    def variables(self) -> Variables:
        """The graph's variables as arrays, by name. Assigning to a key sets one."""
        return lazy.variable_maps.session_variables(self)

    def initialize(self, feeds: Feeds | None = None) -> None:
        """Give every `rt.Variable` of the graph its initial value.

        Args:
            feeds: Values for the placeholders that initial values depend on.
        """
        self.live()
        for initializers in lazy.variables.initializers(self.graph):
            self.run(initializers, feeds)

    def restore(self, checkpoint: AnyPath | Checkpoint) -> None:
        """Set all variables from a checkpoint or its path; none if one does not fit."""
        lazy.session_restore.restore(self, checkpoint)

    def run(
        self,
        fetches: Fetches,
        feeds: Feeds | None = None,
        *,
        targets: Sequence[Fetch] = (),
        timeout: float | None = None,
    ) -> Value:
        """Compute `fetches`, and return their values in the same structure.

        Args:
            fetches: Tensors, operations (which give None) or names, in any nesting.
            feeds: Values to use for tensors, by tensor or by name.
            targets: Operations to run for their effects.
            timeout: Seconds until DeadlineExceededError. Ctrl-C cannot stop a run.
        """
        options = DEFAULT_OPTIONS if timeout is None else run_options(timeout)
        return self._run(fetches, feeds, targets, options)

    def trace(
        self,
        fetches: Fetches,
        feeds: Feeds | None = None,
        *,
        targets: Sequence[Fetch] = (),
        timeout: float | None = None,
    ) -> tuple[Value, protos.RunMetadata]:
        """Like `run`, but also return the RunMetadata: timings and executed graphs."""
        options = RunOptions(_TRACE + _timeout(timeout), traced=True)
        values = self._run(fetches, feeds, targets, options)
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
        self.live()
        flat = fetch_leaves(fetches)
        step, grappler = self._route(flat, as_list(feeds), as_list(targets))
        structure = unflatten(fetches, flat)  # The caller may modify `fetches`.
        single, options = isinstance(fetches, Tensor), run_options(timeout)

        def call(*values: object) -> Value:
            session = grappler.session if grappler else self._session
            results = step.run(session or self.live(), values, options)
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
        step = Step(self.graph, fetch_leaves(fetches), as_list(feeds), as_list(targets))
        self.live()  # Raises if the session is closed.
        session = self
        if self._new_child:
            require_stateless(self.graph, step)
            session = self._new_child()
            self._children = [weakref.ref(session), *(c for c in self._children if c())]
        return PartialRun(self.graph, session.live, step)

    def devices(self) -> list[Device]:
        """Return the devices that ops can be placed on."""
        return self.live().devices()

    def close(self) -> None:
        """Cancel any runs in progress and release the session's resources."""
        session, self._session = self._session, None
        if session:
            session.close()
        if self._grappler:
            self._grappler.close()
        for child in filter(None, (child() for child in self._children)):
            child.close()

    def live(self) -> CSession:
        """Return the C session, or raise if it is closed. For the runtime's own use."""
        if not (session := self._session):
            raise FailedPreconditionError("the session is closed")
        return session

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Session, {'open' if self._session else 'closed'}>"

    def _run(
        self,
        fetches: Fetches,
        feeds: Feeds | None,
        targets: Sequence[Fetch],
        options: RunOptions,
    ) -> Value:
        session = self._session or self.live()
        if type(feeds) is not dict:
            feeds = checked_feeds(feeds)
        single = type(fetches) is Tensor
        flat = (fetches,) if single else tuple(fetch_leaves(fetches))
        target_list = () if targets is _NO_TARGETS else tuple(fetch_leaves(targets))
        key = flat, tuple(feeds), target_list, self._state.shape_revision
        # Comparing the same tensors is cheaper than hashing them.
        if (last := self._last) is None or last[0] != key:
            if not (route := self._steps.get(key)):
                if len(self._steps) >= _MAX_STEPS:
                    self._steps.clear()
                route = self._steps[key] = self._route(flat, feeds, target_list)
            self._last = last = key, route
        step, grappler = last[1]
        if grappler:
            session = grappler.session or self.live()
        results = step.run(session, feeds.values(), options)
        return results[0] if single else unflatten(fetches, results)

    def _route(
        self,
        fetches: Iterable[object],
        feeds: Iterable[object],
        targets: Iterable[object],
    ) -> _Route:
        step = Step(self.graph, fetches, feeds, targets, is_pruned=self._is_pruned)
        grappler = None if step.lowered_feeds else self._grappler
        return step, grappler if grappler and grappler.accepts(step) else None


def run_options(timeout: float | None) -> RunOptions:
    return RunOptions(_timeout(timeout))


def _timeout(seconds: float | None) -> bytes:
    if seconds is None:
        return b""
    if not (isinstance(seconds, Real) and float(seconds) > 0):
        raise InvalidArgumentError(f"timeout must be above 0 seconds, not {seconds!r}")
    milliseconds = math.ceil(min(float(seconds), 1e9) * 1000)
    return integer(fields.RunOptions.timeout_in_ms, milliseconds)

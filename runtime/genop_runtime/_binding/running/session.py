"""The plain Session, which runs a graph and does no more."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Protocol, Self

from ..c.devices import Device
from ..c.ownership import CWrapper
from ..c.tf_run import RunOptions
from ..c.tf_session import Connection
from ..core.graph import Graph, backend_of
from ..core.tensor import Tensor
from ..values.host import Value
from ..values.nests import unflatten
from .config import Config, encode_config
from .steps import Feeds, Fetch, Fetches, Run, Step, checked_feeds, fetch_leaves

_MAX_STEPS = 1024
_NO_TARGETS = ()


class Runnable(Protocol):
    def run(self, values: Collection[object], options: RunOptions) -> list[Value]:
        """Return a value for each fetch: None for an operation."""


class _PlainStep(NamedTuple):
    connection: Connection
    step: Step  # It keeps the graph alive.
    runner: Run

    def run(self, values: Collection[object], options: RunOptions) -> list[Value]:
        return self.runner(self.connection.live(), values, options)


class Session(CWrapper):
    """Runs a graph and holds its variables. Threads may share one.

    Args:
        target: A server's target, such as "grpc://host:2222"; by default, this process.
        config: A `Config`, or a serialized ConfigProto.
    """

    def __init__(
        self, graph: Graph, *, target: str = "", config: Config | bytes | None = None
    ) -> None:
        self._state = backend_of(graph).owner
        self.graph = graph
        """The graph that it runs."""
        encoded = encode_config(config, place_pruned_graph=True, inlines_each_run=True)
        self.connection = self._connect(encoded, target)
        self._steps: dict[object, Runnable] = {}
        self._steps_by_id: dict[object, tuple[Runnable, object]] = {}
        self._inline = isinstance(config, Config) and config.run_in_caller_thread
        self._defaults = self._timed = RunOptions(inline=self._inline)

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
            timeout: Seconds until DeadlineExceededError.
        """
        options = self._defaults if timeout is None else self.options(timeout)
        if type(feeds) is not dict:
            feeds = checked_feeds(feeds)
        single = type(fetches) is Tensor or type(fetches) is str
        flat = (fetches,) if single else fetch_leaves(fetches)
        target_list = () if targets is _NO_TARGETS else fetch_leaves(targets)
        # Ids are cheaper to hash and compare than tensors. See Note [Tensors as keys].
        ids = id(fetches) if single else (*map(id, flat),)
        target_ids = (*map(id, target_list),) if target_list else ()
        key = ids, target_ids, self._state.shape_revision, *map(id, feeds)
        if not (found := self._steps_by_id.get(key)):
            step = self._cached_step(flat, feeds, target_list)
            found = step, [*flat, *feeds, *target_list]  # This keeps the ids unique.
            _remember(self._steps_by_id, key, found)
        results = found[0].run(feeds.values(), options)
        return results[0] if single else unflatten(fetches, results)

    def devices(self) -> list[Device]:
        """Return the devices that ops can be placed on."""
        return self.connection.devices()

    def close(self) -> None:
        """Cancel any runs in progress and release the session's resources."""
        self.connection.close()

    def options(self, timeout: float | None = None) -> RunOptions:
        """Return the options of a run. For the runtime's own use."""
        if timeout is None:
            return self._defaults
        if (options := self._timed).timeout is not timeout:
            options = self._timed = RunOptions(timeout, inline=self._inline)
        return options

    def step(
        self,
        fetches: Iterable[object],
        feeds: Iterable[object],
        targets: Iterable[object] = (),
        labels: Sequence[str] = (),
    ) -> Runnable:
        """Return a step that is ready to run. For the runtime's own use."""
        step = Step(self.graph, fetches, feeds, targets, labels)
        return _PlainStep(self.connection, step, step.runner())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Session, {'open' if self.connection.session else 'closed'}>"

    def _connect(self, config: bytes, target: str) -> Connection:
        return Connection(self._state, config, target)

    def _cached_step(
        self, fetches: Sequence[object], feeds: Feeds, targets: Sequence[object]
    ) -> Runnable:
        key = (*fetches,), (*feeds,), (*targets,), self._state.shape_revision
        if not (step := self._steps.get(key)):
            _remember(self._steps, key, step := self.step(fetches, feeds, targets))
        return step


def _remember(cache: dict[object, Value], key: object, value: object) -> None:
    if len(cache) >= _MAX_STEPS:
        cache.clear()
    cache[key] = value

"""Running graphs."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from typing import Any, Self, TypeAlias
from weakref import WeakSet

from . import _wire, protos
from ._attrs import as_list
from ._capi import (
    NULL,
    CData,
    Handle,
    buffer_bytes,
    c_string,
    checked,
    ffi,
    lib,
    new_buffer,
    owned,
    process,
)
from ._config import Config, encode_config
from ._devices import Device, take_devices
from ._graph import Graph, Operation, Tensor
from ._steps import Step, leaves, rebuild
from .errors import (
    ArgumentTypeError,
    Error,
    FailedPreconditionError,
    InvalidArgumentError,
)

Fetch: TypeAlias = Tensor | Operation | str
Fetches: TypeAlias = Fetch | Sequence["Fetches"] | Mapping[Any, "Fetches"]
Feeds: TypeAlias = Mapping[Any, Any]

_MAX_STEPS = 1024
_NO_FEEDS: Feeds = {}
_NO_TARGETS = ()
# RunOptions: trace_level FULL_TRACE, and output_partition_graphs.
_TRACE = _wire.integer(1, 3) + _wire.integer(5, True)


class Session(Handle):
    """Runs a graph and holds its variables. Threads may share one.

    Args:
        target: A server's target, such as "grpc://host:2222"; by default, this process.
        config: A `Config`, or a serialized ConfigProto.
    """

    # Partial runs cannot work with place_pruned_graph, so each gets a twin without.
    _new_twin: "Callable[[], Session] | None" = None

    def __init__(
        self, graph: Graph, *, target: str = "", config: Config | bytes | None = None
    ) -> None:
        if not isinstance(graph, Graph):
            raise ArgumentTypeError(
                f"expected a Graph, as finalize() gives, got {graph!r}"
            )
        options = session_options(
            encode_config(config, place_pruned_graph=True), target
        )
        self._attach(graph, checked(lib.TF_NewSession, graph._c, options))
        chosen = config or Config()
        if isinstance(chosen, Config) and chosen.place_pruned_graph is not False:
            whole = replace(chosen, place_pruned_graph=False)
            self._new_twin = lambda: Session(graph, target=target, config=whole)

    def _attach(self, graph: Graph, pointer: CData) -> None:
        self.graph = graph
        # Each run holds a reference to this, so a session outlives its last run.
        self._c = owned(pointer, _free)
        self._steps: dict[tuple[Any, ...], Step] = {}
        self._last: tuple[object, Any] = None, None
        self._twins: WeakSet[Session] = WeakSet()

    def run(
        self,
        fetches: Fetches,
        feeds: Feeds | None = None,
        *,
        targets: Sequence[Fetch] = (),
        timeout: float | None = None,
    ) -> Any:
        """Compute `fetches`, and return their values in the same structure.

        Args:
            fetches: Tensors, operations (which give None) or names, nested at will.
            feeds: Values to use for tensors, by tensor or by name.
            targets: Operations to run for their effects.
            timeout: Seconds until DeadlineExceededError. Ctrl-C cannot stop a run.
        """
        options = NULL if timeout is None else new_buffer(_timeout(timeout))
        return self._run(fetches, feeds, targets, options)

    def trace(
        self,
        fetches: Fetches,
        feeds: Feeds | None = None,
        *,
        targets: Sequence[Fetch] = (),
        timeout: float | None = None,
    ) -> tuple[Any, protos.Message]:
        """Like `run`, but also return the RunMetadata: timings and executed graphs."""
        options = new_buffer(_TRACE + (b"" if timeout is None else _timeout(timeout)))
        metadata = new_buffer()
        values = self._run(fetches, feeds, targets, options, metadata)
        return values, protos.parse("RunMetadata", buffer_bytes(metadata))

    def prepare(
        self,
        fetches: Fetches,
        feeds: Sequence[Tensor | str] = (),
        *,
        targets: Sequence[Fetch] = (),
        timeout: float | None = None,
    ) -> Callable[..., Any]:
        """A faster `run` for one combination. It takes the feed values in order."""
        self._handle()
        flat = leaves(fetches)
        step = Step(self.graph, flat, as_list(feeds), as_list(targets))
        # A copy, since the caller may change theirs.
        structure = rebuild(fetches, iter(flat))
        single = isinstance(fetches, Tensor)
        options = NULL if timeout is None else new_buffer(_timeout(timeout))

        def call(*values: Any) -> Any:
            session = self._c or self._handle()
            results = step.run(session, values, options)
            return results[0] if single else rebuild(structure, iter(results))

        return call

    def partial_run(
        self,
        fetches: Fetches,
        feeds: Sequence[Tensor | str] = (),
        *,
        targets: Sequence[Fetch] = (),
    ) -> "PartialRun":
        """Start one run that will be fed and fetched piece by piece."""
        step = Step(self.graph, leaves(fetches), as_list(feeds), as_list(targets))
        self._handle()  # A closed session makes no twin.
        session = self
        if self._new_twin:
            step.require_stateless()
            self._twins.add(session := self._new_twin())
        handle = ffi.new("char**")
        lists = step.inputs, step.outputs, step.targets
        sized = [argument for array in lists for argument in (array, len(array))]
        checked(lib.TF_SessionPRunSetup, session._handle(), *sized, handle)
        return PartialRun(session, owned(handle[0], lib.TF_DeletePRunHandle))

    def devices(self) -> list[Device]:
        return take_devices(checked(lib.TF_SessionListDevices, self._handle()))

    def close(self) -> None:
        """Cancel any runs in progress and release the session's resources."""
        session, self._c = self._c, None
        if session and not process.forked:
            checked(lib.TF_CloseSession, session)
        for twin in list(self._twins):
            twin.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Session, {'open' if self._c else 'closed'}>"

    def _handle(self) -> CData:
        if not (session := self._c):
            raise FailedPreconditionError("the session is closed")
        return session

    def _run(
        self,
        fetches: Fetches,
        feeds: Feeds | None,
        targets: Sequence[Fetch],
        options: CData = NULL,
        metadata: CData = NULL,
        partial: CData = None,
    ) -> Any:
        session = self._c or self._handle()
        if feeds is None:
            feeds = _NO_FEEDS
        elif type(feeds) is not dict and not isinstance(feeds, Mapping):
            raise ArgumentTypeError(f"feeds must be a dict, not {type(feeds).__name__}")
        single = type(fetches) is Tensor
        flat: Any = fetches if single else tuple(leaves(fetches))
        targets = tuple(leaves(targets)) if targets is not _NO_TARGETS else ()
        key = flat, tuple(feeds), targets, self.graph._shape_revision
        last_key, step = self._last
        if key != last_key:  # Comparing the same tensors is cheaper than hashing them.
            step = self._step(key, [flat] if single else flat, feeds, targets)
        results = step.run(session, feeds.values(), options, metadata, partial)
        return results[0] if single else rebuild(fetches, iter(results))

    def _step(
        self, key: tuple[Any, ...], fetches: Iterable[Any], feeds: Feeds, targets: Any
    ) -> Step:
        if not (step := self._steps.get(key)):
            if len(self._steps) >= _MAX_STEPS:
                self._steps.clear()
            step = self._steps[key] = Step(self.graph, fetches, feeds, targets)
        self._last = key, step
        return step


class PartialRun(Handle):
    """A run in progress. Each declared feed and fetch may be used once."""

    def __init__(self, session: Session, handle: CData) -> None:
        self._session = session
        self._c = handle

    def run(
        self,
        fetches: Fetches,
        feeds: Feeds | None = None,
        *,
        targets: Sequence[Fetch] = (),
    ) -> Any:
        """Supply some of the feeds, and get some of the fetches."""
        return self._session._run(fetches, feeds, targets, partial=self._c)


def session_options(config: bytes, target: str = "") -> CData:
    options = owned(lib.TF_NewSessionOptions(), lib.TF_DeleteSessionOptions)
    checked(lib.TF_SetConfig, options, config, len(config))
    lib.TF_SetTarget(options, c_string(target))
    process.has_threads = True
    return options


def _timeout(seconds: float) -> bytes:
    """RunOptions with a timeout."""
    if not (isinstance(seconds, Real) and float(seconds) > 0):
        raise InvalidArgumentError(f"timeout must be above 0 seconds, not {seconds!r}")
    return _wire.integer(2, math.ceil(min(float(seconds), 1e9) * 1000))


def _free(session: CData) -> None:
    with suppress(Error):
        checked(lib.TF_CloseSession, session)
    checked(lib.TF_DeleteSession, session)

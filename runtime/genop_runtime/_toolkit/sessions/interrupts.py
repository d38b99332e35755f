"""Running a step so that Ctrl-C and timeouts end the call promptly.

Note [Interrupting a run]
TF_SessionRun notices no signal, and a timeout ends only its loops and local waits. So a
worker thread makes the call, and the caller can stop waiting. That costs as much as a
small run, so a step that was quick last time, and cannot wait, runs in its caller. With
a timeout it does so only if no value can make it slow, as the shape given to Fill can.

The C API cannot cancel one run, but a node that fails does: TensorFlow then ends the
run's loops and waits. So a step that may wait runs a watchdog, which fails on request.
Other ops go on to the end of the step. If those write, later runs that use variables
wait for them. A run that was not cancelled may never end, so that wait is limited.
After it they can still read, and a write is refused.

TensorFlow reports a run's first error, and one inside a function ends the watchdog's
wait before it arrives itself. Such a step is run again alone, to get that error. So a
step that both calls functions and has side effects gets no watchdog.

Abandoned runs may hold every thread of the pool that sessions share. Until they end,
each step that cannot wait runs its ops in its own worker.
"""

import re
from collections.abc import Callable, Collection
from functools import partial
from math import inf, prod
from sys import getsizeof
from time import monotonic

from ..._binding.base.errors import DeadlineExceededError
from ..._binding.c.jobs import Job, can_be_interrupted, needs_job, patiently
from ..._binding.c.process import is_stateful
from ..._binding.c.tf_run import RunOptions
from ..._binding.c.tf_session import CSession
from ..._binding.values.host import Value
from ..._binding.values.op_traits import may_wait
from ..._binding.values.shapes import MAX_RANK
from ..support.op_kinds import ASSERTIONS, CALL_DTYPE_ATTRS, READ_ONLY, may_write
from .connection import PatientConnection
from .grappler import GrapplerSession
from .subgraphs import Subgraph, has_fixed_size

_IS_REPEATABLE = re.compile(r"VarHandleOp|HashTable|^Random").search
_QUICK_SECONDS = 0.05
_ENDLESS_SECONDS = 10
"""How long to wait for an abandoned run that may never end."""
_GRACE_SECONDS = 0.2
"""How long TensorFlow may take to report a timeout, or to end a cancelled run."""

_abandoned: set[Job[list[Value]]] = set()


class PreparedStep:
    """A step, and the session that runs it. See Note [Interrupting a run]."""

    def __init__(
        self,
        step: Subgraph,
        connection: PatientConnection,
        grappler: GrapplerSession | None,
    ) -> None:
        self._step = step
        self._run = step.runner()
        self._may_wait = any(map(may_wait, step.op_types))
        self._watchdog = None
        if self._may_wait and _can_be_watched(step.op_types):
            from .watchdog import Watchdog  # It needs generated ops.

            self._watchdog = Watchdog(step)
        # See Note [Second session for Grappler].
        optimized = grappler and grappler.connection_for(step)
        self._connection = optimized or connection
        self._has_its_nodes = bool(optimized)
        self._has_fixed_size = all(map(has_fixed_size, step.fed))
        self._quick_size = 0
        """The size of feeds below which it runs in its caller."""

    def run(self, values: Collection[object], options: RunOptions) -> list[Value]:
        """Return a value for each fetch: None for an operation."""
        connection, size = self._connection, 0
        if not self._has_fixed_size:
            for value in values:
                size += getattr(value, "nbytes", 0) or _size_of(value)
        if (
            size >= self._quick_size
            or _abandoned
            or (options.timeout and self._step.is_sized_by_values)
        ):
            return self._run_patiently([*values], options, size)
        start = monotonic()
        results = self._run(connection.session or connection.live(), values, options)
        if monotonic() - start > _QUICK_SECONDS:
            self._quick_size = 0
        return results

    def _run_patiently(
        self, values: list[object], options: RunOptions, size: int
    ) -> list[Value]:
        connection, start = self._connection, monotonic()
        session = connection.live()

        def time_left() -> float | None:
            spent = monotonic() - start - _GRACE_SECONDS
            return options.timeout and float(options.timeout) - spent

        connection.wait_for_writes(self._step.op_types, time_left())
        _abandoned.difference_update([x for x in [*_abandoned] if not x.is_running])
        if not self._has_its_nodes:
            connection.extend(time_left())
            self._has_its_nodes = True
        if needs_job(options.timeout):
            results = self._supervise(session, values, options, time_left)
        else:
            results = self._run(session, values, options)
        is_bounded = not (self._may_wait or connection.is_remote)
        if is_bounded and monotonic() - start < _QUICK_SECONDS:
            self._quick_size = max(self._quick_size, 4 * size + 1024)
        return results

    def _supervise(
        self,
        session: CSession,
        values: list[object],
        options: RunOptions,
        time_left: Callable[[], float | None],
    ) -> list[Value]:
        """Run in a worker. If the wait ends early, cancel as much as can be."""
        connection, watchdog, run = self._connection, self._watchdog, self._run
        # A loop that ran inline would notice neither the watchdog nor a timeout.
        if self._may_wait or _abandoned:
            metadata, inline = options.metadata, not self._may_wait
            options = RunOptions(options.timeout, inline=inline, traced=bool(metadata))
            options.metadata = metadata
        is_busy = any(x.is_running for x in connection.watched[:1])
        if is_busy or not can_be_interrupted():
            watchdog = None  # It serves one run at a time.
        if watchdog and connection.watched:
            connection.watched[-1].wait(time_left())  # Its cancelling may return later.
            patiently(partial(watchdog.reset, session), time_left())
        job = Job(partial(watchdog.run if watchdog else run, session, values, options))
        try:
            if watchdog:
                connection.watched = [job]
            results = job.start().result(time_left())
        except BaseException as error:
            if job.is_running and watchdog:
                cancel = Job(partial(watchdog.cancel, session))
                connection.watched = [job, cancel]
                cancel.start()
                job.wait(_GRACE_SECONDS)
            if job.is_running and any(map(may_write, self._step.op_types)):
                is_cancelled = watchdog or isinstance(error, DeadlineExceededError)
                may_go_on = connection.is_remote or (
                    self._may_wait and not is_cancelled
                )
                patience = _ENDLESS_SECONDS if may_go_on else inf
                connection.unfinished = job, monotonic() + patience
            if job.is_running and not connection.is_remote:
                _abandoned.add(job)
            raise
        if watchdog:
            connection.watched = ()
        return results


def _size_of(value: object) -> int:
    """Estimate the bytes in a feed that is no array."""
    count = 1
    for _ in range(MAX_RANK):  # A list may hold itself.
        if not (isinstance(value, list | tuple) and value):
            break
        count, value = count * len(value), value[0]
    elements = prod(x or 1 for x in getattr(value, "shape", None) or ())
    return count * max(getsizeof(value), 4 * elements)


def _can_be_watched(op_types: Collection[str]) -> bool:
    others = {*op_types} - {*CALL_DTYPE_ATTRS, *READ_ONLY, *ASSERTIONS}
    has_effects = any(is_stateful(x) and not _IS_REPEATABLE(x) for x in others)
    return CALL_DTYPE_ATTRS.keys().isdisjoint(op_types) or not has_effects

"""A session whose every call can be abandoned. See Note [Interrupting a run]."""

import threading
from collections.abc import Collection, Sequence
from math import inf
from time import monotonic
from typing import Any

from ..._binding import Device
from ..._binding.base.errors import DeadlineExceededError, FailedPreconditionError
from ..._binding.c.jobs import Job, needs_job, patiently
from ..._binding.c.tf_graph import CGraph
from ..._binding.c.tf_session import Connection
from ..support.op_kinds import may_write, uses_variables

_CLOSE_SECONDS = 1
"""How long to wait for a server to confirm that a session is closed."""


class PatientConnection(Connection):
    def __init__(self, graph: CGraph, config: bytes, target: str = "") -> None:
        super().__init__(graph, config, target)
        self.is_remote = bool(target)
        self._extending = threading.Lock()
        self.unfinished: tuple[Job[Any], float] | None = None
        """An abandoned call that writes, and until when later runs wait for it."""
        self.watched: Sequence[Job[Any]] = ()
        """The watchdog's last run and any call that cancels it, unless it succeeded."""

    def devices(self) -> list[Device]:
        devices = self.live().devices
        return patiently(devices) if self.is_remote else devices()

    def extend(self, timeout: float | None = None) -> None:
        """Send the graph's new nodes to the session."""
        session = self.live()

        def extend() -> None:
            with self._extending:  # A second call would wait with the graph locked.
                session.extend()

        patiently(extend, timeout)

    def wait_for_writes(
        self, op_types: Collection[str], timeout: float | None = None
    ) -> None:
        """Wait for an abandoned call, if a step of these ops could see its writes."""
        if not ((unfinished := self.unfinished) and any(map(uses_variables, op_types))):
            return
        earlier, deadline = unfinished
        seconds = min(deadline - monotonic(), inf if timeout is None else timeout)
        if earlier.wait(seconds):
            self.unfinished = None
        elif monotonic() < deadline:
            raise DeadlineExceededError("an interrupted run has not ended yet")
        elif any(map(may_write, op_types)):
            raise FailedPreconditionError(
                "an interrupted run has not ended, and could overwrite what this one "
                "writes: wait for it, or close the session"
            )

    def close(self) -> None:
        if not (self.is_remote and needs_job(_CLOSE_SECONDS)):
            return super().close()
        Job(super().close).start().wait(_CLOSE_SECONDS)

"""The nodes that make a run fail on request. See Note [Interrupting a run].

The watchdog waits for a token from a queue, and fails if it is false. A step sends a
true one when it has finished, and another run can send a false one first. Each graph
has these nodes once, and each session has its own queue.
"""

from collections.abc import Collection
from hashlib import blake2b

from ..._binding import Scope
from ..._binding.base import dtypes
from ..._binding.base.errors import CancelledError
from ..._binding.c.tf_graph import name_of
from ..._binding.c.tf_run import Runner, RunOptions, run
from ..._binding.c.tf_session import CSession
from ..._binding.core.graph import backend_of
from ..._binding.values.host import Value
from .. import ops
from ..support.op_kinds import CALL_DTYPE_ATTRS
from ..support.scopes import push_scope
from .subgraphs import Subgraph

_PREFIX = "genop/watchdog/"


class Watchdog:
    def __init__(self, step: Subgraph) -> None:
        graph, backend = step.graph, backend_of(step.graph)
        scope: Scope = Scope(graph).with_device("")
        roots = " ".join(sorted(set(map(name_of, step.roots))))
        finish = blake2b(roots.encode(), digest_size=8).hexdigest()
        with backend.owner.lock, push_scope(scope):  # Even while a body is traced.
            if f"{_PREFIX}reset" not in graph:
                _add_shared_nodes(scope)
            if _PREFIX + finish not in graph:
                after = scope.with_control_dependencies(
                    *map(backend.operation, step.roots)
                )
                # Unlike other ops, it also runs after a TF1 branch that was not taken.
                ended = ops.control_trigger(after, name=f"{_PREFIX}ended")
                _send(scope.with_control_dependencies(ended), "true", finish)
        cancel, reset, *watching = (
            backend.checked_operation(graph[_PREFIX + name]).node
            for name in ("cancel", "reset", "check", finish)
        )
        self._watched, self._alone = step.runner(*watching), step.runner()
        self._calls_functions = any(x in CALL_DTYPE_ATTRS for x in step.op_types)
        self._cancel, self._reset = Runner([], [], [cancel]), Runner([], [], [reset])
        self._is_cancelled = False

    def run(
        self, session: CSession, values: Collection[object], options: RunOptions
    ) -> list[Value]:
        """Run the step and the watchdog."""
        self._is_cancelled = False
        try:
            return self._watched(session, values, options)
        except CancelledError as error:
            is_hidden = self._calls_functions and _PREFIX in str(error)
            if self._is_cancelled or not is_hidden:
                raise
        return self._alone(session, values, options)  # To get the error that it hid.

    def cancel(self, session: CSession) -> None:
        self._is_cancelled = True
        run(self._cancel, session, (), RunOptions())

    def reset(self, session: CSession) -> None:
        """Drop the tokens that a failed or cancelled run left."""
        run(self._reset, session, (), RunOptions())


def _add_shared_nodes(s: Scope) -> None:
    types = [dtypes.bool]
    queue = ops.fifo_queue_v2(s, types, shapes=[[]], name=f"{_PREFIX}queue")
    s.constant(True, name=f"{_PREFIX}true")
    false = s.constant(False, name=f"{_PREFIX}false")
    [token] = ops.queue_dequeue_v2(s, queue, types, name=f"{_PREFIX}token")
    ops.assert_(s, token, [false], name=f"{_PREFIX}check")
    _send(s, "false", "cancel")
    size = ops.queue_size_v2(s, queue, name=f"{_PREFIX}size")
    ops.queue_dequeue_many_v2(s, queue, size, types, name=f"{_PREFIX}reset")


def _send(s: Scope, token: str, name: str) -> None:
    queue, value = (s.graph.tensor(_PREFIX + x) for x in ("queue", token))
    ops.queue_enqueue_v2(s, queue, [value], name=_PREFIX + name)

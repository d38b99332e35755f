"""Getting Grappler's optimizations without letting one bad node fail every run.

Note [Second session for Grappler]
Grappler runs only if TensorFlow places the whole graph, and then one node without a
kernel or a device fails every later run. `place_pruned_graph` avoids that, but turns
Grappler off. So a Session has two TF_Sessions on one graph. The main one places pruned
graphs and holds all the state. Steps that use no state go to a second one, which places
the whole graph, until a bad node makes that fail. New steps then use the main one.
"""

from ..._binding.base.errors import Error
from ..._binding.c.process import is_stateful
from ..._binding.graphs.state import GraphState
from ..support.op_kinds import ASSERTIONS, CALL_DTYPE_ATTRS
from .connection import PatientConnection
from .subgraphs import Subgraph

_MIN_NODES = 16
"""A smaller step gains too little for the milliseconds that Grappler takes."""


class GrapplerSession:
    """A Session's second TF_Session, and the choice of the steps that it runs."""

    def __init__(self, state: GraphState, config: bytes) -> None:
        self._connection: PatientConnection | None = None
        self._state = state
        self._config = config
        self._is_usable = True

    def connection_for(self, step: Subgraph) -> PatientConnection | None:
        """Return the second session, if it should run `step`."""
        if not self._is_usable or step.lowered_feeds or len(step.nodes) < _MIN_NODES:
            return None
        try:
            if any(map(_may_hold_state, step.op_types)):
                return None
            with self._state.lock:
                connection = self._connection or PatientConnection(
                    self._state, self._config
                )
                connection.extend()
                if self._is_usable:  # Another thread may have closed it since.
                    self._connection = connection
        except Error:  # A bad node. The main session reports it if a step needs it.
            self._is_usable = False
        return self._connection if self._is_usable else None

    def close(self) -> None:
        self._is_usable = False
        if self._connection:
            self._connection.close()


def _may_hold_state(op_type: str) -> bool:
    return is_stateful(op_type) and op_type not in (*CALL_DTYPE_ATTRS, *ASSERTIONS)

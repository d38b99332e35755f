"""Getting Grappler's optimizations without letting one bad node fail every run.

Note [Second session for Grappler]
Grappler runs only if TensorFlow places the whole graph, and then one node without a
kernel or a device fails every later run. `place_pruned_graph` avoids that, but turns
Grappler off. So a Session has two TF_Sessions on one graph. The main one places pruned
graphs and holds all the state. Steps that use no state go to a second one, which places
the whole graph, until a bad node makes that fail. New steps then use the main one.
"""

from .._c.process import is_stateful
from .._c.sessions import CSession
from .._values.op_traits import traits
from ..errors import Error
from .dependencies import needed_nodes, op_types
from .state import GraphState
from .steps import Step

_MIN_NODES = 16
"""A smaller step gains too little for the milliseconds that Grappler takes."""


class GrapplerSession:
    """A Session's second TF_Session, and the choice of the steps that it runs."""

    def __init__(self, state: GraphState, config: bytes) -> None:
        self.session: CSession | None = None
        """Runs the accepted steps. It is created for the first of them."""
        self._state = state
        self._config = config
        self._is_usable = True

    def accepts(self, step: Step) -> bool:
        state = self._state
        if not self._is_usable or len(nodes := needed_nodes(state, step)) < _MIN_NODES:
            return False
        try:
            types = {op_type for node in nodes for op_type in op_types(state, node)}
            if any(map(_may_hold_state, types)):
                return False
            with state.lock:
                session = self.session or CSession(state, self._config, "")
                session.extend()
                if self._is_usable:  # Another thread may have closed it since.
                    self.session = session
        except Error:  # A bad node. The main session reports it if a step needs it.
            self._is_usable = False
        return self._is_usable

    def close(self) -> None:
        session, self.session, self._is_usable = self.session, None, False
        if session:
            session.close()


def _may_hold_state(op_type: str) -> bool:
    known = traits(op_type)
    return is_stateful(op_type) and not (known.call_dtype_attrs or known.is_assertion)

"""Grappler's optimizations for a session that isolates bad nodes.

TensorFlow optimizes only a graph that it has placed whole, and then one node without a
kernel or a device fails every run, for good. So a session keeps its state where only
pruned graphs are placed, and passes the steps that need no state to a second session,
for as long as that one can place the whole graph.
"""

from .._c.process import is_stateful
from .._c.sessions import CSession
from .._values.facts import facts
from ..errors import Error
from .needs import needed_nodes, op_types
from .steps import Step
from .store import Store

_MIN_NODES = 16
"""A smaller step gains too little for the milliseconds that Grappler takes."""


class Optimizer:
    def __init__(self, store: Store, config: bytes) -> None:
        self.session: CSession | None = None
        """Runs the steps that were accepted. It is made with the first of them."""
        self._store = store
        self._config = config
        self._is_open = True

    def accepts(self, step: Step) -> bool:
        store = self._store
        if not self._is_open or len(nodes := needed_nodes(store, step)) < _MIN_NODES:
            return False
        try:
            types = {op_type for node in nodes for op_type in op_types(store, node)}
            if any(map(_may_hold_state, types)):
                return False
            with store.lock:
                session = self.session or CSession(store, self._config, "")
                session.extend()
                if self._is_open:  # Another thread may have closed it since.
                    self.session = session
        except Error:  # A bad node. The other session tells the steps that need it.
            self._is_open = False
        return self._is_open

    def close(self) -> None:
        session, self.session, self._is_open = self.session, None, False
        if session:
            session.close()


def _may_hold_state(op_type: str) -> bool:
    known = facts(op_type)
    return is_stateful(op_type) and not (known.calls or known.only_checks)

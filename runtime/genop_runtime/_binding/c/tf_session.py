"""A TF_Session."""

from itertools import starmap

from ..base.errors import FailedPreconditionError
from .api import CData, c_string, ffi, lib, process
from .calls import checked, new_status
from .devices import Device, list_devices
from .ownership import CWrapper, child_deleter, deleter, on_collection, own
from .tf_graph import CGraph


class CSession(CWrapper):
    """A TF_Session. Each run holds a reference, so it is never deleted during one."""

    def __init__(self, graph: CGraph, config: bytes, target: str) -> None:
        options = _options(config, target)
        created: list[CData] = []
        status = new_status()
        statuses = [ffi.cast("TF_Status*", status)]
        close = map(deleter(lib.TF_CloseSession), created, statuses)
        delete = map(child_deleter(lib.TF_DeleteSession, status), created, statuses)
        self._owner = on_collection(zip(close, delete))

        # See Note [Ownership under interrupts].
        def new(*arguments: object) -> None:
            created.extend(filter(None, starmap(lib.TF_NewSession, [arguments])))

        checked(new, graph.pointer, options)
        [self.pointer] = created

    def devices(self) -> list[Device]:
        return list_devices(lib.TF_SessionListDevices, self.pointer)

    def extend(self) -> None:
        """Add the graph's new nodes to the session. Runs then no longer do so."""
        checked(lib.TF_ExtendSession, self.pointer)

    def close(self) -> None:
        """Cancel the runs in progress."""
        if not process.forked:
            checked(lib.TF_CloseSession, self.pointer)


def _options(config: bytes, target: str) -> CData:
    options = own(lib.TF_NewSessionOptions, deleter(lib.TF_DeleteSessionOptions))
    checked(lib.TF_SetConfig, options, config, len(config))
    lib.TF_SetTarget(options, c_string(target))
    process.has_threads = True
    return options


class Connection:
    """What a session's steps share. Closing it frees the TF_Session that they run."""

    def __init__(self, graph: CGraph, config: bytes, target: str = "") -> None:
        self.session: CSession | None = CSession(graph, config, target)

    def live(self) -> CSession:
        if not (session := self.session):
            raise FailedPreconditionError("the session is closed")
        return session

    def devices(self) -> list[Device]:
        return self.live().devices()

    def close(self) -> None:
        session, self.session = self.session, None
        if session:
            session.close()

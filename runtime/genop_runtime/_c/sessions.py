"""A TF_Session."""

from collections.abc import Sequence
from itertools import starmap

from .api import NULL, CData, c_string, ffi, lib, process
from .calls import checked, new_status
from .devices import Device, list_devices
from .graphs import CGraph, Output
from .ownership import Handle, child_deleter, deleter, own, own_all, when_dropped


class CSession(Handle):
    """Each run holds a reference to this, so a session outlives its last run."""

    def __init__(self, graph: CGraph, config: bytes, target: str) -> None:
        options = _options(config, target)
        made: list[CData] = []
        status = new_status()
        statuses = [ffi.cast("TF_Status*", status)]
        close = map(deleter(lib.TF_CloseSession), made, statuses)
        delete = map(child_deleter(lib.TF_DeleteSession, status), made, statuses)
        self._owner = when_dropped(zip(close, delete))

        def new(*arguments: object) -> None:  # No bytecode runs while it has no owner.
            made.extend(filter(None, starmap(lib.TF_NewSession, [arguments])))

        checked(new, graph.pointer, options)
        [self.pointer] = made

    def devices(self) -> list[Device]:
        return list_devices(lib.TF_SessionListDevices, self.pointer)

    def extend(self) -> None:
        """Take in the graph's new nodes. From now on, a run does not do that itself."""
        checked(lib.TF_ExtendSession, self.pointer)

    def close(self) -> None:
        """Cancel the runs in progress."""
        if not process.forked:
            checked(lib.TF_CloseSession, self.pointer)

    def start_partial_run(
        self, feeds: Sequence[Output], fetches: Sequence[Output]
    ) -> object:
        """The handle that each piece of the run must pass."""
        slot, free = ffi.new("char*[1]"), deleter(lib.TF_DeletePRunHandle)
        ends = feeds, len(feeds), fetches, len(fetches)
        arguments = self.pointer, *ends, NULL, 0, slot
        return checked(own_all, lib.TF_SessionPRunSetup, slot, free, *arguments)[0]


def _options(config: bytes, target: str) -> CData:
    options = own(lib.TF_NewSessionOptions, deleter(lib.TF_DeleteSessionOptions))
    checked(lib.TF_SetConfig, options, config, len(config))
    lib.TF_SetTarget(options, c_string(target))
    process.has_threads = True
    return options

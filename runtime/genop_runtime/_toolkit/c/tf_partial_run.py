"""Setting up a partial run."""

from collections.abc import Sequence

from ..._binding.c.api import NULL, ffi, lib
from ..._binding.c.calls import checked
from ..._binding.c.ownership import deleter, own_all
from ..._binding.c.tf_graph import Output
from ..._binding.c.tf_session import CSession


def start_partial_run(
    session: CSession, feeds: Sequence[Output], fetches: Sequence[Output]
) -> object:
    """Set up a partial run, and return the handle that its calls must pass."""
    slot, free = ffi.new("char*[1]"), deleter(lib.TF_DeletePRunHandle)
    feeds_and_fetches = feeds, len(feeds), fetches, len(fetches)
    arguments = session.pointer, *feeds_and_fetches, NULL, 0, slot
    return checked(own_all, lib.TF_SessionPRunSetup, slot, free, *arguments)[0]

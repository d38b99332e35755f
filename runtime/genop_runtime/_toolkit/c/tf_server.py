"""A TF_Server."""

from collections.abc import Callable

from ..._binding.base.errors import PermissionDeniedError
from ..._binding.c.api import lib, process, text
from ..._binding.c.calls import checked


def start_server(server_def: bytes, prepare: Callable[[str], None]) -> str:
    """Start a server and return its target. It is never deleted, which would abort.

    Args:
        prepare: Is given the target once the server listens, and before it serves.
    """
    process.has_threads = True
    server = checked(lib.TF_NewServer, server_def, len(server_def))
    try:
        prepare(target := text(lib.TF_ServerTarget(server)))
    except PermissionDeniedError:
        raise  # Once it has had a connection, deleting it aborts TensorFlow 2.15.
    except BaseException:
        lib.TF_DeleteServer(server)
        raise
    checked(lib.TF_ServerStart, server)
    return target

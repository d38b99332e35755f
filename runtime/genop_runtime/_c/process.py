"""Process-wide state: the op registry, op libraries, XLA's flags and servers."""

from functools import cache

from .api import CData, c_string, lib, process, text
from .calls import buffer_bytes, checked, own_buffer, serialized


def version() -> str:
    return text(lib.TF_Version())


def op_list() -> bytes:
    return buffer_bytes(own_buffer(lib.TF_GetAllOpList))


def op_def(op_type: str) -> bytes:
    return serialized(lib.TF_GraphGetOpDef, _empty_graph(), c_string(op_type))


@cache
def is_stateful(op_type: str) -> bool:
    return bool(checked(lib.TF_OpIsStateful, c_string(op_type)))


def kernel_list(op_type: str) -> bytes:
    name = c_string(op_type)
    return buffer_bytes(checked(own_buffer, lib.TF_GetRegisteredKernelsForOp, name))


def load_library(path: bytes) -> bytes:
    """Load an op library permanently, and return its new ops as an OpList."""
    return buffer_bytes(lib.TF_GetOpList(checked(lib.TF_LoadLibrary, path)))


def compile_single_ops() -> None:
    """Set XLA's minimum cluster size to one op, for the whole process."""
    lib.TF_SetXlaMinClusterSize(1)


def start_server(server_def: bytes) -> str:
    """Start a server and return its target. It is never deleted, which would abort."""
    process.has_threads = True
    server = checked(lib.TF_NewServer, server_def, len(server_def))
    checked(lib.TF_ServerStart, server)
    return text(lib.TF_ServerTarget(server))


@cache
def _empty_graph() -> CData:
    return lib.TF_NewGraph()

"""Process-wide state: the op registry, op libraries and XLA's flags."""

from functools import cache

from .api import CData, c_string, lib, text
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


def load_library(path: bytes) -> bytes:
    """Load an op library permanently, and return its new ops as an OpList."""
    return buffer_bytes(lib.TF_GetOpList(checked(lib.TF_LoadLibrary, path)))


def compile_single_ops() -> None:
    """Set XLA's minimum cluster size to one op, for the whole process."""
    lib.TF_SetXlaMinClusterSize(1)


@cache
def _empty_graph() -> CData:
    return lib.TF_NewGraph()

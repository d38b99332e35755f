"""Calling C functions that report through a TF_Status or return a TF_Buffer."""

from ..base.errors import Error, from_status
from ..base.extension import export_to_c
from .api import CData, ffi, lib, text
from .ownership import deleter, own

_idle_statuses: list[CData] = []  # All OK: some functions set a status only on failure.


def new_status() -> CData:
    return own(lib.TF_NewStatus, deleter(lib.TF_DeleteStatus))


def status_error(status: CData) -> Error:
    return from_status(lib.TF_GetCode(status), text(lib.TF_Message(status)).strip())


export_to_c(status_error=status_error)


def checked(function: CData, *arguments: object) -> CData:
    """Call a function whose last parameter is a status, and raise if it fails."""
    try:
        status = _idle_statuses.pop()
    except IndexError:
        status = new_status()
    result = function(*arguments, status)
    if lib.TF_GetCode(status):
        raise status_error(status)
    _idle_statuses.append(status)
    return result


def own_buffer(new: CData, *arguments: object) -> CData:
    return own(new, deleter(lib.TF_DeleteBuffer), *arguments)


def new_buffer(data: bytes | None = None) -> CData:
    if data is None:
        return own_buffer(lib.TF_NewBuffer)
    return own_buffer(lib.TF_NewBufferFromString, data, len(data))


def buffer_bytes(buffer: CData) -> bytes:
    return bytes(ffi.buffer(buffer.data, buffer.length))


def serialized(function: CData, *arguments: object) -> bytes:
    """Call a function whose last parameters are a buffer and a status; return bytes."""
    buffer = new_buffer()
    checked(function, *arguments, buffer)
    return buffer_bytes(buffer)

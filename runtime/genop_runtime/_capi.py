"""Calling the C API: lazy binding, statuses, buffers and ownership."""

import atexit
import os
import threading
from collections.abc import Callable
from typing import Any, NoReturn, Self, TypeAlias

from . import _ffi, _loading
from .errors import (
    ArgumentTypeError,
    Error,
    FailedPreconditionError,
    InvalidArgumentError,
    from_status,
)

CData: TypeAlias = Any

ffi: Any = _ffi.ffi
NULL: CData = ffi.NULL


class _Process:
    """What the runtime may still do in this process."""

    library: Any = None
    loading = threading.RLock()
    has_threads = False
    """TensorFlow has started its thread pools, which do not survive a fork."""
    forked = False
    may_free = True


class _Library:
    """libtensorflow, loaded on first use and bound a function at a time."""

    def __getattr__(self, name: str) -> Any:
        if process.forked:
            raise FailedPreconditionError(
                "TensorFlow cannot run in a process forked after a session or an "
                "eager scope was created: use multiprocessing's 'spawn' start method"
            )
        with process.loading:
            if process.library is None:
                process.library = _loading.load()
        function = getattr(process.library, name)
        setattr(self, name, function)
        return function


process = _Process()
lib = _Library()


def _stop_freeing() -> None:
    process.may_free = False


def _after_fork() -> None:
    # Unbinding sends every later call to __getattr__, so no call pays for a pid check.
    if process.has_threads:
        process.forked = True
        vars(lib).clear()
        _stop_freeing()


os.register_at_fork(after_in_child=_after_fork)
atexit.register(_stop_freeing)  # Shutdown tears objects down in no useful order.


def owned(pointer: CData, free: Callable[[CData], object]) -> CData:
    """A copy of `pointer` that frees it when the last reference to the copy goes."""

    def finalize(pointer: CData, process: _Process = process) -> None:
        if process.may_free:
            free(pointer)

    return ffi.gc(pointer, finalize)


def new_status() -> CData:
    return owned(lib.TF_NewStatus(), lib.TF_DeleteStatus)


def status_error(status: CData) -> Error:
    return from_status(lib.TF_GetCode(status), text(lib.TF_Message(status)).strip())


_idle_statuses: list[CData] = []  # Always OK: some functions set a status only to fail.


def checked(function: Callable[..., Any], *arguments: Any) -> Any:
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


def text(string: CData) -> str:
    return str(ffi.string(string), errors="backslashreplace")


def c_string(value: object) -> bytes:
    """Encode text for C, which would cut it short at a NUL."""
    if not isinstance(value, str):
        raise ArgumentTypeError(f"expected a str, got {value!r}")
    if "\0" in value:
        raise InvalidArgumentError(f"{value!r} contains a NUL character")
    return value.encode(errors="backslashreplace")


def new_buffer(data: bytes | None = None) -> CData:
    if data is None:
        return owned(lib.TF_NewBuffer(), lib.TF_DeleteBuffer)
    return owned(lib.TF_NewBufferFromString(data, len(data)), lib.TF_DeleteBuffer)


def buffer_bytes(buffer: CData) -> bytes:
    return bytes(ffi.buffer(buffer.data, buffer.length))


def serialized(function: Callable[..., Any], *arguments: Any) -> bytes:
    """Call a function that ends in an output buffer and a status."""
    buffer = new_buffer()
    checked(function, *arguments, buffer)
    return buffer_bytes(buffer)


class Handle:
    """An object that stands for C memory, and so cannot be duplicated."""

    __slots__ = ()

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            f"a {type(self).__name__} is a handle into libtensorflow and cannot be "
            "copied or pickled: use Graph.to_bytes() or NumPy arrays"
        )


class View(Handle):
    """An immutable handle, which serves as its own copy."""

    __slots__ = ()

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

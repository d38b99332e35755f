"""The library's functions, bound on first use, and conversions of C strings."""

import os
import threading
from typing import Any, TypeAlias

from ..base.errors import (
    ArgumentTypeError,
    FailedPreconditionError,
    InvalidArgumentError,
)
from ..base.extension import export_to_c, extension
from . import declarations, loading

CData: TypeAlias = Any
"""A cffi value or function. Type checkers cannot see its C type."""

ffi: CData = declarations.ffi
NULL: CData = ffi.NULL


class _Process:
    """The state of libtensorflow in this process."""

    library: object = None
    loading = threading.RLock()
    has_threads = False
    """TensorFlow has started its thread pools, which do not survive a fork."""
    forked = False


class _Library:
    """libtensorflow, which is loaded on first use and binds each function lazily."""

    def __getattr__(self, name: str) -> CData:
        if process.forked:
            raise FailedPreconditionError(
                "TensorFlow cannot run in a process forked after a session or an "
                "eager scope was created: use multiprocessing's 'spawn' start method"
            )
        with process.loading:
            if process.library is None:
                process.library = loading.load()
        function = getattr(process.library, name)
        setattr(self, name, function)
        return function


process = _Process()
lib = _Library()
export_to_c(ffi=ffi, lib=lib)


def _after_fork() -> None:
    # Unbinding sends every later call to __getattr__, so no call pays for a pid check.
    if process.has_threads:
        process.forked = True
        vars(lib).clear()
        if extension:
            extension.disconnect()


os.register_at_fork(after_in_child=_after_fork)


def text(string: CData) -> str:
    return str(ffi.string(string), errors="backslashreplace")


def c_string(value: object) -> bytes:
    """Encode text for C. A NUL raises, since C would truncate the text there."""
    if not isinstance(value, str):
        raise ArgumentTypeError(f"expected a str, got {value!r}")
    if "\0" in value:
        raise InvalidArgumentError(f"{value!r} contains a NUL character")
    return value.encode(errors="backslashreplace")

"""Loading libtensorflow, without log output and never alongside a different copy."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec
from typing import Any, cast

from ..base.errors import FailedPreconditionError
from .declarations import ffi
from .library import VARIABLE, locate, wheel_library

_LOG_LEVEL = "TF_CPP_MIN_LOG_LEVEL"
_SILENT = "3"
_OLDEST = (2, 15)
_READS_LEVEL_ON_LOAD = (2, 22)


def load() -> object:
    path = locate().path
    wheel = wheel_library()
    conflicts = wheel is not None and os.path.realpath(path) != os.path.realpath(wheel)
    if conflicts and "tensorflow" in sys.modules:
        raise FailedPreconditionError(_conflict_message(path))
    chose_level = _LOG_LEVEL in os.environ
    try:
        with _quiet():
            # cffi closes its libraries at exit, before their exit handlers have run.
            library: Any = ffi.dlopen(path, os.RTLD_NOW | os.RTLD_NODELETE)
        version = cast(bytes, ffi.string(library.TF_Version()))
    except (OSError, ffi.error) as error:
        raise FailedPreconditionError(_load_error_message(path, str(error))) from None
    release = tuple(map(int, version.split(b".")[:2]))
    if release < _OLDEST:
        raise FailedPreconditionError(
            f"{path} is TensorFlow {version.decode()}; genop needs 2.15 or later"
        )
    if release >= _READS_LEVEL_ON_LOAD and not chose_level:
        del os.environ[_LOG_LEVEL]  # It need not reach the user's subprocesses.
    if conflicts:
        sys.meta_path.insert(0, _ImportGuard(path))
    return library


def _load_error_message(path: str, reason: str) -> str:
    message = f"cannot load {path} as libtensorflow: {reason}"
    if any(symbols in reason for symbols in ("GLIBCXX_", "CXXABI_", "OPENSSL_")):
        message += (
            ". NumPy or ssl has already loaded an older libstdc++ or OpenSSL than it "
            "needs: use the Python of the library's own environment, or put "
            f"{os.path.dirname(path)} on LD_LIBRARY_PATH"
        )
    return message


def _conflict_message(path: str) -> str:
    return (
        f"a process can hold one TensorFlow library, and {path} is not the one in "
        f"the tensorflow package: unset {VARIABLE}, or do not import tensorflow"
    )


class _ImportGuard:
    """Blocks `import tensorflow`, which aborts if its ops are already registered."""

    def __init__(self, path: str) -> None:
        self._path = path

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name == "tensorflow.python":
            raise ImportError(_conflict_message(self._path))
        return None


@contextmanager
def _quiet() -> Iterator[None]:
    """Turn TensorFlow's logging off, unless the user chose a level."""
    stderr = None
    if os.environ.setdefault(_LOG_LEVEL, _SILENT) == _SILENT:
        # A banner is printed before the level applies.
        with suppress(OSError), open(os.devnull, "wb") as null:
            stderr = os.dup(2)
            os.dup2(null.fileno(), 2)
    try:
        yield
    finally:
        if stderr is not None:
            os.dup2(stderr, 2)
            os.close(stderr)

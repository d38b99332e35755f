"""Reading users' files within limits, and writing single ones."""

import os
from contextlib import suppress
from pathlib import Path

from .messages import GenopError

MAX_BYTES = 32 * 2**20


def local_path(text: str) -> Path:
    """Return a path that the user gave. Raise for a URL."""
    from genop_runtime import Error  # Too slow to import for `--help`.
    from genop_runtime.protos.files import as_path

    try:
        return as_path(text)
    except Error as error:
        raise GenopError(str(error)) from None


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    try:
        if path.stat().st_size <= limit:
            with path.open("rb") as file:
                if len(data := file.read(limit + 1)) <= limit:  # A pipe has no size.
                    return data
    except OSError as error:
        raise GenopError(f"cannot read {path}: {error.strerror}") from None
    raise GenopError(f"{path} is larger than the limit of {limit // 2**20:,} MiB")


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    try:
        return read_bytes(path, limit).decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise GenopError(f"{path}:{line}: the file is not UTF-8 text") from None


def replace_file(path: Path, data: bytes) -> None:
    """Write one file, whole or not at all."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise GenopError(f"cannot write {path}: {error.strerror}") from None

"""Finding users' files, reading them within limits, and writing single ones."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from . import depfile
from .messages import GenopError

MAX_BYTES = 32 * 2**20


def local_path(text: str | os.PathLike[str]) -> Path:
    """Return a path that the user gave. Raise for a URL."""
    from genop_runtime import Error  # Too slow to import for `--help`.
    from genop_runtime._binding.base.paths import as_path

    try:
        return as_path(text)
    except Error as error:
        raise GenopError(str(error)) from None


def relative_path(file: Path, folder: Path) -> str:
    """Return the way from a folder to a file, which keeps its name if it is a link."""
    return os.path.relpath(file.parent.resolve() / file.name, folder.resolve())


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    depfile.record(path)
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


def walk(
    folder: Path, *, hidden: bool, _above: tuple[Path, ...] = ()
) -> Iterator[Path]:
    """Yield the files below a folder in order, through links too.

    Args:
        hidden: Whether to include the names that start with a dot.
    """
    if (real := folder.resolve()) in _above:
        raise GenopError(f"{folder} is a link to a folder that holds it")
    depfile.record(folder)  # It changes when a file is added.
    try:
        paths = sorted(p for p in folder.iterdir() if hidden or p.name[0] != ".")
    except OSError as error:
        raise GenopError(f"cannot read {folder}: {error.strerror}") from None
    for path in paths:
        if path.is_dir():
            yield from walk(path, hidden=hidden, _above=(*_above, real))
        elif path.exists():
            yield path
        elif path.name[0] != ".":  # Emacs locks a file with such a link.
            raise GenopError(f"{path} is a broken link")


def is_trusted(path: Path) -> bool:
    """Return whether a file, a link to it and its folder are the user's or root's."""
    users = {0, os.geteuid()}
    if os.geteuid() == 0 and (caller := os.environ.get("SUDO_UID", "")).isdecimal():
        users.add(int(caller))
    return {path.lstat().st_uid, path.stat().st_uid, path.parent.stat().st_uid} <= users


def write_file(path: Path, data: bytes) -> None:
    """Write the file that the user named, through any link."""
    if path.exists() and not (path.is_file() or path.is_dir()):  # Such as a pipe.
        path.write_bytes(data)
    elif (real := Path(os.path.realpath(path))).is_symlink():
        raise GenopError(f"cannot write {path}: its links form a loop")
    elif real.exists() and not os.access(real, os.W_OK):
        raise GenopError(f"cannot write {path}: it is read-only")
    else:
        replace_file(real if path.is_symlink() else path, data)


def replace_file(path: Path, data: bytes) -> None:
    """Put a new file at `path`, whole or not at all, with the old one's permissions."""
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with partial.open("xb") as file:
            if path.is_file():
                shutil.copymode(path, partial)
            file.write(data)
        partial.replace(path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise GenopError(f"cannot write {path}: {error.strerror}") from None

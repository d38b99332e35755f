"""Changing files in a folder so that a reader, or a crash, sees all changes or none."""

import ctypes
import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..messages import GenopError

_AT_FDCWD = -100
_RENAME_EXCHANGE = 2


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs out, and clear up after one that was killed."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder.parent, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        if (old := _beside(folder, "old")).exists() and not folder.exists():
            old.rename(folder)
        for leftover in old, _beside(folder, "new"):
            shutil.rmtree(leftover, ignore_errors=True)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A twin of `folder` that takes its place if the block succeeds.

    The twin's files are hard links: unlink one before writing under its name.
    """
    twin = _beside(folder, "new")
    try:
        if folder.exists():
            shutil.copytree(folder, twin, symlinks=True, copy_function=_link)
        else:
            twin.mkdir()
        yield twin
        if not folder.exists():
            twin.rename(folder)
        elif not _exchange(twin, folder):
            # `locked` puts the old folder back if the process dies between these.
            old = folder.rename(_beside(folder, "old"))
            twin.rename(folder)
            old.rename(twin)
    finally:
        shutil.rmtree(twin, ignore_errors=True)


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


def _beside(folder: Path, role: str) -> Path:
    return folder.with_name(f".{folder.name}.genop-{role}")


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # Not every file system has hard links.
        shutil.copy2(source, target)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step, where the system and the file system can."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    paths = _AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second)
    return rename is not None and rename(*paths, _RENAME_EXCHANGE) == 0

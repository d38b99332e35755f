"""The system calls with which the generator and a model's save replace a folder."""

import ctypes
import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_AT_FDCWD = -100
_RENAME_EXCHANGE = 2


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Make `folder` if need be, and keep out the other writers that ask for it."""
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def link(source: str | Path, copy: str | Path) -> None:
    try:
        os.link(source, copy, follow_symlinks=False)
    except OSError:  # Not every file system has hard links.
        shutil.copy2(source, copy, follow_symlinks=False)


def link_tree(source: Path, copy: Path) -> None:
    shutil.copytree(source, copy, symlinks=True, copy_function=link)


def exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step, where the system and the file system can."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    paths = _AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second)
    return rename is not None and rename(*paths, _RENAME_EXCHANGE) == 0

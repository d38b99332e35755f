"""Replacing a folder so that a reader, or a crash, sees the old one or the new one.

A model's save uses `locked`, then `staging`, then `swap`. The generator locks too.
"""

import ctypes
import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_AT_FDCWD = -100
_EXCHANGE = 2  # RENAME_EXCHANGE on Linux, RENAME_SWAP on macOS.


@contextmanager
def locked(target: Path) -> Iterator[None]:
    """Keep other writers away from `target`, and clean up after one that was killed."""
    target.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(target.parent, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        if (old := _sibling(target, "old")).exists() and not target.exists():
            old.rename(target)
        for leftover in old, _sibling(target, "new"):
            _remove(leftover)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def staging(target: Path) -> Iterator[Path]:
    """Yield an empty folder beside `target`, and remove it afterwards."""
    (folder := _sibling(target, "new")).mkdir()
    try:
        yield folder
    finally:
        _remove(folder)


def swap(staged: Path, target: Path) -> None:
    """Put `staged` in the place of `target`, in one step where the system can."""
    if not target.exists():
        staged.rename(target)
    elif not exchange(staged, target):
        # `locked` puts the old folder back if the process dies between the renames.
        old = target.rename(_sibling(target, "old"))
        try:
            staged.rename(target)
        finally:
            old.rename(staged if target.exists() else target)


def exchange(first: Path, second: Path) -> bool:
    """Swap two paths atomically. Return False if the file system cannot."""
    libc, one, other = ctypes.CDLL(None), bytes(first), bytes(second)
    if hasattr(libc, "renameat2"):
        return not libc.renameat2(_AT_FDCWD, one, _AT_FDCWD, other, _EXCHANGE)
    return hasattr(libc, "renamex_np") and not libc.renamex_np(one, other, _EXCHANGE)


def link(source: str | Path, copy: str | Path) -> None:
    """Make a hard link, or a copy on a file system that has none."""
    try:
        os.link(source, copy, follow_symlinks=False)
    except OSError:
        shutil.copy2(source, copy, follow_symlinks=False)


def _remove(folder: Path) -> None:
    for inner, _, _ in os.walk(folder):
        with suppress(OSError):  # A read-only folder could not be emptied.
            os.chmod(inner, 0o700)
    shutil.rmtree(folder, ignore_errors=True)


def _sibling(target: Path, role: str) -> Path:
    return target.parent / f".{target.name}.genop-{role}"

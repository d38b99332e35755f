"""Changing files in a folder so that a reader, or a crash, sees all changes or none."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from genop_runtime.folders import exchange, exclusive, link_tree


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs out, and clear up after one that was killed."""
    with exclusive(folder.parent):
        if (old := _beside(folder, "old")).exists() and not folder.exists():
            old.rename(folder)
        for leftover in old, _beside(folder, "new"):
            shutil.rmtree(leftover, ignore_errors=True)
        yield


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A twin of `folder` that takes its place if the block succeeds.

    The twin's files are hard links: unlink one before writing under its name.
    """
    twin = _beside(folder, "new")
    try:
        if folder.exists():
            link_tree(folder, twin)
        else:
            twin.mkdir()
        yield twin
        if not folder.exists():
            twin.rename(folder)
        elif not exchange(twin, folder):
            # `locked` puts the old folder back if the process dies between these.
            old = folder.rename(_beside(folder, "old"))
            twin.rename(folder)
            old.rename(twin)
    finally:
        shutil.rmtree(twin, ignore_errors=True)


def _beside(folder: Path, role: str) -> Path:
    return folder.with_name(f".{folder.name}.genop-{role}")

"""Replacing files so that a failed or killed save leaves the old ones whole."""

import ctypes
import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import AlreadyExistsError, PermissionDeniedError, UnknownError
from ..protos.files import CHECKPOINT, MODEL_FILES

EXTRAS = "assets", "assets.extra", "keras_metadata.pb"
"""What belongs to a model beside its graph and its variables."""

_REPLACED = *MODEL_FILES, CHECKPOINT.parent.name, "fingerprint.pb", "keras_metadata.pb"
_AT_FDCWD = -100
_RENAME_EXCHANGE = 2


@contextmanager
def workspace(target: Path) -> Iterator[Path]:
    """An empty folder beside `target`, which one save has to itself."""
    folder = target.with_name(f".{target.name}.genop-draft")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        lock = os.open(target.parent, os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            shutil.rmtree(folder, ignore_errors=True)  # A killed save leaves it.
            folder.mkdir()
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            os.close(lock)
    except OSError as error:
        kind = (
            PermissionDeniedError
            if isinstance(error, PermissionError)
            else UnknownError
        )
        raise kind(f"cannot write {target}: {error}") from None


@contextmanager
def staged_model(path: Path) -> Iterator[Path]:
    """A folder to write a model in, which replaces `path` if all goes well."""
    target = path.resolve()
    with workspace(target) as draft:
        if target.exists() and not _is_replaceable(target):
            raise AlreadyExistsError(
                f"{path} exists, and is not a SavedModel to replace"
            )
        (draft / CHECKPOINT).parent.mkdir()
        yield draft
        if not target.exists():
            draft.rename(target)
            return
        for entry in target.iterdir():  # The owner's other files stay.
            if entry.name not in _REPLACED and not (draft / entry.name).exists():
                _carry_over(entry, draft / entry.name)
        shutil.copymode(target, draft)
        _exchange(draft, target)


def link(source: str | Path, copy: str | Path) -> None:
    try:
        os.link(source, copy, follow_symlinks=False)
    except OSError:  # Not every file system has hard links.
        shutil.copy2(source, copy, follow_symlinks=False)


def _is_replaceable(path: Path) -> bool:
    if not path.is_dir():
        return False
    names = os.listdir(path)
    return not names or any(name in names for name in MODEL_FILES)


def _carry_over(entry: Path, copy: Path) -> None:
    if entry.is_dir() and not entry.is_symlink():
        shutil.copytree(entry, copy, symlinks=True, copy_function=link)
    else:
        link(entry, copy)


def _exchange(draft: Path, target: Path) -> None:
    """In one step where the system can; otherwise the old folder is briefly `*.old`."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    paths = _AT_FDCWD, bytes(draft), _AT_FDCWD, bytes(target)
    if rename is None or rename(*paths, _RENAME_EXCHANGE):
        old = target.rename(f"{target}.{os.getpid()}.old")
        try:
            draft.rename(target)
        finally:
            old.rename(draft if target.exists() else target)

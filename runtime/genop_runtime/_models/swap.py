"""Replacing files so that a failed or killed save leaves the old ones whole."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import AlreadyExistsError, PermissionDeniedError, UnknownError
from ..folders import exchange, exclusive, link, link_tree
from ..protos.files import CHECKPOINT, MODEL_FILES

EXTRAS = "assets", "assets.extra", "keras_metadata.pb"
"""What belongs to a model beside its graph and its variables."""

_REPLACED = *MODEL_FILES, CHECKPOINT.parent.name, "fingerprint.pb", "keras_metadata.pb"


@contextmanager
def workspace(target: Path) -> Iterator[Path]:
    """An empty folder beside `target`, which one save has to itself."""
    folder = target.with_name(f".{target.name}.genop-draft")
    try:
        with exclusive(target.parent):
            shutil.rmtree(folder, ignore_errors=True)  # A killed save leaves it.
            try:
                folder.mkdir()
                yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)
    except PermissionError as error:
        raise PermissionDeniedError(f"cannot write {target}: {error}") from None
    except OSError as error:
        raise UnknownError(f"cannot write {target}: {error}") from None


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
        _replace(draft, target)


def _is_replaceable(path: Path) -> bool:
    if not path.is_dir():
        return False
    names = os.listdir(path)
    return not names or any(name in names for name in MODEL_FILES)


def _carry_over(entry: Path, copy: Path) -> None:
    if entry.is_dir() and not entry.is_symlink():
        link_tree(entry, copy)
    else:
        link(entry, copy)


def _replace(draft: Path, target: Path) -> None:
    """In one step where the system can; otherwise the old folder is briefly `*.old`."""
    if not exchange(draft, target):
        old = target.rename(f"{target}.{os.getpid()}.old")
        try:
            draft.rename(target)
        finally:
            old.rename(draft if target.exists() else target)

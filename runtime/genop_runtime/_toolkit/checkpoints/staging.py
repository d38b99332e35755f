"""Replacing files so that a failed or killed save leaves the old ones whole."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..._binding.base.errors import (
    AlreadyExistsError,
    PermissionDeniedError,
    UnknownError,
)
from ..formats.file_kinds import CHECKPOINT, MODEL_FILES, SHARD
from ..support import folders

EXTRAS = "assets", "assets.extra", "keras_metadata.pb"
"""What belongs to a model beside its graph and its variables."""

_MODEL = re.compile(
    rf"saved_model\.pb(txt)?|(fingerprint|keras_metadata)\.pb|{CHECKPOINT}(\.index|{SHARD})?"
)
"""The files that describe one model, and would be wrong beside another."""


@contextmanager
def workspace(target: Path) -> Iterator[Path]:
    """Yield an empty folder beside `target`, while other saves of it wait."""
    try:
        with folders.locked(target), folders.staging(target) as folder:
            yield folder
    except PermissionError as error:
        raise PermissionDeniedError(f"cannot write {target}: {error}") from None
    except OSError as error:
        raise UnknownError(f"cannot write {target}: {error}") from None


@contextmanager
def staged_model(path: Path) -> Iterator[Path]:
    """Yield a folder to write a model in, which replaces `path` if all goes well."""
    target = path.resolve()
    with workspace(target) as draft:
        is_model = any((target / name).exists() for name in MODEL_FILES)
        is_empty = target.is_dir() and not any(target.iterdir())
        if target.exists() and not (is_model or is_empty):
            raise AlreadyExistsError(f"{path} is not a SavedModel to replace")
        if target.exists():  # No one may read the draft who could not read the model.
            draft.chmod(target.stat().st_mode | 0o700)
        (draft / CHECKPOINT).parent.mkdir()
        yield draft
        if target.exists():
            _carry_over(target, draft, Path())
        inside = None
        with suppress(FileNotFoundError, ValueError):
            inside = target / Path.cwd().relative_to(target)
        folders.swap(draft, target)
        if inside:  # The process would be left in a deleted folder.
            os.chdir(inside)


def _carry_over(target: Path, draft: Path, path: Path) -> None:
    """Give the draft what the save did not write, and the old owners and modes."""
    old, new = target / path, draft / path
    if not os.path.lexists(new):
        if _MODEL.fullmatch(str(path)):
            return
        if old.is_symlink() or not old.is_dir():
            return folders.link(old, new)
        new.mkdir()
    if not old.exists():  # A dangling link.
        return
    if old.is_dir() != new.is_dir():
        raise AlreadyExistsError(f"{old} is in the way of the model's own {path}")
    for entry in old.iterdir() if old.is_dir() else ():
        _carry_over(target, draft, path / entry.name)
    with suppress(PermissionError):
        os.chown(new, old.stat().st_uid, old.stat().st_gid)
    shutil.copymode(old, new)

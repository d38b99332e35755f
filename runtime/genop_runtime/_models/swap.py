"""Replacing files so that a failed or killed save leaves the old ones whole."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .. import folders
from ..errors import AlreadyExistsError, PermissionDeniedError, UnknownError
from ..protos.files import CHECKPOINT, MODEL_FILES

EXTRAS = "assets", "assets.extra", "keras_metadata.pb"
"""What belongs to a model beside its graph and its variables."""

_REPLACED = *MODEL_FILES, CHECKPOINT.parent.name, "fingerprint.pb", "keras_metadata.pb"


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
        (draft / CHECKPOINT).parent.mkdir()
        yield draft
        if target.exists():
            for entry in target.iterdir():  # The owner's other files stay.
                if entry.name not in _REPLACED and not (draft / entry.name).exists():
                    _carry_over(entry, draft / entry.name)
            shutil.copymode(target, draft)
        folders.swap(draft, target)


def _carry_over(entry: Path, copy: Path) -> None:
    if entry.is_dir() and not entry.is_symlink():
        shutil.copytree(entry, copy, symlinks=True, copy_function=folders.link)
    else:
        folders.link(entry, copy)

"""Writing an output folder in place, so that a shell or a server in it stays valid.

Every new file is written to a staging folder first, and then renamed into its place.
An error or Ctrl-C undoes the renames. A kill cannot, so the first rename is of an
interim manifest that lists the old and the new contents: with it, any later run knows
which files are genop's.
"""

import errno
import os
import shutil
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from genop_runtime._toolkit.support import folders

from ..manifest import MANIFEST_FILE, STAGING_FOLDER, digest
from ..messages import GenopError
from .folder import Executable, OutputFolder, subfolders

Step: TypeAlias = tuple[str, bytes | None]
"""A file's name, and its new content or None to remove it."""


def update(path: Path, files: Mapping[str, bytes]) -> dict[str, str]:
    """Make a folder hold `files`. Return how it differed."""
    real = path.resolve()
    with folders.locked(real):
        folder = OutputFolder.read(real)
        _clear_up_after_kill(folder)
        if not (changes := folder.differences(files)):
            return {}
        old = set(filter(folder.is_generated, changes))
        new = {name: files[name] for name in changes if name in files}
        if blocked := [name for name in new if folder.is_blocked(name, old)]:
            raise GenopError(
                f"{', '.join(blocked)} in {real} would replace what genop did not "
                "write, or what was edited since: move that, or change --out"
            )
        new.pop(MANIFEST_FILE, None)
        steps: list[Step] = [
            (MANIFEST_FILE, _interim_manifest(folder, old, new)),
            *((name, None) for name in changes if name not in files),
            *new.items(),
            (MANIFEST_FILE, files[MANIFEST_FILE]),
        ]
        _apply(real, steps)
    return changes


def _clear_up_after_kill(folder: OutputFolder) -> None:
    shutil.rmtree(folder.path / STAGING_FOLDER, ignore_errors=True)
    if folder.manifest.pending:
        names = *folder.manifest.files, *folder.manifest.pending
        _remove_if_empty({p for name in names for p in subfolders(folder.path, name)})


def _interim_manifest(
    folder: OutputFolder, old: Set[str], new: Mapping[str, bytes]
) -> bytes:
    listed = {*folder.manifest.files, *folder.manifest.pending, *old} - {MANIFEST_FILE}
    return replace(
        folder.manifest,
        files={
            name: digest((folder.path / name).read_bytes())
            for name in filter(folder.is_generated, listed)
        },
        drafts={},
        pending={name: digest(data) for name, data in new.items()},
    ).to_bytes()


def _apply(folder: Path, steps: Sequence[Step]) -> None:
    """Take all the steps or, after an error, none."""
    staging = folder / STAGING_FOLDER
    spare = _spare_folders(folder, steps)
    started = []
    try:
        staged = _stage(staging, steps)  # A full disk shows before any change.
        for (name, data), new in zip(steps, staged):
            path, backup = folder / name, new.with_suffix(".old")
            if path.is_file():
                folders.link(path, backup)
            started.append((path, backup, path if data is None else new))
            _put(new, path)
    except BaseException:
        for path, backup, consumed in reversed(started):
            if not consumed.is_file():  # Otherwise the step changed nothing.
                _put(backup, path)
        raise
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        _remove_if_empty(spare)


def _spare_folders(folder: Path, steps: Sequence[Step]) -> set[Path]:
    """Return the folders that the steps may make or empty."""
    spare = set() if folder.exists() else {folder}
    for name, data in steps:
        spare |= {p for p in subfolders(folder, name) if data is None or not p.is_dir()}
    return spare


def _remove_if_empty(paths: Set[Path]) -> None:
    for path in sorted(paths, reverse=True):  # The innermost first.
        with suppress(OSError):
            path.rmdir()


def _stage(staging: Path, steps: Sequence[Step]) -> list[Path]:
    """Return a path for each step, which holds its content if it has any."""
    staging.mkdir(parents=True)
    paths = [staging / str(number) for number in range(len(steps))]
    for path, (_, data) in zip(paths, steps):
        if data is not None:
            path.touch(0o777 if isinstance(data, Executable) else 0o666)
            path.write_bytes(data)
    for path in filter(Path.exists, paths):  # Last, so that they flush together.
        with path.open("rb") as file:
            os.fsync(file.fileno())
    return paths


def _put(source: Path, path: Path) -> None:
    """Move `source` to `path` in one step. If there is no `source`, remove `path`."""
    _remove_bytecode(path)
    if not source.exists():
        path.unlink(missing_ok=True)
        return
    for emptied, _, _ in os.walk(path, topdown=False):  # A folder had this name.
        os.rmdir(emptied)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        source.replace(path)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        beside = path.with_name(STAGING_FOLDER)  # A subfolder is a mount point.
        try:
            shutil.move(source, beside)
            beside.replace(path)
        finally:
            beside.unlink(missing_ok=True)


def _remove_bytecode(path: Path) -> None:
    """Python would reuse it for a file of the same size, written in the same second."""
    cache = path.with_name("__pycache__")
    if path.suffix == ".py" and not cache.is_symlink():
        for compiled in cache.glob(f"{path.stem}.*.pyc"):
            compiled.unlink()

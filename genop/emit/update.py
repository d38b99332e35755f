"""Writing an output folder: by one swap where possible, or else file by file."""

import os
import shutil
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from stat import S_IWUSR

from genop_runtime import folders

from ..messages import GenopError
from .folder import OutputFolder, subfolders
from .manifest import MANIFEST_FILE, STAGING_FOLDER, digest


def update(path: Path, files: Mapping[str, bytes]) -> bool:
    """Make a folder hold `files`. Return whether anything had to change."""
    real = path.resolve()
    with folders.locked(real):
        shutil.rmtree(real / STAGING_FOLDER, ignore_errors=True)  # A killed run's.
        folder = OutputFolder.read(real)
        if not (changes := folder.differences(files)):
            return False
        if real.exists() and not os.access(real, os.W_OK):
            raise GenopError(f"cannot write {real}: it is read-only")
        old = set(filter(folder.is_generated, changes))
        new = {name: files[name] for name in changes if name in files}
        if blocked := [name for name in new if folder.is_blocked(name, old)]:
            raise GenopError(
                f"{', '.join(blocked)} in {real} would replace what genop did not "
                "write, or what was edited since: move that, or change --out"
            )
        if not _swap(real, old, new):
            _replace_files(folder, old, new | {MANIFEST_FILE: files[MANIFEST_FILE]})
    return True


def _swap(folder: Path, old: Collection[str], new: Mapping[str, bytes]) -> bool:
    """Update a hard-linked copy of the folder and swap it in, if that is possible."""
    if folder.exists() and not _can_swap(folder):
        return False
    try:
        with folders.staging(folder) as copy:
            if folder.exists():
                link = partial(os.link, follow_symlinks=False)
                shutil.copytree(
                    folder, copy, symlinks=True, copy_function=link, dirs_exist_ok=True
                )
            for name in old:
                _remove(copy, name)
            _write_durably(copy, new)
            folders.swap(copy, folder)
            _keep_late_files(copy, folder, {*old, *new})
    except OSError:  # Such as a bind mount, or a parent that is read-only.
        if not folder.exists():
            raise
        return False
    return True


def _can_swap(folder: Path) -> bool:
    """Return whether a copy of the folder could stand in for it unnoticed."""
    if Path.cwd().is_relative_to(folder):
        return False
    for path, inner, names in os.walk(folder):
        stat = os.stat(path)
        if (
            not (inner or names)  # It may be a bind mount, which only a link detects.
            or ".git" in (*inner, *names)
            or (stat.st_uid, stat.st_gid) != (os.geteuid(), os.getegid())
            or not stat.st_mode & S_IWUSR
            or os.path.ismount(path)
        ):
            return False
    return True


def _keep_late_files(before: Path, folder: Path, replaced: Collection[str]) -> None:
    """Move over the files that others saved in the old folder after it was copied."""
    for path, _, names in os.walk(before):
        for file in (Path(path, name) for name in names if not name.endswith(".pyc")):
            name = file.relative_to(before).as_posix()
            if file.lstat().st_nlink == 1 and name not in replaced:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                file.replace(folder / name)


def _replace_files(
    folder: OutputFolder, old: Collection[str], new: Mapping[str, bytes]
) -> None:
    """Replace files one by one, in an order that lets a later run finish the job.

    An interim manifest, which lists the old and the new contents, goes in first and
    the real one last. So whenever a run is killed, genop's files are known as its own.
    """
    names = [name for name in new if name != MANIFEST_FILE]
    listed = {*folder.manifest.files, *folder.manifest.pending, *old} - {MANIFEST_FILE}
    interim = replace(
        folder.manifest,
        files={
            name: digest((folder.path / name).read_bytes())
            for name in filter(folder.is_generated, listed)
        },
        drafts={},
        pending={name: digest(new[name]) for name in names},
    )
    staging = folder.path / STAGING_FOLDER
    try:
        _write_durably(staging / "new", new)  # A full disk shows before any change.
        _write_durably(staging, {MANIFEST_FILE: interim.to_bytes()})
        os.replace(staging / MANIFEST_FILE, folder.path / MANIFEST_FILE)
        for name in set(old) - new.keys():
            _remove(folder.path, name)
        for name in *names, MANIFEST_FILE:
            (path := folder.path / name).parent.mkdir(parents=True, exist_ok=True)
            _remove_bytecode(path)
            shutil.move(staging / "new" / name, path)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _remove(folder: Path, name: str) -> None:
    (folder / name).unlink()
    _remove_bytecode(folder / name)
    with suppress(OSError):  # Stops at the first that is not empty.
        for parent in subfolders(folder, name):
            parent.rmdir()


def _remove_bytecode(path: Path) -> None:
    """Python would reuse it for a file of the same size, written in the same second."""
    cache = path.with_name("__pycache__")
    if path.suffix == ".py" and not cache.is_symlink():
        for compiled in cache.glob(f"{path.stem}.*.pyc"):
            compiled.unlink()


def _write_durably(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    for name in files:  # Afterwards, so that the file system can flush them together.
        with (folder / name).open("rb") as file:
            os.fsync(file.fileno())

"""Comparing a package with its folder, and updating the folder."""

import os
from collections.abc import Mapping
from pathlib import Path

from . import swap
from .manifest import HEADER, MANIFEST_FILE, REGISTRY_FILE, Manifest, digest
from .messages import GenopError, note


def differences(folder: Path, files: Mapping[str, bytes]) -> dict[str, str]:
    """Each file that is "missing", "changed" or "stale". Others' files do not count."""
    manifest = Manifest.read(folder)
    found = {}
    for name, data in files.items():
        if not os.path.lexists(path := folder / name):
            found[name] = "missing"
        elif content(path) != data:
            found[name] = "changed"
    for path in folder.glob("*"):
        # Modules are known by their names too, in case the manifest was lost.
        listed = path.name in manifest.files or path.match("_[a-z].py")
        if listed and path.name not in files and _is_ours(path, manifest):
            found[path.name] = "stale"
    return dict(sorted(found.items()))


def write(folder: Path, files: Mapping[str, bytes]) -> bool:
    """Make `folder` hold `files`, all at once. Says whether anything changed."""
    real = folder.resolve()
    with swap.locked(real):
        if not (changes := differences(real, files)):
            return False
        _check_writable(real, changes)
        with swap.staged(real) as twin:
            for name in changes:
                path = twin / name
                for old in (path, *twin.glob(f"__pycache__/{path.stem}.*.pyc")):
                    old.unlink(missing_ok=True)
                if name in files:
                    _write_durably(path, files[name])
    return True


def check_target(folder: Path) -> None:
    """Refuse a place that cannot hold a package, before any slow work."""
    if os.path.lexists(folder) and not folder.is_dir():
        raise GenopError(f"{folder} is a file or a broken link, not a folder")
    if Path.cwd().is_relative_to(folder.resolve()):
        raise GenopError(
            f"{folder} holds the current folder, and genop replaces its output "
            "folder as a whole: run it from outside, or name a subfolder"
        )
    if not folder.resolve().name.isidentifier():
        note(f"An import statement cannot name a package called {folder.name!r}.")


def content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _check_writable(folder: Path, changes: Mapping[str, str]) -> None:
    if folder.exists() and not os.access(folder, os.W_OK):
        raise GenopError(f"cannot write {folder}: it is read-only")
    manifest = Manifest.read(folder)
    changed = (name for name, change in changes.items() if change == "changed")
    if foreign := [name for name in changed if not _is_ours(folder / name, manifest)]:
        raise GenopError(
            f"genop did not write {', '.join(foreign)} in {folder} and will not "
            "overwrite others' files: move them, or choose another --out"
        )


def _is_ours(path: Path, manifest: Manifest) -> bool:
    if path.is_symlink() or (data := content(path)) is None:
        return False
    if path.name == REGISTRY_FILE:  # It has no room for a header; its neighbour has.
        return path.name in manifest.files or _is_ours(
            path.with_name("_package.py"), manifest
        )
    return (
        path.name == MANIFEST_FILE  # Manifest.read has vouched for it.
        or digest(data) == manifest.files.get(path.name)
        or HEADER.strip().encode() in data[:100]
    )


def _write_durably(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())

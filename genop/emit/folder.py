"""Comparing files with their folder, and updating the folder."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ..messages import GenopError
from . import swap
from .manifest import MANIFEST_FILE, NOTICE, REGISTRY_FILE, Manifest, digest


def differences(folder: Path, files: Mapping[str, bytes]) -> dict[str, str]:
    """Each file that is "missing", "changed" or "stale". Others' files do not count."""
    manifest = Manifest.read(folder)
    found = {}
    for name, data in files.items():
        if not os.path.lexists(path := folder / name):
            found[name] = "missing"
        elif content(path) != data:
            found[name] = "changed"
    # Modules are known by their names too, in case the manifest was lost.
    modules = {path.name for path in folder.glob("_[a-z].py")}
    for name in (manifest.files.keys() | modules) - files.keys():
        if _is_ours(folder, name, manifest):
            found[name] = "stale"
    return dict(sorted(found.items()))


def write(folder: Path, files: Mapping[str, bytes]) -> bool:
    """Make `folder` hold `files`, all at once. Says whether anything changed."""
    real = folder.resolve()
    with swap.locked(real):
        if not (changes := differences(real, files)):
            return False
        if real.exists() and not os.access(real, os.W_OK):
            raise GenopError(f"cannot write {real}: it is read-only")
        manifest = Manifest.read(real)
        ours = [name for name in changes if _is_ours(real, name, manifest)]
        fresh = [name for name in changes if name in files]
        with swap.staged(real) as twin:
            for name in ours:
                _remove(twin, name)
            if foreign := [name for name in fresh if _is_obstructed(twin, name)]:
                raise GenopError(
                    f"{', '.join(foreign)} in {real} would replace what genop did not "
                    "write, or what was edited since: move that, or change --out"
                )
            _write_durably({twin / name: files[name] for name in fresh})
    return True


def check_place(folder: Path) -> None:
    """Refuse a place that cannot be an output folder, before any slow work."""
    if os.path.lexists(folder) and not folder.is_dir():
        raise GenopError(f"{folder} is a file or a broken link, not a folder")
    if Path.cwd().is_relative_to(folder.resolve()):
        raise GenopError(
            f"{folder} holds the current folder, and genop replaces its output "
            "folder as a whole: run it from outside, or name a subfolder"
        )


def content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _is_ours(folder: Path, name: str, manifest: Manifest) -> bool:
    data = content(path := folder / name)
    if data is None or any(p.is_symlink() for p in (path, *_between(folder, name))):
        return False
    if name == REGISTRY_FILE:  # It has no room for the notice; its neighbour has.
        return name in manifest.files or _is_ours(folder, "_package.py", manifest)
    return (
        name == MANIFEST_FILE  # Manifest.read has vouched for it.
        or digest(data) == manifest.files.get(name)
        or NOTICE.lower().encode() in data[:100].lower()
    )


def _is_obstructed(folder: Path, name: str) -> bool:
    """A link on the way counts, since it may lead out of the folder."""
    return os.path.lexists(folder / name) or any(
        step.is_symlink() or step.is_file() for step in _between(folder, name)
    )


def _between(folder: Path, name: str) -> list[Path]:
    """The subfolders that lead to a file, innermost first."""
    return [folder / parent for parent in Path(name).parents[:-1]]


def _remove(folder: Path, name: str) -> None:
    (path := folder / name).unlink()
    cache = path.with_name("__pycache__")
    if path.suffix == ".py" and not cache.is_symlink():
        for compiled in cache.glob(f"{path.stem}.*.pyc"):
            compiled.unlink()
    with suppress(OSError):  # Stops at the first that is not empty.
        for parent in _between(folder, name):
            parent.rmdir()


def _write_durably(files: Mapping[Path, bytes]) -> None:
    for path, data in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    for path in files:  # Afterwards, so that the file system can flush them together.
        with path.open("rb") as file:
            os.fsync(file.fileno())

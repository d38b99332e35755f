"""An output folder as it is on disk: which files are genop's, and what must change."""

import os
from collections.abc import Collection, Mapping, Set
from dataclasses import dataclass, replace
from pathlib import Path
from stat import S_IXUSR

from ..manifest import MANIFEST_FILE, REGISTRY_FILE, Manifest, digest, has_notice
from ..messages import GenopError


class Executable(bytes):
    """The content of a file that is to be executable."""


@dataclass(frozen=True)
class OutputFolder:
    path: Path
    manifest: Manifest

    @staticmethod
    def read(path: Path) -> "OutputFolder":
        if os.path.lexists(path) and not path.is_dir():
            raise GenopError(f"{path} is a file or a broken link, not a folder")
        return OutputFolder(path, Manifest.read(path))

    def content(self, name: str) -> bytes | None:
        return path.read_bytes() if (path := self.path / name).is_file() else None

    def check_owner(self, target: str, names: Set[str]) -> None:
        """Raise if these files would take the place of another target's output."""
        old = self.manifest
        is_lost = not old.files and self.is_generated("_package.py")  # Its manifest.
        if is_lost and "_package.py" not in names:
            raise GenopError(
                f"{self.path} holds a generated package, which {target!r} would "
                "replace: choose another --out, or delete that output first"
            )
        is_other = old.target not in ("", target) and old.files.keys() != names
        if is_other and any(map(self.is_generated, old.files)):
            raise GenopError(
                f"{self.path} holds the output of {old.target!r}, which {target!r} "
                f"would replace: choose another --out, or delete that output first"
            )

    def record(self, manifest: Manifest) -> bytes:
        """Return the bytes of a manifest: the present ones, if they list the same."""
        is_same = replace(manifest, target=self.manifest.target) == self.manifest
        return (is_same and self.content(MANIFEST_FILE)) or manifest.to_bytes()

    def differences(self, files: Mapping[str, bytes]) -> dict[str, str]:
        """Return "missing", "changed" or "stale" for each file that differs.

        A file that genop did not write is never stale.
        """
        found = {}
        for name, data in files.items():
            if not os.path.lexists(self.path / name):
                found[name] = "missing"
            elif self.content(name) != data or (
                isinstance(data, Executable)
                and not (self.path / name).stat().st_mode & S_IXUSR
            ):
                found[name] = "changed"
        # Modules are known by their names too, in case the manifest was lost.
        known = {path.name for path in self.path.glob("_[a-z].py")}
        known.update(self.manifest.files, self.manifest.pending)
        by_case = {name.lower(): self.path / name for name in files}
        for name in filter(self.is_generated, known - files.keys()):
            # On macOS, a name that changed only in case still means the wanted file.
            wanted = by_case.get(name.lower())
            if not (wanted and wanted.exists() and wanted.samefile(self.path / name)):
                found[name] = "stale"
        return dict(sorted(found.items()))

    def is_generated(self, name: str) -> bool:
        """Return whether genop wrote a file, and so may replace or remove it."""
        steps = self.path / name, *subfolders(self.path, name)
        if (data := self.content(name)) is None or any(map(Path.is_symlink, steps)):
            return False
        if name == MANIFEST_FILE:  # Manifest.read refuses any other's.
            return True
        recorded = self.manifest.files.get(name), self.manifest.pending.get(name)
        if name == REGISTRY_FILE:  # It is binary, so its neighbour's notice counts.
            return any(recorded) or self.is_generated("_package.py")
        return digest(data) in recorded or has_notice(data)

    def is_blocked(self, name: str, removable: Collection[str]) -> bool:
        """Return whether writing a file needs more than `removable` to make room."""

        def would_go(path: Path) -> bool:
            if path.is_dir() and not path.is_symlink():  # Emptied folders are removed.
                return any(path.iterdir()) and all(map(would_go, path.iterdir()))
            return path.relative_to(self.path).as_posix() in removable

        # A link on the way may lead out of the folder.
        steps = subfolders(self.path, name)
        obstacles = [step for step in steps if step.is_symlink() or step.is_file()]
        obstacles += filter(os.path.lexists, [self.path / name])
        return not all(map(would_go, obstacles))


def subfolders(folder: Path, name: str) -> list[Path]:
    """Return the subfolders that lead to a file, innermost first."""
    return [folder / parent for parent in Path(name).parents[:-1]]

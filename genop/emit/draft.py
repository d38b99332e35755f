"""What a target hands over, and how it becomes the files of a folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from ..messages import GenopError
from . import formatting
from .folder import content
from .manifest import MANIFEST_FILE, Manifest, digest, is_inside


@dataclass
class Draft:
    """The files of one output folder, by their paths within it."""

    tensorflow: str | None = None
    libraries: Sequence[str] = ()
    _files: dict[str, bytes] = field(default_factory=dict, init=False)
    _python: dict[str, str] = field(default_factory=dict, init=False)
    _paths: dict[str, str] = field(default_factory=dict, init=False)
    _folders: set[str] = field(default_factory=set, init=False)

    def __post_init__(self) -> None:
        self._claim(MANIFEST_FILE)

    def add(self, path: str, data: bytes) -> None:
        self._claim(path)
        self._files[path] = data

    def add_python(self, path: str, source: str) -> None:
        """Add a file that black is to format."""
        self._claim(path)
        self._python[path] = source

    def finish(self, folder: Path) -> dict[str, bytes]:
        """Every file, with the manifest. `folder` may hold some already formatted."""
        keys = {
            path: digest((formatting.style() + source).encode())
            for path, source in self._python.items()
        }
        files = self._files | _already_formatted(folder, keys)
        pending = {p: source for p, source in self._python.items() if p not in files}
        files |= {
            p: text.encode() for p, text in formatting.format_all(pending).items()
        }
        manifest = Manifest(
            tensorflow=self.tensorflow,
            files={path: digest(data) for path, data in files.items()},
            drafts=keys,
            libraries=self.libraries,
        )
        return files | {MANIFEST_FILE: manifest.to_bytes()}

    def _claim(self, path: str) -> None:
        if not is_inside(path):
            raise GenopError(
                f"{path!r} is not a plain path to a file inside the output folder"
            )
        key = path.lower()  # On macOS, names that differ only in case are one file.
        folders = set(map(str, PurePosixPath(key).parents))
        if key in self._paths:
            raise GenopError(f"two files would collide at {self._paths[key]}")
        if clash := ({key} & self._folders) | (self._paths.keys() & folders):
            raise GenopError(f"a file and a folder would collide at {min(clash)}")
        self._paths[key] = path
        self._folders |= folders


def _already_formatted(folder: Path, keys: Mapping[str, str]) -> dict[str, bytes]:
    """The folder's untouched files that were formatted from the same drafts."""
    old = Manifest.read(folder)
    same = (name for name, key in keys.items() if old.drafts.get(name) == key)
    return {
        name: data
        for name in same
        if (data := content(folder / name)) and digest(data) == old.files.get(name)
    }

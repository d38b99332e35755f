"""A target's output before formatting, and how it becomes the files of a folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from ..messages import GenopError
from ..options import Formatter
from . import blacken
from .folder import OutputFolder
from .formatters import format_matching
from .manifest import (
    MANIFEST_FILE,
    REGISTRY_FILE,
    STAGING_FOLDER,
    Manifest,
    digest,
    is_inside,
)


@dataclass
class Draft:
    """The files of one output folder, by their paths within it."""

    tensorflow: str | None = None
    libraries: Sequence[str] = ()
    _files: dict[str, bytes] = field(default_factory=dict, init=False)
    _python: set[str] = field(default_factory=set, init=False)
    _paths: dict[str, str] = field(default_factory=dict, init=False)
    _folders: set[str] = field(default_factory=set, init=False)

    def __post_init__(self) -> None:
        self._claim(MANIFEST_FILE)
        self._claim(STAGING_FOLDER)

    def add(self, path: str, data: bytes) -> None:
        self._claim(path)
        self._files[path] = data

    def add_python(self, path: str, source: str) -> None:
        """Add a file that black is to format, unless another formatter matches it."""
        self.add(path, source.encode())
        self._python.add(path)

    def finish(
        self, folder: OutputFolder, formatters: Sequence[Formatter]
    ) -> dict[str, bytes]:
        """Return every file, formatted, and the manifest."""
        texts = {p: data for p, data in self._files.items() if p != REGISTRY_FILE}
        formatted = format_matching(texts, formatters)
        keys = {
            path: digest(blacken.style().encode() + texts[path])
            for path in sorted(self._python - formatted.keys())
        }
        formatted |= _already_formatted(folder, keys)
        rest = {path: texts[path].decode() for path in keys if path not in formatted}
        formatted |= {p: text.encode() for p, text in blacken.format_all(rest).items()}
        files = self._files | formatted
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


def _already_formatted(
    folder: OutputFolder, keys: Mapping[str, str]
) -> dict[str, bytes]:
    """Return the folder's unedited files that black formatted from the same drafts."""
    old = folder.manifest
    same = (name for name, key in keys.items() if old.drafts.get(name) == key)
    return {
        name: data
        for name in same
        if (data := folder.content(name)) and digest(data) == old.files.get(name)
    }

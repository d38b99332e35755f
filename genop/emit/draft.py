"""A target's output before formatting, and how it becomes the files of a folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from ..manifest import (
    MANIFEST_FILE,
    NOTICE,
    STAGING_FOLDER,
    Manifest,
    digest,
    is_inside,
)
from ..messages import GenopError
from ..options import Formatter
from . import blacken
from .folder import OutputFolder
from .formatters import format_matching
from .style import Style


@dataclass
class Draft:
    """The files of one output folder, by their paths within it."""

    target: str
    is_python: bool
    """Whether modules get the notice, and black where no other formatter matches."""
    tensorflow: str | None = None
    libraries: Sequence[str] = ()
    files: dict[str, str | bytes] = field(default_factory=dict, init=False)
    """Text is to be formatted, and bytes are final."""
    _laid_out: set[str] = field(default_factory=set, init=False)
    _paths: dict[str, str] = field(default_factory=dict, init=False)
    _folders: set[str] = field(default_factory=set, init=False)

    def __post_init__(self) -> None:
        self._claim(MANIFEST_FILE)
        self._claim(STAGING_FOLDER)

    def add(
        self, path: str, content: str | bytes, *, is_laid_out: bool = False
    ) -> None:
        """Add a file. `is_laid_out` says that Note [Stable layout] holds for it."""
        self._claim(path)
        if is_laid_out:
            self._laid_out.add(path)
        if isinstance(content, str) and self._is_module(path):
            content = f"# {NOTICE}\n{content}"
        self.files[path] = content

    def finish(
        self, folder: OutputFolder | None, formatters: Sequence[Formatter]
    ) -> tuple[dict[str, bytes], Manifest]:
        """Return every file, formatted, and their manifest."""
        files = {
            p: c.encode() if isinstance(c, str) else c for p, c in self.files.items()
        }
        texts = {p: files[p] for p, c in self.files.items() if isinstance(c, str)}
        formatted = format_matching(texts, formatters)
        modules = sorted(filter(self._is_module, texts.keys() - formatted.keys()))
        style = Style.of(folder.path if folder else Path()) if modules else Style()
        laid_out = self._laid_out if style.keeps_layout else set()
        keys = {
            path: digest(f"{blacken.version()} {style}".encode() + texts[path])
            for path in modules
        }
        if folder:
            formatted |= _already_formatted(folder, keys)
        rest = {path: texts[path].decode() for path in modules if path not in formatted}
        for path, text in blacken.format_all(rest, laid_out, style).items():
            formatted[path] = text.encode()
        files |= formatted
        return files, Manifest(
            tensorflow=self.tensorflow,
            files={path: digest(data) for path, data in files.items()},
            drafts=keys,
            libraries=list(self.libraries),
            target=self.target,
        )

    def _is_module(self, path: str) -> bool:
        return self.is_python and path.endswith(".py")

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

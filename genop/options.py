"""What to generate: the command line over `[tool.genop]` in pyproject.toml."""

import shlex
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypedDict, Unpack

from . import files
from .messages import GenopError

TARGETS = {
    "genop": Path("generated/genop_ops"),
    "tensorflow": Path("generated/tf_ops"),
    "markdown": Path("generated/reference"),
    "templates": Path("generated/rendered"),
}
"""Each target, with the folder that it writes unless told otherwise."""

_KINDS: Mapping[str, tuple[type, str]] = {
    "wheel_docs": (bool, "true or false"),
    "var": (dict, "a table"),
}
"""The settings that are not strings."""


@dataclass(frozen=True)
class Formatter:
    """A command that formats the files that match a glob, from stdin to stdout."""

    glob: str
    command: tuple[str, ...]
    folder: Path | None = None
    """Where the command runs, if not in the current folder."""

    @staticmethod
    def parse(text: str, folder: Path | None = None) -> "Formatter":
        glob, _, command = text.partition("=")
        try:
            words = tuple(shlex.split(command))
        except ValueError as error:
            raise GenopError(f"the formatter {text!r}: {str(error).lower()}") from None
        if not (glob.strip() and words):
            raise GenopError(f"the formatter {text!r} is not of the form GLOB=COMMAND")
        return Formatter(glob.strip(), words, folder)

    def matches(self, path: str) -> bool:
        """Return whether the glob fits a file's path within the output, or its end."""
        glob = self.glob.removeprefix("**/")
        return fnmatchcase(path, glob) or fnmatchcase(path, f"*/{glob}")


@dataclass(frozen=True, kw_only=True)
class Options:
    target: str = "genop"
    out: Path = TARGETS["genop"]
    ops: Path | None = None
    op_library: Sequence[Path] = ()
    api_def: Sequence[Path] = ()
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    for_model: Sequence[Path] = ()
    templates: Path | None = None
    wheel_docs: bool = True
    formatter: Sequence[Formatter] = ()
    var: Mapping[str, object] = field(default_factory=dict)
    """The user's own values, for templates."""


class Flags(TypedDict, total=False):
    """The options as the command line gives them: None or empty if they are absent."""

    target: str | None
    out: Path | None
    ops: Path | None
    op_library: Sequence[Path]
    api_def: Sequence[Path]
    include: Sequence[str]
    exclude: Sequence[str]
    for_model: Sequence[Path]
    templates: Path | None
    wheel_docs: bool | None
    formatter: Sequence[str]
    var: Sequence[str]


def resolve(**flags: Unpack[Flags]) -> Options:
    """Return the flags that were given, over the nearest pyproject.toml's settings."""
    given: dict[str, Any] = {
        name: value for name, value in flags.items() if value not in (None, ())
    }
    settings = _read_settings(Path.cwd())
    if given.keys() & (sources := {"ops", "op_library"}):
        settings = {name: v for name, v in settings.items() if name not in sources}
    if "formatter" in given:
        given["formatter"] = tuple(map(Formatter.parse, given["formatter"]))
    if "var" in given:
        given["var"] = settings.get("var", {}) | dict(map(_variable, given["var"]))
    chosen = settings | given
    chosen.setdefault("out", TARGETS[chosen.get("target", Options.target)])
    return Options(**chosen)


def _variable(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.isidentifier() and equals):
        raise GenopError(f"--var {text!r} is not of the form NAME=VALUE")
    return name, value


def _read_settings(start: Path) -> dict[str, Any]:
    """Return the nearest `[tool.genop]` table, with each value checked."""
    candidates = (folder / "pyproject.toml" for folder in (start, *start.parents))
    if not (path := next(filter(Path.is_file, candidates), None)):
        return {}
    try:
        table = tomllib.loads(files.read_text(path)).get("tool", {}).get("genop", {})
        items = table.items()
    except tomllib.TOMLDecodeError as error:
        raise GenopError(f"{path}: {error}") from None
    except AttributeError:
        raise GenopError(f"{path}: [tool.genop] must be a table") from None
    try:
        return dict(_setting(key, value, path.parent) for key, value in items)
    except GenopError as error:
        raise GenopError(f"{path}: [tool.genop] {error}") from None


def _setting(key: str, value: Any, folder: Path) -> tuple[str, object]:
    defaults = {option.name: option.default for option in fields(Options)}
    if (name := key.replace("-", "_")) not in defaults:
        known = ", ".join(name.replace("_", "-") for name in defaults)
        raise GenopError(f"has no setting {key!r}; use {known}")
    repeatable = defaults[name] == ()
    kind, expected = _KINDS.get(name, (str, "a string"))
    items = value if repeatable and isinstance(value, list) else [value]
    if not all(isinstance(item, kind) for item in items):
        suffix = " or a list of them" if repeatable else ""
        raise GenopError(f"{key} must be {expected}{suffix}")
    if name == "target" and value not in TARGETS:
        raise GenopError(f"target must be one of {', '.join(TARGETS)}")
    if kind is str and name not in ("target", "include", "exclude"):
        if "\0" in "".join(items):
            raise GenopError(f"{key} holds a NUL character")
        if name == "formatter":
            items = [Formatter.parse(item, folder) for item in items]
        else:
            items = [folder / files.local_path(item) for item in items]
    return name, tuple(items) if repeatable else items[0]

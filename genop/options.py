"""What to generate: the command line over `[tool.genop]` in pyproject.toml."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict

from . import settings
from .files import local_path
from .messages import GenopError

if TYPE_CHECKING:
    from .targets.interface import Target

AnyPath: TypeAlias = str | os.PathLike[str]

STDOUT = Path("-")

_KINDS: Mapping[str, tuple[Any, str]] = {
    "wheel_docs": (bool, "true or false"),
    "var": (Mapping, "a table"),
}
"""The settings that are not strings."""
_SOURCES = {"ops", "op_library"}


@dataclass(frozen=True)
class Formatter:
    """A command that formats the files that match a glob, from stdin to stdout."""

    glob: str
    command: tuple[str, ...]
    folder: Path = Path()
    """Where the command runs."""

    @staticmethod
    def parse(text: str, folder: Path = Path()) -> "Formatter":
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
    target: "str | Path | Target" = "genop"
    """A name, or a plug-in's file."""
    out: Path | None = None
    """None stands for the target's own folder."""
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
    """The options as a caller gives them. One that is None or `()` is absent."""

    target: "AnyPath | Target | None"
    out: AnyPath | None
    ops: AnyPath | None
    op_library: AnyPath | Sequence[AnyPath]
    api_def: AnyPath | Sequence[AnyPath]
    include: Sequence[str]
    exclude: Sequence[str]
    for_model: AnyPath | Sequence[AnyPath]
    templates: AnyPath | None
    wheel_docs: bool | None
    formatter: Sequence[str]
    var: Mapping[str, object]


def resolve(flags: Flags) -> Options:
    """Return the flags over the settings that all outputs share."""
    shared, _ = _read_settings()
    return _merge(shared, _given(flags))


def resolve_outputs(flags: Flags, names: Sequence[str]) -> list[Options]:
    """Return the options of the named outputs, or else of each that there is."""
    (shared, outputs), given = _read_settings(), _given(flags)
    if unknown := [name for name in names if name not in outputs]:
        known = f"use {', '.join(outputs)}" if outputs else "they define none"
        raise GenopError(f"the settings have no output {unknown[0]!r}; {known}")
    if not names and (not outputs or "target" in given):
        return [_merge(shared, given)]
    chosen = dict.fromkeys(names or outputs)
    if len(chosen) > 1 and given.keys() & {"target", "out"}:
        raise GenopError(
            f"--target and --out apply to one output: name one of {', '.join(chosen)}"
        )
    return [_merge(shared, outputs[name], given) for name in chosen]


def _merge(*layers: Mapping[str, Any]) -> Options:
    """Return the options of the last layer that has each. `var` goes by entry."""
    chosen: dict[str, Any] = {"var": {}}
    for layer in layers:
        if layer.keys() & _SOURCES:
            chosen = {name: v for name, v in chosen.items() if name not in _SOURCES}
        chosen |= {**layer, "var": {**chosen["var"], **layer.get("var", {})}}
    return Options(**chosen)


def _given(flags: Flags) -> dict[str, Any]:
    given: dict[str, Any] = {k: v for k, v in flags.items() if v not in (None, ())}
    if isinstance(given.get("target", ""), str | os.PathLike):
        return _checked(given, Path())
    return {"target": given.pop("target")} | _checked(given, Path())


def _read_settings() -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """Return the settings that all outputs share, and those of each."""
    if not (found := settings.find()):
        return {}, {}
    path, table = found

    def checked(title: str, table: object) -> dict[str, Any]:
        try:
            if not isinstance(table, dict):
                raise GenopError("must be a table")
            return _checked(table, path.parent)
        except GenopError as error:
            raise GenopError(f"{path}: [{title}] {error}") from None

    if not isinstance(outputs := table.pop("outputs", {}), dict):
        raise GenopError(f"{path}: [tool.genop.outputs] must be a table")
    return checked("tool.genop", table), {
        name: checked(f"tool.genop.outputs.{name}", own)
        for name, own in outputs.items()
    }


def _checked(table: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Return the fields of `Options` that a table sets. Paths start from `folder`."""
    defaults = {option.name: option.default for option in fields(Options)}
    result = {}
    for key, value in table.items():
        if (name := key.replace("-", "_")) not in defaults:
            known = ", ".join(name.replace("_", "-") for name in defaults)
            raise GenopError(f"has no setting {key!r}; use {known}")
        repeatable = defaults[name] == ()
        kind, expected = _KINDS.get(name, (str | os.PathLike, "a string"))
        items = value if repeatable and isinstance(value, list | tuple) else [value]
        if not all(isinstance(item, kind) for item in items):
            suffix = " or a list of them" if repeatable else ""
            raise GenopError(f"{key} must be {expected}{suffix}")
        if name not in _KINDS:
            items = [_parse(name, os.fspath(item), folder) for item in items]
        result[name] = tuple(items) if repeatable else items[0]
    return result


def _parse(name: str, text: str, folder: Path) -> object:
    if "\0" in text:
        raise GenopError(f"{name.replace('_', '-')} holds a NUL character")
    if name == "formatter":
        return Formatter.parse(text, folder)
    if name in ("include", "exclude") or (name == "target" and text[-3:] != ".py"):
        return text
    return STDOUT if (name, text) == ("out", "-") else folder / local_path(text)

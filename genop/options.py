"""What to generate: the command line over `[tool.genop]` in pyproject.toml."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, fields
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


def resolve(**flags: Unpack[Flags]) -> Options:
    """The flags that were given, with the nearest pyproject.toml for the rest."""
    given: dict[str, Any] = {
        name: value for name, value in flags.items() if value not in (None, ())
    }
    settings = _read_settings(Path.cwd())
    if given.keys() & (sources := {"ops", "op_library"}):
        settings = {name: v for name, v in settings.items() if name not in sources}
    chosen = settings | given
    chosen.setdefault("out", TARGETS[chosen.get("target", Options.target)])
    return Options(**chosen)


def _read_settings(start: Path) -> dict[str, Any]:
    """Any, since `_setting` checks each value against its own field."""
    candidates = (folder / "pyproject.toml" for folder in (start, *start.parents))
    if not (path := next(filter(Path.is_file, candidates), None)):
        return {}
    try:
        table = tomllib.loads(files.read_text(path)).get("tool", {}).get("genop", {})
        return dict(_setting(key, value, path) for key, value in table.items())
    except tomllib.TOMLDecodeError as error:
        raise GenopError(f"{path}: {error}") from None
    except AttributeError:
        raise GenopError(f"{path}: [tool.genop] must be a table") from None


def _setting(key: str, value: Any, path: Path) -> tuple[str, object]:
    defaults = {field.name: field.default for field in fields(Options)}
    if (name := key.replace("-", "_")) not in defaults:
        known = ", ".join(name.replace("_", "-") for name in defaults)
        raise GenopError(f"{path}: [tool.genop] has no setting {key!r}; use {known}")
    repeatable = defaults[name] == ()
    kind = bool if name == "wheel_docs" else str
    items = value if repeatable and isinstance(value, list) else [value]
    if not all(isinstance(item, kind) for item in items):
        expected = "true or false" if kind is bool else "a string"
        suffix = " or a list of them" if repeatable else ""
        raise GenopError(f"{path}: [tool.genop] {key} must be {expected}{suffix}")
    if name == "target" and value not in TARGETS:
        raise GenopError(
            f"{path}: [tool.genop] target must be one of {', '.join(TARGETS)}"
        )
    if kind is str and name not in ("target", "include", "exclude"):
        if "\0" in "".join(items):
            raise GenopError(f"{path}: [tool.genop] {key} holds a NUL character")
        items = [path.parent / item for item in items]
    return name, tuple(items) if repeatable else items[0]

"""What a target is. The built-in ones and plug-ins are made of the same parts."""

import os
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from ..catalog import Catalog
from ..messages import GenopError
from ..ops.model import Op
from ..options import AnyPath

View: TypeAlias = Mapping[str, Any]
Files: TypeAlias = Iterable[tuple[str, str | bytes]]
"""Paths with their contents. Text is formatted, and bytes are written as they are."""


class Render(Protocol):
    def __call__(self, template: str, /, **context: object) -> str:
        """Return the text of a template, which sees `context` too."""


@dataclass(frozen=True)
class Target:
    """An output language: its templates, and the Python that they need."""

    templates: AnyPath | Sequence[AnyPath]
    """The folder of templates, or several to search in order."""
    _: KW_ONLY
    filters: Mapping[str, Callable[..., object]] = field(default_factory=dict)
    """Further filters, by name."""
    leave_out: Callable[[Op], str | None] | None = None
    """Gives a reason for each op that the target cannot express."""
    skip: Callable[[Op], str | None] | None = None
    """Gives a reason for each op to leave out unless `--include` names it exactly."""
    group: Callable[[Op], Hashable] | None = None
    """Gives an op's group, for the paths that mention `group`."""
    view: Callable[[Catalog], View] | None = None
    """Gives further variables for every template."""
    files: Callable[[Catalog, View, Render], Files] | None = None
    """Gives the files that `extra/` cannot ask for."""
    out: AnyPath = "generated/rendered"
    """The folder to write, unless the user chooses one."""
    is_python: bool = False
    """Whether each `.py` file gets genop's notice, and black as its formatter."""

    def __post_init__(self) -> None:
        for path in *self.folders, self.out:
            os.fspath(path)  # Raises for what is not a path.
        functions = {f"filters[{name!r}]": each for name, each in self.filters.items()}
        for name in "leave_out", "skip", "group", "view", "files":
            if (function := getattr(self, name)) is not None:
                functions[name] = function
        for name, function in functions.items():
            if not callable(function):
                raise TypeError(f"{name} must be a function, not {function!r}")

    @property
    def folders(self) -> list[Path]:
        if isinstance(self.templates, str | os.PathLike):
            return [Path(self.templates)]
        return [*map(Path, self.templates)]


def check_distinct(names: Iterable[tuple[str, str]]) -> None:
    """Raise if two things would get one name, given pairs of a name and a thing."""
    owners: dict[str, str] = {}
    for name, owner in names:
        if name in owners:
            raise GenopError(
                f"{owners[name]} and {owner} would both be called {name!r}: rename "
                "one, or leave its op out with --exclude"
            )
        owners[name] = owner

"""The settings with which `black --check` would judge an output folder."""

import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from click import BadParameter
from click.types import convert_type

from ..messages import GenopError
from ..settings import tool_table


@dataclass(frozen=True)
class Style:
    """The options of `[tool.black]` that change a module's text."""

    line_length: int = 88
    skip_string_normalization: bool = False
    skip_magic_trailing_comma: bool = False
    preview: bool = False
    unstable: bool = False
    enable_unstable_feature: tuple[str, ...] = ()

    @staticmethod
    def of(folder: Path) -> "Style":
        """Return the nearest settings within the folder's repository, as black does."""
        start = folder.resolve()
        for place in start, *start.parents:
            path = place / "pyproject.toml"
            table = tool_table(path, "black") if os.path.isfile(path) else None
            if table is not None:
                return _parse(table, path)
            if os.path.exists(place / ".git") or os.path.isdir(place / ".hg"):
                break
        return Style()

    @property
    def keeps_layout(self) -> bool:
        """Whether Note [Stable layout] holds."""
        return not (self.skip_magic_trailing_comma or self.preview or self.unstable)


def _parse(table: dict[str, Any], path: Path) -> Style:
    given = {key.lstrip("-").replace("-", "_"): value for key, value in table.items()}
    chosen: dict[str, Any] = {}
    for field in fields(Style):
        value = given.get(field.name, field.default)
        try:
            if isinstance(field.default, tuple):
                chosen[field.name] = tuple(map(str, value))
            else:  # black reads them as it does flags, so "100" is a number.
                chosen[field.name] = convert_type(field.type).convert(
                    str(value), None, None
                )
        except (TypeError, BadParameter):
            name = field.name.replace("_", "-")
            raise GenopError(
                f"{path}: [tool.black] {name} cannot be {value!r}"
            ) from None
    return Style(**chosen)

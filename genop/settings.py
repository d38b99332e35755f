"""Finding the `[tool.genop]` table that applies in the current folder."""

import os
import tomllib
from pathlib import Path
from typing import Any

from .files import is_trusted, local_path, read_text
from .messages import GenopError

VARIABLE = "GENOP_SETTINGS"


def find() -> tuple[Path, dict[str, Any]] | None:
    """Return the file that the user named, or else the nearest with a table."""
    if (chosen := os.environ.get(VARIABLE)) is not None:
        if not chosen:
            return None
        path = local_path(chosen).absolute()
        if (table := tool_table(path, "genop")) is None:
            raise GenopError(f"{path} has no [tool.genop]")
        return path, table
    start = Path.cwd()
    for path in (folder / "pyproject.toml" for folder in (start, *start.parents)):
        if path.is_file() and (table := tool_table(path, "genop")) is not None:
            if not is_trusted(path):
                raise GenopError(
                    f"{path} or its folder is another user's, and its settings can "
                    f"run commands: set {VARIABLE} to that path to trust it, or to "
                    "nothing to use no settings"
                )
            return path, table
    return None


def tool_table(path: Path, tool: str) -> dict[str, Any] | None:
    """Return a tool's table in a pyproject.toml, if it has one."""
    try:
        tools = tomllib.loads(read_text(path)).get("tool")
    except tomllib.TOMLDecodeError as error:
        raise GenopError(f"{path}: {error}") from None
    table = tools.get(tool) if isinstance(tools, dict) else None
    if not isinstance(table, dict | None):
        raise GenopError(f"{path}: [tool.{tool}] must be a table")
    return table

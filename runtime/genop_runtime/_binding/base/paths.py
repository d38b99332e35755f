"""The paths that users give."""

import os
import re
from pathlib import Path
from typing import TypeAlias

from .errors import ArgumentTypeError, InvalidArgumentError

AnyPath: TypeAlias = str | os.PathLike[str]

URL = re.compile(r"[A-Za-z][\w+.-]*:/")  # A Path keeps only one of the two slashes.


def as_path(path: AnyPath) -> Path:
    """Return a path that a user gave. Raise for a URL, which is not a folder's name."""
    if not isinstance(path, str | bytes | os.PathLike):
        raise ArgumentTypeError(f"expected a path, got {type(path).__name__}")
    if "\0" in (text := os.fsdecode(path)):
        raise InvalidArgumentError("expected a path, got data with a NUL character")
    if URL.match(text):
        raise InvalidArgumentError(f"{text} is a URL, and genop uses only local paths")
    return Path(text)

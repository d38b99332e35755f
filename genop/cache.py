"""Keeping slow results between runs, until a file that they came from changes."""

import hashlib
import os
import pickle
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from .files import local_path, replace_file
from .messages import GenopError

Result = TypeVar("Result")

VARIABLE = "GENOP_CACHE_DIR"
_MAX_ENTRIES = 16


def cached(sources: Iterable[Path], compute: Callable[[], Result]) -> Result:
    """Return `compute()`, which may depend only on `sources` and on genop's code."""
    try:
        entry = _entry(sources)
    except (OSError, RuntimeError):  # A source is missing, or there is no home folder.
        entry = None
    if not entry:
        return compute()
    with suppress(Exception):  # Absent or damaged; unpickling raises many kinds.
        stored: Result = pickle.loads(entry.read_bytes())
        return stored
    result = compute()
    with suppress(OSError, GenopError):  # The folder may be read-only, or full.
        entry.parent.mkdir(0o700, parents=True, exist_ok=True)
        replace_file(entry, pickle.dumps(result))
        newest_last = sorted(entry.parent.glob("*.genop-cache"), key=os.path.getmtime)
        for old in newest_last[:-_MAX_ENTRIES]:
            old.unlink()
    return result


def _own_files() -> list[Path]:
    package = Path(__file__).parent
    return sorted([*package.glob("ops/*.*"), *package.glob("prose/*.*")])


def _entry(sources: Iterable[Path]) -> Path | None:
    """Return the file for a result, or None if the user turned the cache off."""
    if (folder := os.environ.get(VARIABLE)) is None:
        base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        folder = os.path.join(base, "genop")
    stats = ((str(path), path.stat()) for path in (*sources, *_own_files()))
    stamps = [(name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats]
    key = hashlib.sha256(ascii(stamps).encode()).hexdigest()[:32]
    return local_path(folder) / f"{key}.genop-cache" if folder else None

"""Keeping slow results between runs, until a file that they came from changes.

An entry is a checksum and then JSON, so reading one runs no code.
"""

import hashlib
import json
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

from . import depfile
from .files import is_trusted, local_path, replace_file
from .messages import GenopError

Result = TypeVar("Result")
Stamp: TypeAlias = tuple[int, ...]

VARIABLE = "GENOP_CACHE_DIR"
_MAX_ENTRIES = 16


def cached(sources: Sequence[Path], compute: Callable[[], Result]) -> Result:
    """Return `compute()`, which may depend only on `sources` and on genop's code.

    The result is made of JSON's scalars, dicts, tuples, frozensets and genop's own
    dataclasses.
    """
    package = Path(__file__).parent
    own_files = sorted([*package.glob("ops/*.*"), *package.glob("prose/*.*")])
    depfile.record(*sources, *own_files)
    try:
        key = ascii([(str(path), stamp(path)) for path in (*sources, *own_files)])
    except OSError:  # A source is missing, which `compute` reports.
        return compute()
    if (stored := load(key)) is not None:
        return cast(Result, stored)
    store(key, result := compute())
    return result


def stamp(path: str | Path) -> Stamp:
    """Return numbers that change when a file does."""
    stat = os.stat(path)
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def load(key: str) -> object:
    """Return what is stored under a key, or None."""
    with suppress(OSError, ValueError, LookupError, TypeError):  # Absent or damaged.
        if entry := _entry(key):
            checksum, _, data = entry.read_bytes().partition(b"\n")
            if checksum.decode() == _digest(data) and is_trusted(entry):
                with suppress(OSError):
                    os.utime(entry)  # Those longest unused are removed first.
                return json.loads(data, object_hook=_decode)
    return None


def store(key: str, value: object) -> None:
    if not (entry := _entry(key)):
        return
    data = json.dumps(_encode(value)).encode()
    with suppress(OSError, GenopError):  # The folder may be read-only, or full.
        entry.parent.mkdir(0o700, parents=True, exist_ok=True)
        replace_file(entry, f"{_digest(data)}\n".encode() + data)
        newest_last = sorted(entry.parent.glob("*.genop-cache"), key=os.path.getmtime)
        for old in newest_last[:-_MAX_ENTRIES]:
            old.unlink()


def _entry(key: str) -> Path | None:
    """Return the file for a key, or None if there is no cache."""
    folder = _folder()
    return folder and folder / f"{_digest(key.encode())}.genop-cache"


def _folder() -> Path | None:
    if (chosen := os.environ.get(VARIABLE)) is not None:
        return local_path(chosen) if chosen else None
    # A relative path would lead into the current folder, which may be anybody's.
    bases = os.environ.get("XDG_CACHE_HOME", ""), os.path.expanduser("~/.cache")
    return next((Path(base, "genop") for base in bases if os.path.isabs(base)), None)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _encode(value: object) -> object:
    """Return `value` with each container as `{"type": ..., "items": [...]}`."""
    kind, items = type(value), list[object]()
    if isinstance(value, dict):
        items += (part for pair in value.items() for part in pair)
    elif isinstance(value, tuple | frozenset):
        items += value
    elif is_dataclass(value):
        items += (getattr(value, field.name) for field in fields(value))
    else:
        return value
    return {"type": [kind.__module__, kind.__name__], "items": [*map(_encode, items)]}


def _decode(record: dict[str, Any]) -> object:
    (module, name), items = record["type"], record["items"]
    kind = vars(sys.modules[module])[name]
    if kind is dict:
        return dict(zip(items[::2], items[1::2]))
    if kind in (tuple, frozenset):
        return kind(items)
    if module.startswith("genop.") and isinstance(kind, type) and is_dataclass(kind):
        return kind(*items)
    raise TypeError(f"{name} is not plain data")

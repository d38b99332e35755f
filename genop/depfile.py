"""Recording the files that a run reads, and writing them as a rule for Make."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from .messages import GenopError

_inputs: ContextVar[set[Path] | None] = ContextVar("inputs", default=None)
_in_users_code: ContextVar[bool] = ContextVar("in_users_code", default=False)


@contextmanager
def recording(*, opens: bool = True) -> Iterator[set[Path]]:
    """Yield a set that grows with each file and folder that the output depends on.

    Args:
        opens: Whether to include what users' code opens, which needs an audit hook.
    """
    if opens:
        _watch_opens()
    token = _inputs.set(inputs := set[Path]())
    try:
        yield inputs
    finally:
        _inputs.reset(token)


def record(*paths: Path) -> None:
    if (inputs := _inputs.get()) is not None:
        inputs.update(path.absolute() for path in paths)


@contextmanager
def recording_opens() -> Iterator[None]:
    """Record every file that is opened for reading, as a plug-in's data may be."""
    token = _in_users_code.set(True)
    try:
        yield
    finally:
        _in_users_code.reset(token)


def rule(goals: Sequence[Path], inputs: Iterable[Path], depfile: Path) -> bytes:
    """Return the rule. Each input gets an empty one too, so that it may be deleted."""
    head = " ".join(map(_escape, goals))
    paths = sorted(path for path in inputs if path.is_file() or path.is_dir())
    names = [_escape(_plainly_named(path, depfile)) for path in paths]
    empty_rules = "".join(f"\n{name}:\n" for name in names)
    return os.fsencode(" \\\n  ".join([f"{head}:", *names]) + f"\n{empty_rules}")


def _plainly_named(path: Path, depfile: Path) -> Path:
    """Return `path`, or a link to it if Make, CMake and Ninja would not all read it."""
    if re.fullmatch(r"[\w+,./~{}@ #$-]+", str(path)):
        return path
    link = Path(f"{depfile.absolute()}.links", sha256(bytes(path)).hexdigest()[:16])
    if not link.is_symlink():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path)
    return link


def _escape(path: Path) -> str:
    if re.search(r"[\n\r\t;=\\|%]", text := str(path)):
        raise GenopError(f"--depfile: Make has no way to name {text!r}")
    return re.sub(r"[ #:*?\[]", r"\\\g<0>", text).replace("$", "$$")


@cache
def _watch_opens() -> None:
    def on_event(event: str, details: tuple[Any, ...]) -> None:
        if event == "open" and _in_users_code.get() and not isinstance(details[0], int):
            path, flags = Path(os.fsdecode(details[0])), details[2]
            if flags & os.O_ACCMODE == os.O_RDONLY and path.suffix != ".pyc":
                record(path)

    sys.addaudithook(on_event)

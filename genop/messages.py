"""Errors, notes and progress bars, which all go to stderr."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

import click

Item = TypeVar("Item")

_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


class GenopError(click.ClickException):
    """A problem with the user's input or machine: one message, no traceback."""

    exit_code = 2  # 1 is an answer, of `--check` and `diff`.


def note(message: str) -> None:
    click.echo(message, err=True)
    if (notes := _notes.get()) is not None:
        notes.append(message)


@contextmanager
def recording_notes() -> Iterator[list[str]]:
    """Yield a list that grows with each note."""
    token = _notes.set(notes := list[str]())
    try:
        yield notes
    finally:
        _notes.reset(token)


def one_line(message: str) -> str:
    return " ".join(line.strip() for line in message.splitlines())


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def progress(items: Iterable[Item], length: int, label: str) -> Iterator[Item]:
    """Yield `items`, with a progress bar if there is a terminal to see it."""
    hidden = not sys.stderr.isatty()
    with click.progressbar(items, length, label, hidden, file=sys.stderr) as bar:
        yield from bar

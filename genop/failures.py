"""Turning any failure of a command into a message and a status other than 1."""

import sys
import traceback
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from errno import ELOOP
from pathlib import Path
from typing import Any

import click

from .messages import GenopError

_INTERRUPTED = 130


class Commands(click.Group):
    """A group whose status is 1 only for a finding. Python and click use it freely."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().main(*args, **kwargs)
        except OSError:  # Not even stderr can be written.
            raise SystemExit(GenopError.exit_code) from None
        finally:
            _drop_unwritten_output()

    def make_context(self, *args: Any, **kwargs: Any) -> click.Context:
        with _exit_statuses():  # It prints --help and --version.
            return super().make_context(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> object:
        with _exit_statuses():
            return super().invoke(ctx)


@contextmanager
def explained() -> Iterator[None]:
    """Raise `GenopError` for each failure that is not a fault in genop."""
    try:
        yield
    except (BrokenPipeError, click.ClickException, click.exceptions.Exit):
        raise
    except OSError as error:
        raise GenopError(_describe(error)) from None
    except UnicodeEncodeError as error:
        text = error.object[:200]
        raise GenopError(f"{text!a} cannot be written as {error.encoding}") from None
    except MemoryError:
        raise GenopError("out of memory") from None
    except BrokenExecutor:
        raise GenopError("a worker process was killed") from None
    except Exception as error:
        from genop_runtime import Error  # Too slow to import for `--help`.

        if isinstance(error, Error):
            raise GenopError(str(error)) from None
        if isinstance(cause := error.__context__, OSError) and cause.errno == ELOOP:
            raise GenopError(_describe(cause)) from None  # `Path.resolve` wraps it.
        raise


@contextmanager
def _exit_statuses() -> Iterator[None]:
    try:
        with explained():
            yield
    except (click.ClickException, click.exceptions.Exit):
        raise
    except KeyboardInterrupt:
        raise SystemExit(_INTERRUPTED) from None
    except BrokenPipeError:  # The reader, such as `head`, wants no more.
        raise SystemExit(GenopError.exit_code) from None
    except Exception:
        traceback.print_exc()
        raise SystemExit(GenopError.exit_code) from None


def _describe(error: OSError) -> str:
    try:
        Path.cwd()
    except FileNotFoundError:
        return "the current folder no longer exists"
    place = f"{error.filename}: " if error.filename else ""
    return f"{place}{error.strerror or error}"


def _drop_unwritten_output() -> None:
    """Python would try to write it again at exit, and then change the status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            with suppress(OSError):
                stream.close()

"""Reporting an error in a template or a plug-in by its file, its line and its op."""

import inspect
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

import jinja2

from .. import depfile
from ..messages import GenopError
from ..ops.model import Op

_NOT_USERS = {
    "genop",
    "genop_runtime",
    "jinja2",
    "markupsafe",
    *sys.stdlib_module_names,
}


@contextmanager
def users_code(place: object) -> Iterator[None]:
    """Turn what a template or a plug-in raises into one line.

    Args:
        place: What to name if the traceback has no line of the user's.
    """
    try:
        with depfile.recording_opens():
            yield
    except GenopError:
        raise
    except jinja2.TemplateSyntaxError as error:
        place = f"{error.filename}:{error.lineno}" if error.filename else place
        raise GenopError(f"{place}: {error.message}") from None
    except SyntaxError as error:
        place = f"{error.filename}:{error.lineno}" if error.filename else place
        raise GenopError(f"{place}: SyntaxError: {error.msg}") from None
    except (Exception, SystemExit) as error:
        raise GenopError(_describe(error, place)) from error


def _describe(error: BaseException, place: object) -> str:
    steps = list(traceback.walk_tb(error.__traceback__))
    templates = [step for step in steps if _is_template(step[0])]
    python = [step for step in steps if step not in templates and _is_users(step[0])]
    # What the plug-in called in another folder is a library.
    python = [step for step in python if _folder(step[0]) == _folder(python[0][0])]
    where, *callers = [
        f"{frame.f_code.co_filename}:{line}"
        for frame, line in (*python[-1:], *templates[-1:])
        if frame.f_code.co_filename != "<template>"  # A path under extra/.
    ] or [str(place)]
    text = " ".join(str(error).split())
    if python or not templates:
        text = f"{type(error).__name__}: {text}".removesuffix(": ")
    op = _op_in([frame for frame, _ in steps])
    context = [f"in the op {op}"] if op else []
    context += (f"called from {caller}" for caller in callers)
    return f"{where}: {text}" + (f" ({', '.join(context)})" if context else "")


def _is_template(frame: FrameType) -> bool:
    """Jinja rewrites a traceback so that some frames point into the templates."""
    return "__jinja_exception__" in frame.f_globals


def _is_users(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] not in _NOT_USERS


def _folder(frame: FrameType) -> Path:
    return Path(frame.f_code.co_filename).parent


def _op_in(frames: Sequence[FrameType]) -> str | None:
    """Return the op in the innermost frame that has one, in a variable or its `op`."""
    for frame in reversed(frames):
        variables = frame.f_locals
        for value in variables.get("op"), *reversed([*variables.values()]):
            for each in value, inspect.getattr_static(value, "op", None):
                if isinstance(each, Op):
                    return each.name
    return None

"""Choosing between the Python and the C implementation of a hot function.

The Python one defines the behaviour. The C one, in runtime/speedups, takes the same
arguments, returns the same result, and has no logic of its own.
"""

import os
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import ParamSpec, TypeVar

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_PURE = "GENOP_PURE_PYTHON"


def _load() -> tuple[ModuleType | None, str]:
    """Return the C extension if it is in use, and a description for `doctor`."""
    if os.environ.get(_PURE, "") not in ("", "0"):
        return None, f"pure Python, as {_PURE} asks"
    try:
        return import_module("._speedups", __package__), "the C extension"
    except ModuleNotFoundError:
        return None, "pure Python, as the C extension was not built"
    except ImportError as error:
        return None, f"pure Python, as the C extension does not load: {error}"


extension, IMPLEMENTATION = _load()


def export_to_c(**objects: object) -> None:
    """Make Python objects available to the C extension, as `py.NAME`."""
    if extension:
        for name, value in objects.items():
            extension.export_object(name, value)


def with_c_implementation(
    function: Callable[Parameters, Result],
) -> Callable[Parameters, Result]:
    """Return the extension's function of this name, or `function` without one."""
    export_to_c(**{function.__name__: function})
    return getattr(extension, function.__name__) if extension else function

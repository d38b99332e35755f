"""Choosing between the Python and the C implementation of a hot function.

The Python one defines the behaviour. The C one, in runtime/speedups, takes the same
arguments, returns the same result, and has no logic of its own.
"""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from .library import speedups

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

extension = speedups().module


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

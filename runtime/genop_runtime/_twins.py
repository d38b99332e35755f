"""Choosing between a hot function and its compiled twin, from runtime/speedups.

The Python function is the definition. A twin takes the same arguments, gives the same
result, and holds no rule of its own.
"""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from .library import speedups

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

extension = speedups().module


def lend(**objects: object) -> None:
    """Give the twins what they need of Python's, under the names that they use."""
    if extension:
        for name, lent in objects.items():
            extension.lend(name, lent)


def twinned(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """The extension's function of this name if it is in use, and otherwise this one."""
    lend(**{function.__name__: function})
    return getattr(extension, function.__name__) if extension else function

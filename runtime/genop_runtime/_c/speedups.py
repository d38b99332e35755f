"""Choosing between a hot function and its compiled twin, from runtime/speedups.

The Python function is the definition. A twin takes the same arguments, gives the same
result, and holds no rule of its own.
"""

import os
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from ..library import speedups
from .api import ffi, lib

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


lend(ffi=ffi, lib=lib)
if extension:  # A child must ask `lib` again, which knows whether it may run.
    os.register_at_fork(after_in_child=extension.disconnect)

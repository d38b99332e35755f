"""Giving each C object exactly one owner, wherever an exception is raised.

Note [Ownership under interrupts]
Python can raise KeyboardInterrupt between any two bytecodes, so `ffi.gc(new(), free)`
would leak the object if one came between the two calls. It also discards one that is
raised in a finalizer written in Python. So no bytecode runs at either moment. Creating
an object and giving it an owner are chained by `map` and `starmap`, which run in C, and
finalizers are C callables too.
"""

import atexit
import os
from collections.abc import Iterable
from functools import cache, partial
from itertools import chain, repeat, starmap
from typing import ClassVar, NoReturn, Self

import numpy as np

from ..base.extension import export_to_c, extension
from .api import NULL, CData, ffi, process


class Deleter:
    """A finalizer that calls a C function such as TF_DeleteGraph, until exit or fork.

    Args:
        keep_alive: An object that must outlive every object that this deleter frees.
    """

    __call__: ClassVar[CData]

    def __init__(self, keep_alive: object = None) -> None:
        # The cycle collector finalizes garbage in any order. It cannot see references
        # from an array, so an object held here always looks alive to it.
        self._kept = np.empty(1, dtype=object)
        self._kept[0] = keep_alive


_classes: list[type[Deleter]] = []


@cache
def deleter(free: CData) -> Deleter:
    """Return the shared deleter that calls `free`."""
    _classes.append(type("Deleter", (Deleter,), {"__call__": staticmethod(free)}))
    return _classes[-1]()


export_to_c(deleter=deleter)


def child_deleter(free: CData, parent: object) -> Deleter:
    """Return a deleter for objects that must be freed before `parent`."""
    return type(deleter(free))(parent)


def own(new: CData, free: Deleter, *arguments: object) -> CData:
    """Return `new(*arguments)`, to be freed when its last reference is dropped."""
    return next(map(ffi.gc, starmap(new, (arguments,)), (free,)))


def own_all(
    fill: CData, slots: CData, free: Deleter, *arguments: object
) -> list[CData]:
    """Call `fill(*arguments)` and own what it puts in `slots`, which start as NULL."""
    owned = map(ffi.gc, slots, repeat(free))
    return list(chain(starmap(fill, (arguments,)), owned))[1:]


def on_collection(calls: Iterable[object]) -> CData:
    """Return an object whose finalizer advances `calls`, a lazy iterable of C calls."""
    return ffi.gc(NULL, partial(next, iter(calls)))


def borrowed(pointer: CData, owner: CData) -> CData:
    """Return a pointer into `owner`'s memory that keeps `owner` alive."""
    return ffi.gc(pointer, [owner].count)  # Any C callable that refers to it.


def _stop_freeing() -> None:
    if extension:  # Its eager handles do not use a Deleter.
        extension.stop_freeing()
    for cls in _classes:
        cls.__call__ = staticmethod(slice)  # A C callable with no effect.


def _after_fork() -> None:
    if process.has_threads:
        _stop_freeing()


os.register_at_fork(after_in_child=_after_fork)
atexit.register(_stop_freeing)  # Shutdown finalizes objects in an unsafe order.


class CWrapper:
    """An object that refers to C memory, and so cannot be copied or pickled."""

    __slots__ = ()

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            f"a {type(self).__name__} is a handle into libtensorflow and cannot be "
            "copied or pickled: use Graph.to_bytes() or NumPy arrays"
        )


class ImmutableCWrapper(CWrapper):
    """An immutable wrapper, for which `copy` returns the object itself."""

    __slots__ = ()

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

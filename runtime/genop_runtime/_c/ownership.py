"""Giving each C object exactly one owner, whenever an exception strikes.

Python raises KeyboardInterrupt between any two bytecodes, and drops one that arrives in
a finalizer. So no bytecode runs between the making of an object and its getting an
owner, since iterators chain the two calls in C, and none runs when it is freed.
"""

import atexit
import os
from collections.abc import Iterable
from functools import cache, partial
from itertools import chain, repeat, starmap
from typing import ClassVar, NoReturn, Self

import numpy as np

from .._twins import extension, lend
from .api import NULL, CData, ffi, process


class Deleter:
    """Calls one of the library's functions that free, until `_stop_freeing`.

    Args:
        keeping: What must outlive every object that this deleter frees.
    """

    __call__: ClassVar[CData]

    def __init__(self, keeping: object = None) -> None:
        # The cycle collector finalizes garbage in any order. It cannot see into an
        # array, so it never takes what is kept here for garbage.
        self._kept = np.empty(1, dtype=object)
        self._kept[0] = keeping


_kinds: list[type[Deleter]] = []


@cache
def deleter(free: CData) -> Deleter:
    """The shared deleter that calls `free`."""
    _kinds.append(type("Deleter", (Deleter,), {"__call__": staticmethod(free)}))
    return _kinds[-1]()


lend(deleter=deleter)


def child_deleter(free: CData, parent: object) -> Deleter:
    """A deleter for objects that must go before `parent` does."""
    return type(deleter(free))(parent)


def own(new: CData, free: Deleter, *arguments: object) -> CData:
    """The result of `new(*arguments)`, freed when the last reference to it goes."""
    return next(map(ffi.gc, starmap(new, (arguments,)), (free,)))


def own_all(
    fill: CData, slots: CData, free: Deleter, *arguments: object
) -> list[CData]:
    """What `fill(*arguments)` puts in `slots`, an array that must be all NULL."""
    owned = map(ffi.gc, slots, repeat(free))
    return list(chain(starmap(fill, (arguments,)), owned))[1:]


def when_dropped(calls: Iterable[object]) -> CData:
    """An object whose end advances `calls`, a lazy iterable of C calls, by one."""
    return ffi.gc(NULL, partial(next, iter(calls)))


def borrowed(pointer: CData, owner: CData) -> CData:
    """A pointer into `owner`'s memory, which keeps `owner` alive."""
    return ffi.gc(pointer, [owner].count)  # Any method in C that holds it will do.


def _stop_freeing() -> None:
    if extension:  # Its handles have no deleter.
        extension.stop_freeing()
    for kind in _kinds:
        kind.__call__ = staticmethod(slice)  # It takes the arguments, to no effect.


def _after_fork() -> None:
    if process.has_threads:
        _stop_freeing()


os.register_at_fork(after_in_child=_after_fork)
atexit.register(_stop_freeing)  # Shutdown tears objects down in no useful order.


class Handle:
    """An object that stands for C memory, and so cannot be duplicated."""

    __slots__ = ()

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            f"a {type(self).__name__} is a handle into libtensorflow and cannot be "
            "copied or pickled: use Graph.to_bytes() or NumPy arrays"
        )


class View(Handle):
    """An immutable handle, which serves as its own copy."""

    __slots__ = ()

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

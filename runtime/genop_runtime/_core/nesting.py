"""The bodies being traced and the recordings being made, in each thread.

Eagerly, an op within a body runs with the body, whichever scope it is given. So while a
body is open, it takes the ops that its thread gives to the scopes around it.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from threading import get_ident
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .scope import Scope

OPEN: dict[int, tuple[Scope, ...]] = {}
"""Each thread's open scopes, the innermost last. Usually empty, and quick to test."""


def open_scopes() -> tuple[Scope, ...]:
    return OPEN.get(get_ident(), ())


@contextmanager
def opened(scope: Scope) -> Iterator[None]:
    outer = open_scopes()
    try:
        OPEN[get_ident()] = *outer, scope
        yield
    finally:
        if outer:
            OPEN[get_ident()] = outer
        else:
            OPEN.pop(get_ident(), None)


def innermost(scope: Scope) -> Scope:
    """The scope that takes the ops given to `scope`: itself, or an open one within."""
    for inner in reversed(open_scopes()):
        if inner.backend is scope.backend:
            break
        if inner.backend.root is scope.backend.root:
            is_within = inner.backend.depth > scope.backend.depth
            return moved_into(inner, scope) if is_within else scope
    return scope


def moved_into(inner: Scope, outer: Scope) -> Scope:
    """`inner`, with the device and the control dependencies of `outer`."""
    if device := outer.placement.device:
        inner = inner.with_device(device.decode())
    if control_inputs := outer.placement.control_inputs:
        inner = inner.with_control_dependencies(*control_inputs)
    return inner

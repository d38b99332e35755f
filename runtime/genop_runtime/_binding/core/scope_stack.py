"""Each thread's stack of the bodies being traced.

Run eagerly, an op written in a branch runs only with that branch, whichever scope it is
given. To match that, a traced body also takes the ops given to its enclosing scopes.
"""

from __future__ import annotations

from threading import get_ident
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .scope import Scope

SCOPE_STACKS: dict[int, tuple[Scope, ...]] = {}
"""Each thread's stack, innermost last. Usually empty, and so quick to test."""


def scope_stack() -> tuple[Scope, ...]:
    return SCOPE_STACKS.get(get_ident(), ())


def innermost(scope: Scope) -> Scope:
    """Return the innermost scope on the stack that is within `scope`, or `scope`."""
    for inner in reversed(scope_stack()):
        if inner.backend is scope.backend:
            break
        if inner.backend.root is scope.backend.root:
            is_within = inner.backend.depth > scope.backend.depth
            return inherit_placement(inner, scope) if is_within else scope
    return scope


def inherit_placement(inner: Scope, outer: Scope) -> Scope:
    """Return `inner` with the device and the control dependencies of `outer`."""
    if device := outer.placement.device:
        inner = inner.with_device(device.decode())
    if control_inputs := outer.placement.control_inputs:
        inner = inner.with_control_dependencies(*control_inputs)
    return inner

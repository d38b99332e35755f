"""Making a scope the innermost one, which takes the ops of those around it."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import get_ident

from ..._binding import Scope
from ..._binding.core.scope_stack import SCOPE_STACKS, scope_stack


@contextmanager
def push_scope(scope: Scope) -> Iterator[None]:
    outer = scope_stack()
    try:
        SCOPE_STACKS[get_ident()] = *outer, scope
        yield
    finally:
        if outer:
            SCOPE_STACKS[get_ident()] = outer
        else:
            SCOPE_STACKS.pop(get_ident(), None)

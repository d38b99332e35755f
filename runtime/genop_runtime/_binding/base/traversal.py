"""Graph traversals."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")


def reachable(
    start: Iterable[Item], neighbours: Callable[[Item], Iterable[Item]]
) -> set[Item]:
    """Return `start` and every item that can be reached from it."""
    found, pending = set(), list(start)
    while pending:
        if (item := pending.pop()) not in found:
            found.add(item)
            pending.extend(neighbours(item))
    return found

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


def topological_order(
    start: Iterable[Item], predecessors: Callable[[Item], Iterable[Item]]
) -> list[Item]:
    """Return `start` and its ancestors, predecessors first as far as cycles allow."""
    ordered, seen = [], set()
    pending = [(item, False) for item in start][::-1]
    while pending:
        item, is_ready = pending.pop()
        if is_ready:
            ordered.append(item)
        elif item not in seen:
            seen.add(item)
            pending += [(item, True), *((each, False) for each in predecessors(item))]
    return ordered

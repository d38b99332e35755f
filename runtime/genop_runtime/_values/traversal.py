"""Walking a graph's edges."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")


def closure(
    start: Iterable[Item], neighbours: Callable[[Item], Iterable[Item]]
) -> set[Item]:
    """`start` and everything that can be reached from it."""
    found, pending = set(), list(start)
    while pending:
        if (item := pending.pop()) not in found:
            found.add(item)
            pending.extend(neighbours(item))
    return found


def sources_first(
    start: Iterable[Item], sources: Callable[[Item], Iterable[Item]]
) -> list[Item]:
    """The closure of `start`, each item after its sources, as far as cycles allow."""
    ordered, seen = [], set()
    pending = [(item, False) for item in start][::-1]
    while pending:
        item, is_ready = pending.pop()
        if is_ready:
            ordered.append(item)
        elif item not in seen:
            seen.add(item)
            pending += [(item, True), *((source, False) for source in sources(item))]
    return ordered

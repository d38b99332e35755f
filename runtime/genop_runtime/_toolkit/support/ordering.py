"""Sorting a graph's nodes."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")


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

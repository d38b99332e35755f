"""Flattening and rebuilding nested lists, tuples and mappings, as `tf.nest` does."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

from .host import Value

LeafTypes: TypeAlias = tuple[type, ...]
"""Subclasses of tuple that count as leaves."""

_SEQUENCES = list, tuple


def flatten(nest: object, leaf_types: LeafTypes = ()) -> list[Value]:
    """Return the leaves of `nest`, in order."""
    if not isinstance(nest, _SEQUENCES):
        if not isinstance(nest, Mapping):
            return [nest]
        nest = [*nest.values()]
    elif isinstance(nest, leaf_types):
        return [nest]
    return [leaf for item in nest for leaf in flatten(item, leaf_types)]


def map_structure(
    fn: Callable[[Value], object], nest: object, leaf_types: LeafTypes = ()
) -> Value:
    """Return `nest` with `fn(leaf)` in place of each leaf."""
    if isinstance(nest, _SEQUENCES) and not isinstance(nest, leaf_types):
        items = [map_structure(fn, item, leaf_types) for item in nest]
        return items if isinstance(nest, list) else getattr(nest, "_make", tuple)(items)
    if isinstance(nest, Mapping):
        return {key: map_structure(fn, item, leaf_types) for key, item in nest.items()}
    return fn(nest)


def unflatten(nest: object, leaves: Iterable[object]) -> Value:
    """Return the structure of `nest`, filled with `leaves`."""
    rest = iter(leaves)
    return map_structure(lambda _: next(rest), nest)

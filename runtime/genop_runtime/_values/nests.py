"""Nested lists, tuples and mappings, taken apart and put together again."""

from collections.abc import Iterator, Mapping


def leaves(nest: object) -> list[object]:
    """The items that are not themselves nests, in order."""
    if isinstance(nest, list | tuple):
        return [leaf for item in nest for leaf in leaves(item)]
    return leaves(list(nest.values())) if isinstance(nest, Mapping) else [nest]


def rebuild(nest: object, values: Iterator[object]) -> object:
    """`nest` with each leaf replaced by the next value."""
    if isinstance(nest, list):
        return [rebuild(item, values) for item in nest]
    if isinstance(nest, tuple):
        return getattr(nest, "_make", tuple)([rebuild(item, values) for item in nest])
    if isinstance(nest, Mapping):
        return {key: rebuild(item, values) for key, item in nest.items()}
    return next(values)

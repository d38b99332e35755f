"""The dicts among a callable's arguments and results, and their shapes."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat

from ..._binding import Shape
from ..._binding.op_defs.attrs import as_list
from ..._binding.values.host import Value


def as_arguments(value: object) -> Sequence[object]:
    """Return a callable's arguments. A dict in place of their list is the only one."""
    return [value] if isinstance(value, Mapping) else as_list(value)


def flatten_like(model: object, nest: Value) -> list[Value]:
    """Return the leaves of `nest`, with each dict's in the order of `model`'s keys."""
    if not isinstance(model, list | tuple | Mapping):
        return [nest]
    items = model.items() if isinstance(model, Mapping) else enumerate(model)
    return [leaf for key, item in items for leaf in flatten_like(item, nest[key])]


def flatten_dicts(items: Iterable[object]) -> list[Value]:
    """Replace each dict by its values, in the order of its sorted keys as in `tf.nest`.

    Lists stay, since they can be host values.
    """
    return [
        leaf
        for item in items
        for leaf in (
            flatten_dicts(item[key] for key in sorted(item))
            if isinstance(item, Mapping)
            else [item]
        )
    ]


def unflatten_dicts(items: Iterable[object], leaves: Iterable[object]) -> list[Value]:
    """Undo `flatten_dicts(items)`, with `leaves` in place of what it returned."""
    rest = iter(leaves)

    def fill(item: object) -> object:
        if not isinstance(item, Mapping):
            return next(rest)
        filled = {key: fill(item[key]) for key in sorted(item)}
        return {key: filled[key] for key in item}

    return list(map(fill, items))


def dict_keys(items: Iterable[object]) -> list[object]:
    """Return what `flatten_dicts` leaves out, to compare two structures by."""
    return unflatten_dicts(items := list(items), repeat(...))


def common_shape(shape: Shape | None, other: Shape | None) -> Shape | None:
    """Return the most specific shape that is compatible with both."""
    if shape is None or other is None or len(shape) != len(other):
        return None
    return Shape(a if a == b else None for a, b in zip(shape, other, strict=True))

"""The dicts among a callable's arguments and results, and their shapes."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise, repeat

from ..._binding import Shape, Tensor
from ..._binding.base.errors import ArgumentTypeError
from ..._binding.op_defs.attrs import as_list
from ..._binding.values.host import Value
from ..._binding.values.nests import flatten


def as_arguments(value: object) -> Sequence[object]:
    """Return a callable's arguments. A dict in place of their list is the only one."""
    return [value] if isinstance(value, Mapping) else as_list(value)


def flatten_like(model: object, nest: Value) -> list[Value]:
    """Return the leaves of `nest`, with each dict's in the order of `model`'s keys."""
    if not isinstance(model, list | tuple | Mapping):
        return [nest]
    if isinstance(model, Mapping):
        if not (isinstance(nest, Mapping) and nest.keys() == model.keys()):
            raise ArgumentTypeError(f"expected a dict with the keys {[*model]}")
        model, nest = [*model.values()], [nest[key] for key in model]
    if not (isinstance(nest, list | tuple) and len(nest) == len(model)):
        raise ArgumentTypeError(f"expected a list of {len(model)}")
    return [leaf for pair in zip(model, nest) for leaf in flatten_like(*pair)]


def flatten_dicts(items: Iterable[object]) -> list[Value]:
    """Replace each dict by its values, in the order of its sorted keys as in `tf.nest`.

    Lists stay, since they can be host values.
    """
    leaves = []
    for item in items:
        if isinstance(item, Mapping):
            leaves += flatten_dicts(item[key] for key in _sorted_keys(item))
        elif isinstance(item, list | tuple) and _mixes_dtypes(item):
            raise ArgumentTypeError(
                "a list or tuple within the values becomes one tensor, so it needs "
                "one dtype: use a dict"
            )
        else:
            leaves.append(item)
    return leaves


def _mixes_dtypes(nest: object) -> bool:
    return len({x.dtype for x in flatten(nest) if isinstance(x, Tensor)}) > 1


def _sorted_keys(item: Mapping[Value, object]) -> list[object]:
    with suppress(TypeError):
        keys = sorted(item)
        if all(a < b for a, b in pairwise(keys)):
            return keys
    raise ArgumentTypeError(f"a dict's keys must have an order, and {[*item]} do not")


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

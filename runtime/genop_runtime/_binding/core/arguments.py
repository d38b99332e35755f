"""Binding a call's arguments to an op. Nothing is built until all are valid."""

from __future__ import annotations

import struct
from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar, cast

import numpy as np

from ..base.dtype import BY_CODE
from ..base.dtypes import DType, float32, int32
from ..base.errors import ArgumentTypeError, Error
from ..base.extension import export_to_c, with_c_implementation
from ..op_defs import builtin
from ..op_defs.attrs import Attr, as_list
from ..op_defs.op import AnyOp, Arg, Binding, Plan
from ..values.host import Array, infer_dtype, nested_objects, to_array
from .tensor import Tensor

if TYPE_CHECKING:
    from .scope import Scope

Item = TypeVar("Item")
Key = TypeVar("Key")
Operands: TypeAlias = Sequence[Tensor | list[Tensor]]

_MAX_CACHED = 128
_LISTS = list, tuple
_NUMPY_TYPES = {np.dtype(code).type for code in "?bhilqBHILQefdFD"}
_HOST_TYPES = frozenset({bool, int, float, complex, str, bytes, *_NUMPY_TYPES})
"""The types for which the inferred dtype does not depend on the value."""
_LIST_LIMITS = 256, 8
"""The maximum length of a list in a key, and of a list nested in it."""
_DISTINCT_TYPES = frozenset({int, str, type(None), *map(type, BY_CODE.values())})
"""The types whose equal values are the same, unlike 1 and True, or 0.0 and -0.0."""

export_to_c(Tensor=Tensor, DType=DType)
export_to_c(HOST_TYPES=_HOST_TYPES, LIST_LIMITS=_LIST_LIMITS)


class _Pending(NamedTuple):
    """An input yet to become a tensor: an array, or a list that holds tensors."""

    value: Array | Sequence[object]
    dtype: DType

    def build(self, scope: Scope) -> Tensor:
        if isinstance(self.value, Sequence):
            items = [_item(scope, item, self.dtype) for item in self.value]
            return cast(Tensor, scope.apply(builtin.PACK, None, [items]))
        return cast(Tensor, scope.backend.constant(scope, self.value, self.dtype, b""))


def bind(
    op: AnyOp,
    scope: Scope,
    inputs: Sequence[object],
    attrs: Sequence[object],
    cache_key: Hashable | None = None,
) -> tuple[Plan, Operands]:
    """Return a call's plan, and for each input a tensor or a list of them.

    Args:
        cache_key: The key under which to cache the result, for `rebind`.
    """
    encoded_attrs = op.encode(attrs) if attrs else ()
    groups = _convert(op, scope, inputs)
    dtypes = _unwrap(op, [tuple([x.dtype for x in group]) for group in groups])
    key = *encoded_attrs, *dtypes
    plan = op.plans.get(key) or Plan(op, dtypes, attrs, encoded_attrs)
    if plan.is_cacheable:
        _store(op.plans, key, plan)
        if cache_key is not None and (binding := _binding(op, plan, inputs, groups)):
            _store(op.bindings, cache_key, binding)
    tensors = [
        [x if isinstance(x, Tensor) else x.build(scope) for x in group]
        for group in groups
    ]
    return plan, cast(Operands, _unwrap(op, tensors))


@with_c_implementation
def cache_key(
    owner: object, inputs: Sequence[object], attrs: Sequence[object], /
) -> Hashable | None:
    """Return the key of a call's binding: its inputs' types and its attrs' values.

    It is None for unusual arguments, and for a tensor that is not `owner`'s.
    """
    key: tuple[object, ...] = ()
    for value in inputs:
        if isinstance(value, Tensor) and value.owner is owner:
            key += (value.dtype,)
        elif (kind := _input_kind(value, owner, 0)) is not None:
            key += (kind,)
        else:
            return None
    for value in attrs:
        if (kind := type(value)) in _DISTINCT_TYPES or kind is bool:
            key += kind, value
        elif type(value) is float:
            key += kind, struct.pack("d", value)
        elif kind in _LISTS and _DISTINCT_TYPES.issuperset(map(type, value)):  # type: ignore[call-overload]
            key += kind, tuple(value)  # type: ignore[arg-type]
        else:
            return None
    return key


def _input_kind(value: object, owner: object, depth: int) -> object:
    kind = value.dtype.type if type(value) is np.ndarray else type(value)
    if kind in _HOST_TYPES:
        return kind
    if isinstance(value, Tensor):
        return value.dtype if value.owner is owner else None
    if (type(value) is list or type(value) is tuple) and depth < len(_LIST_LIMITS):
        if len(value) <= _LIST_LIMITS[depth]:
            kinds = tuple([_input_kind(item, owner, depth + 1) for item in value])
            return None if None in kinds else kinds
    return None


def rebind(binding: Binding, scope: Scope, inputs: Sequence[object]) -> Operands | None:
    """Return the operands of a cached call, or None if a value does not fit."""
    operands: list[Any] = [*inputs]  # Host values at first, and tensors in the end.
    for index in binding.lists:
        operands[index] = [*operands[index]]
    converted = []
    for index, item, dtype in binding.hosts:
        holder, i = (operands, index) if item is None else (operands[index], item)
        try:
            converted.append((holder, i, to_array(holder[i], dtype), dtype))
        except Error:
            return None
    for holder, i, array, dtype in converted:
        holder[i] = scope.backend.constant(scope, array, dtype, b"")
    return operands


def flatten_operands(operands: Iterable[Item | list[Item]]) -> list[Item]:
    """Flatten the list inputs among operands from `bind`."""
    flat: list[Item] = []
    for operand in operands:
        flat += operand if isinstance(operand, list) else (operand,)
    return flat


def as_tensor(scope: Scope, value: object, dtype: DType | None = None) -> Tensor:
    """Capture a tensor, or convert a host value as for an op's input."""
    if isinstance(value, Tensor):
        return cast(Tensor, scope.backend.capture(scope, value))
    inner = _first_tensor(value)
    dtype = dtype or (infer_dtype([value]) if inner is None else inner.dtype)
    return _pending(value, dtype, inner is not None).build(scope)


def _item(scope: Scope, item: object, dtype: DType) -> Tensor:
    """Convert an item of a list that is to be packed into one tensor."""
    if isinstance(item, Tensor) and item.dtype is not dtype:
        if not scope.backend.is_eager:
            raise ArgumentTypeError(f"expected a list of {dtype}, but it holds {item}")
        item = to_array(item, dtype)  # Its value is known, so convert it or raise.
    return as_tensor(scope, item, dtype)


def _binding(
    op: AnyOp,
    plan: Plan,
    inputs: Sequence[object],
    groups: Sequence[Sequence[Tensor | _Pending]],
) -> Binding | None:
    """Return the binding to cache, or None if the key does not determine it."""
    lists = [index for index, arg in enumerate(op.inputs) if op.is_list(arg)]
    if not all(isinstance(inputs[index], list | tuple) for index in lists):
        return None  # An array's length is not in the cache key.
    hosts = []
    for index, group in enumerate(groups):
        for position, item in enumerate(group):
            if isinstance(item, _Pending):
                if isinstance(item.value, Sequence):
                    return None
                hosts.append((index, position if index in lists else None, item.dtype))
    return None if _has_huge_int(inputs) else Binding(plan, lists, hosts)


def _has_huge_int(value: object) -> bool:
    """Whether there is an int beyond int64. NumPy makes floats of [-1, 2**63]."""
    if isinstance(value, list | tuple):
        return any(map(_has_huge_int, value))
    return isinstance(value, int) and value >= 2**63


def _unwrap(op: AnyOp, groups: Sequence[Sequence[Item]]) -> list[Item | Sequence[Item]]:
    """Replace the group of each input that is not a list by its one item."""
    if not op.takes_lists:
        return [group[0] for group in groups]
    pairs = zip(op.inputs, groups)
    return [group if op.is_list(arg) else group[0] for arg, group in pairs]


def _store(cache: dict[Key, Item], key: Key, item: Item) -> None:
    if len(cache) >= _MAX_CACHED and key not in cache:
        cache.clear()
    cache[key] = item


def _convert(
    op: AnyOp, scope: Scope, inputs: Sequence[object]
) -> list[list[Tensor | _Pending]]:
    """Return each input as a list of this scope's tensors and pending ones."""
    groups: list[list[object]] = []
    # Values that must share a dtype share a key: the fixed dtype or the type attr.
    key: object
    known: dict[object, DType] = {}
    packed: dict[object, DType] = {}
    hosts: dict[object, list[tuple[Arg, list[object], int, bool]]] = {}
    backend = scope.backend
    try:
        for arg, given in zip(op.inputs, inputs):
            group = list(as_list(given)) if op.is_list(arg) else [given]
            groups.append(group)
            mixed = op.takes_lists and op.has_type_list(arg)
            for index, value in enumerate(group):
                key = (arg.dtype, index) if mixed else arg.dtype
                if isinstance(value, Tensor):
                    if value.owner is not backend.owner:
                        group[index] = backend.capture(scope, value)
                    known.setdefault(key, value.dtype)
                    continue
                if arg.ref:
                    raise ArgumentTypeError(
                        "expected a ref tensor, as variable_v2 gives"
                    )
                if (inner := _first_tensor(value)) is not None:
                    packed.setdefault(key, inner.dtype)
                hosts.setdefault(key, []).append((arg, group, index, inner is not None))
        for key, uses in hosts.items():
            arg = uses[0][0]
            dtype = key if isinstance(key, DType) else known.get(key) or packed.get(key)
            if dtype is None:
                values = [group[index] for _, group, index, _ in uses]
                dtype = _dtype_for(values, op.attrs[str(arg.dtype)], uses[0][2])
            for arg, group, index, packs in uses:  # noqa: B007 - errors name `arg`.
                group[index] = _pending(group[index], dtype, packs)
    except Error as error:
        raise error.within(arg.name) from None
    return groups  # type: ignore[return-value]  # Each host value has been replaced.


def _first_tensor(value: object) -> Tensor | None:
    if isinstance(value, list | tuple):
        for item in nested_objects(value):
            if isinstance(item, Tensor):
                return item
    return None


def _pending(value: object, dtype: DType, has_tensors: bool) -> _Pending:
    return _Pending(as_list(value) if has_tensors else to_array(value, dtype), dtype)


def _dtype_for(values: Sequence[object], attr: Attr, index: int) -> DType:
    default = attr.default
    if isinstance(default, tuple):
        default = default[index] if index < len(default) else None
    if isinstance(default, DType):
        return infer_dtype(values, default)
    are_empty = all(isinstance(value, list | tuple) and not value for value in values)
    if are_empty and not attr.allows(float32):
        return int32  # An empty list here is a scalar's shape.
    return infer_dtype(values)

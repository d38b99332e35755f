"""Matching a call's arguments to an op. Nothing is built until all of them fit."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar, cast

from .._values.host import Array, infer_dtype, objects_within, to_array
from ..dtypes import DType, float32, int32
from ..errors import ArgumentTypeError, Error
from . import lazy
from .attrs import Attr, as_list
from .op import AnyOp, Arg, Binding, Plan
from .tensor import Tensor

if TYPE_CHECKING:
    from .scope import Scope

Item = TypeVar("Item")
Key = TypeVar("Key")
Operands: TypeAlias = Sequence[Tensor | list[Tensor]]

_MAX_KEPT = 128


class _Pending(NamedTuple):
    """A host value, converted, or a list with tensors in it. It is not yet a tensor."""

    value: Array | Sequence[object]
    dtype: DType

    def build(self, scope: Scope) -> Tensor:
        if isinstance(self.value, Sequence):
            return lazy.packing.pack(scope, self.value, self.dtype)
        return cast(Tensor, scope.backend.constant(scope, self.value, self.dtype, b""))


def bind(
    op: AnyOp,
    scope: Scope,
    inputs: Sequence[object],
    attrs: Sequence[object],
    signature: Hashable | None = None,
) -> tuple[Plan, Operands]:
    """A call's plan, and for each input a tensor or a list of them.

    Args:
        signature: Under which to keep what was found, for `rebind`.
    """
    settings = op.encode(attrs) if attrs else ()
    groups = _convert(op, scope, inputs)
    dtypes = _shaped(op, [tuple([x.dtype for x in group]) for group in groups])
    key = *settings, *dtypes
    plan = op.plans.get(key) or Plan(op, dtypes, attrs, settings)
    if plan.is_light:
        _keep(op.plans, key, plan)
        if signature is not None and (binding := _binding(op, plan, inputs, groups)):
            _keep(op.bindings, signature, binding)
    tensors = [
        [x if isinstance(x, Tensor) else x.build(scope) for x in group]
        for group in groups
    ]
    return plan, cast(Operands, _shaped(op, tensors))


def rebind(binding: Binding, scope: Scope, inputs: Sequence[object]) -> Operands | None:
    """The operands of a call with a known signature; None if a value does not fit."""
    operands: list[Any] = [*inputs]  # Host values at first, and tensors in the end.
    for index in binding.lists:
        operands[index] = [*operands[index]]
    converted = []
    for index, place, dtype in binding.hosts:
        holder, place = (operands, index) if place is None else (operands[index], place)
        try:
            converted.append((holder, place, to_array(holder[place], dtype), dtype))
        except Error:
            return None
    for holder, place, array, dtype in converted:
        holder[place] = scope.backend.constant(scope, array, dtype, b"")
    return operands


def flatten_operands(operands: Iterable[Item | list[Item]]) -> list[Item]:
    """The tensors among operands from `bind`, with each list spread out."""
    flat: list[Item] = []
    for operand in operands:
        flat += operand if isinstance(operand, list) else (operand,)
    return flat


def as_tensor(scope: Scope, value: object, dtype: DType | None = None) -> Tensor:
    """A tensor as `scope` adopts it, or a host value as an op's input would take it."""
    if isinstance(value, Tensor):
        return cast(Tensor, scope.backend.adopt(scope, value))
    inner = _first_tensor(value)
    dtype = dtype or (infer_dtype([value]) if inner is None else inner.dtype)
    return _pending(value, dtype, inner is not None).build(scope)


def _binding(
    op: AnyOp,
    plan: Plan,
    inputs: Sequence[object],
    groups: Sequence[Sequence[Tensor | _Pending]],
) -> Binding | None:
    """What holds for all calls of this one's signature; None if this one is special."""
    lists = [index for index, arg in enumerate(op.inputs) if op.is_list(arg)]
    if not all(isinstance(inputs[index], list | tuple) for index in lists):
        return None  # An array's length is not in its signature.
    hosts = []
    for index, group in enumerate(groups):
        for place, item in enumerate(group):
            if isinstance(item, _Pending):
                if isinstance(item.value, Sequence):
                    return None
                hosts.append((index, place if index in lists else None, item.dtype))
    return None if _has_vast_int(inputs) else Binding(plan, lists, hosts)


def _has_vast_int(value: object) -> bool:
    """NumPy takes [-1, 2**63] for floats, so its dtype is not that of other ints."""
    if isinstance(value, list | tuple):
        return any(map(_has_vast_int, value))
    return isinstance(value, int) and value >= 2**63


def _shaped(op: AnyOp, groups: Sequence[Sequence[Item]]) -> list[Item | Sequence[Item]]:
    """Unwrap the groups that stand for single inputs."""
    if not op.takes_lists:
        return [group[0] for group in groups]
    pairs = zip(op.inputs, groups)
    return [group if op.is_list(arg) else group[0] for arg, group in pairs]


def _keep(kept: dict[Key, Item], key: Key, item: Item) -> None:
    if len(kept) >= _MAX_KEPT and key not in kept:
        kept.clear()
    kept[key] = item


def _convert(
    op: AnyOp, scope: Scope, inputs: Sequence[object]
) -> list[list[Tensor | _Pending]]:
    """Each input as a list of this scope's tensors and of pending ones."""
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
                        group[index] = backend.adopt(scope, value)
                    known.setdefault(key, value.dtype)
                    continue
                if arg.ref:
                    raise ArgumentTypeError(
                        "expected a ref tensor, as variable_v2 gives"
                    )
                if (inner := _first_tensor(value)) is not None:
                    packed.setdefault(key, inner.dtype)
                hosts.setdefault(key, []).append((arg, group, index, inner is not None))
        for key, places in hosts.items():
            arg = places[0][0]
            dtype = key if isinstance(key, DType) else known.get(key) or packed.get(key)
            if dtype is None:
                values = [group[index] for _, group, index, _ in places]
                dtype = _dtype_for(values, op.attrs[str(arg.dtype)], places[0][2])
            for arg, group, index, packs in places:  # noqa: B007 - errors name `arg`.
                group[index] = _pending(group[index], dtype, packs)
    except Error as error:
        raise error.within(arg.name) from None
    return groups  # type: ignore[return-value]  # Each host value has been replaced.


def _first_tensor(value: object) -> Tensor | None:
    if isinstance(value, list | tuple):
        for item in objects_within(value):
            if isinstance(item, Tensor):
                return item
    return None


def _pending(value: object, dtype: DType, packs: bool) -> _Pending:
    return _Pending(as_list(value) if packs else to_array(value, dtype), dtype)


def _dtype_for(values: Sequence[object], attr: Attr, index: int) -> DType:
    default = attr.default
    if isinstance(default, tuple):
        default = default[index] if index < len(default) else None
    if isinstance(default, DType):
        return infer_dtype(values, default)
    is_blank = all(isinstance(value, list | tuple) and not value for value in values)
    if is_blank and not attr.allows(float32):
        return int32  # A scalar's shape.
    return infer_dtype(values)

"""Matching a call's arguments to an op. Nothing is built until all of them fit."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar, cast

from .._values.host import Array, infer_dtype, objects_within, to_array
from ..dtypes import DType
from ..errors import ArgumentTypeError, Error
from . import later
from .attrs import as_list
from .op import AnyOp, Arg, Plan
from .tensor import Tensor

if TYPE_CHECKING:
    from .scope import Scope

Item = TypeVar("Item")
Operands: TypeAlias = Sequence[Tensor | list[Tensor]]

_MAX_PLANS = 128
_MAX_KEPT_BYTES = 4096


class _Pending(NamedTuple):
    """A host value, converted, or a list with tensors in it. It is not yet a tensor."""

    value: Array | Sequence[object]
    dtype: DType

    def build(self, scope: Scope) -> Tensor:
        if isinstance(self.value, Sequence):
            return later.packing.pack(scope, self.value, self.dtype)
        return cast(Tensor, scope.backend.constant(scope, self.value, self.dtype, b""))


def bind(
    op: AnyOp, scope: Scope, inputs: Sequence[object], attrs: Sequence[object]
) -> tuple[Plan, Operands]:
    """A call's plan, and for each input a tensor or a list of them."""
    settings = op.encode(attrs) if attrs else ()
    # The hot path: this scope's tensors and Python numbers, as seen together before.
    key: tuple[object, ...] | None = None
    kinds: tuple[object, ...] = settings
    owner, has_numbers = scope.backend.owner, False
    for value in inputs:
        if isinstance(value, Tensor) and value.owner is owner:
            kinds += (value.dtype,)
        elif type(value) in (int, float):
            kinds += (type(value),)
            has_numbers = True
        else:
            break
    else:
        plan = op.plans.get(key := kinds)
        if plan and not has_numbers:
            return plan, inputs  # type: ignore[return-value]  # A cast would be a call.
        if plan and (operands := _with_constants(scope, inputs, plan)):
            return plan, operands

    groups = _convert(op, scope, inputs)
    dtypes = _shaped(op, [tuple([x.dtype for x in group]) for group in groups])
    key = key or (*settings, *dtypes)
    if not (plan := op.plans.get(key)):
        _remember(op, key, plan := Plan(op, dtypes, attrs, settings))
    tensors = [
        [x if isinstance(x, Tensor) else x.build(scope) for x in group]
        for group in groups
    ]
    return plan, cast(Operands, _shaped(op, tensors))


def flatten(operands: Iterable[Item | list[Item]]) -> list[Item]:
    """The tensors among operands from `bind`, with each list spread out."""
    return [t for x in operands for t in (x if isinstance(x, list) else [x])]


def as_tensor(scope: Scope, value: object, dtype: DType | None = None) -> Tensor:
    """A tensor as `scope` adopts it, or a host value as an op's input would take it."""
    if isinstance(value, Tensor):
        return cast(Tensor, scope.backend.adopt(scope, value))
    inner = _first_tensor(value)
    dtype = dtype or (infer_dtype([value]) if inner is None else inner.dtype)
    return _pending(value, dtype, inner is not None).build(scope)


def _with_constants(
    scope: Scope, inputs: Sequence[object], plan: Plan
) -> Operands | None:
    """`inputs` with their numbers as constants; None if one of them does not fit."""
    operands, arrays = list(inputs), []
    dtypes: Sequence[DType] = plan.input_dtypes  # type: ignore[assignment]  # No lists.
    try:
        for index, value in enumerate(inputs):
            if not isinstance(value, Tensor):
                arrays.append((index, to_array(value, dtypes[index])))
    except Error:
        return None
    for index, array in arrays:
        operands[index] = scope.backend.constant(scope, array, dtypes[index], b"")
    return operands  # type: ignore[return-value]


def _shaped(op: AnyOp, groups: Sequence[Sequence[Item]]) -> list[Item | Sequence[Item]]:
    """Unwrap the groups that stand for single inputs."""
    if not op.takes_lists:
        return [group[0] for group in groups]
    pairs = zip(op.inputs, groups)
    return [group if op.is_list(arg) else group[0] for arg, group in pairs]


def _remember(op: AnyOp, key: tuple[object, ...], plan: Plan) -> None:
    size = len(plan.dtypes) + sum(len(value) for _, value in plan.settings)
    if size < _MAX_KEPT_BYTES and not plan.functions:
        if len(op.plans) >= _MAX_PLANS:
            op.plans.clear()
        op.plans[key] = plan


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
                dtype = infer_dtype(values, _default_dtype(op, arg, places[0][2]))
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


def _default_dtype(op: AnyOp, arg: Arg, index: int) -> DType | None:
    default = op.attrs[str(arg.dtype)].default
    if isinstance(default, tuple):
        default = default[index] if index < len(default) else None
    return default if isinstance(default, DType) else None

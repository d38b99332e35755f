"""Matching a call's arguments to an op. Nothing is built until all of them fit."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from ._attrs import as_list
from ._graph import Tensor
from ._host import Array, infer_dtype, to_array
from ._ops import Arg, Op, Plan
from .dtypes import DType
from .errors import ArgumentTypeError, Error

_MAX_PLANS = 128
_MAX_KEPT_BYTES = 4096


class Target(Protocol):
    """What binding needs from a scope."""

    _owner: Any

    def _adopt(self, tensor: Tensor) -> Tensor: ...

    def _constant(self, array: Array, dtype: DType) -> Tensor: ...


class _Pending(NamedTuple):
    """A host value, converted but not yet a constant."""

    array: Array
    dtype: DType


def bind(
    op: Op[Any], target: Target, inputs: Sequence[Any], attrs: Sequence[Any]
) -> tuple[Plan, Sequence[Any]]:
    """A call's plan, and for each input a tensor or a list of them."""
    settings = op.encode(attrs) if attrs else ()
    # The hot path: this scope's tensors and Python numbers, as seen together before.
    key: tuple[Any, ...] | None = None
    kinds: tuple[Any, ...] = settings
    owner, has_numbers = target._owner, False
    for value in inputs:
        if isinstance(value, Tensor) and value._owner is owner:
            kinds += (value.dtype,)
        elif type(value) in (int, float):
            kinds += (type(value),)
            has_numbers = True
        else:
            break
    else:
        plan = op.plans.get(key := kinds)
        if plan and not has_numbers:
            return plan, inputs
        if plan and (operands := _with_constants(target, inputs, plan.input_dtypes)):
            return plan, operands

    groups = _convert(op, target, inputs)
    dtypes = _shaped(op, [tuple([x.dtype for x in group]) for group in groups])
    key = key or (*settings, *dtypes)
    if not (plan := op.plans.get(key)):
        _remember(op, key, plan := Plan(op, dtypes, attrs, settings))
    tensors = [
        [x if isinstance(x, Tensor) else target._constant(*x) for x in group]
        for group in groups
    ]
    return plan, _shaped(op, tensors)


def flatten(operands: Iterable[Any]) -> list[Tensor]:
    """The tensors among operands from `bind`, with each list spread out."""
    return [t for x in operands for t in (x if type(x) is list else [x])]


def _with_constants(
    target: Target, inputs: Sequence[Any], dtypes: Sequence[DType]
) -> list[Tensor] | None:
    """`inputs` with their numbers as constants; None if one of them does not fit."""
    operands, arrays = list(inputs), []
    try:
        for index, value in enumerate(inputs):
            if not isinstance(value, Tensor):
                arrays.append((index, to_array(value, dtypes[index])))
    except Error:
        return None
    for index, array in arrays:
        operands[index] = target._constant(array, dtypes[index])
    return operands


def _shaped(op: Op[Any], groups: Sequence[Sequence[Any]]) -> list[Any]:
    """Unwrap the groups that stand for single inputs."""
    if not op.takes_lists:
        return [group[0] for group in groups]
    pairs = zip(op.inputs, groups)
    return [group if op.is_list(arg) else group[0] for arg, group in pairs]


def _remember(op: Op[Any], key: tuple[Any, ...], plan: Plan) -> None:
    size = len(plan.dtypes) + sum(len(value) for _, value in plan.settings)
    if size < _MAX_KEPT_BYTES and not plan.functions:
        if len(op.plans) >= _MAX_PLANS:
            op.plans.clear()
        op.plans[key] = plan


def _convert(op: Op[Any], target: Target, inputs: Sequence[Any]) -> list[list[Any]]:
    """Each input as a list of this scope's tensors and of pending constants."""
    groups: list[list[Any]] = []
    # Values that must share a dtype share a key: the fixed dtype or the type attr.
    key: object
    known: dict[object, DType] = {}
    hosts: dict[object, list[tuple[Arg, list[Any], int]]] = {}
    try:
        for arg, given in zip(op.inputs, inputs):
            group = list(as_list(given)) if op.is_list(arg) else [given]
            groups.append(group)
            mixed = op.takes_lists and op.has_type_list(arg)
            for index, value in enumerate(group):
                key = (arg.dtype, index) if mixed else arg.dtype
                if isinstance(value, Tensor):
                    if value._owner is not target._owner:
                        group[index] = target._adopt(value)
                    known.setdefault(key, value.dtype)
                elif arg.ref:
                    raise ArgumentTypeError(
                        "expected a ref tensor, as variable_v2 gives"
                    )
                else:
                    hosts.setdefault(key, []).append((arg, group, index))
        for key, places in hosts.items():
            arg = places[0][0]
            dtype = key if isinstance(key, DType) else known.get(key)
            if dtype is None:
                values = [group[index] for _, group, index in places]
                dtype = infer_dtype(values, _default_dtype(op, arg, places[0][2]))
            for arg, group, index in places:  # noqa: B007 - an error names `arg`.
                group[index] = _Pending(to_array(group[index], dtype), dtype)
    except Error as error:
        raise error.within(arg.name) from None
    return groups


def _default_dtype(op: Op[Any], arg: Arg, index: int) -> DType | None:
    default = op.attrs[str(arg.dtype)].default
    if isinstance(default, tuple):
        default = default[index] if index < len(default) else None
    return default if isinstance(default, DType) else None

"""From OpDef messages to the model, refusing those that are inconsistent."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

import genop_runtime as rt
from genop_runtime._binding import protos
from genop_runtime._binding.base.dtype import BY_CODE, REF_OFFSET, from_code
from genop_runtime._binding.protos import decoding as values

from ..messages import GenopError
from .model import NO_DEFAULT, Arg, Attr, Missing, Op, TensorValue, Value

MAX_MEMBERS = 1000
MAX_DEFAULT_ITEMS = 10_000

_OP_NAME = re.compile(r"[A-Z][A-Za-z0-9>_]*")
_MEMBER_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
# AttrValue's field for each kind of attr.
_FIELDS = {"string": "s", "int": "i", "float": "f", "bool": "b"} | {
    kind: kind for kind in ("type", "shape", "tensor", "func")
}


class UnknownDTypeError(Exception):
    """The op needs a dtype that is newer than genop."""


def parse_op(op_def: protos.OpDef) -> Op:
    try:
        if not _OP_NAME.fullmatch(op_def.name):
            raise GenopError("its name must be CamelCase ASCII")
        members = len(op_def.input_arg) + len(op_def.output_arg) + len(op_def.attr)
        if members > MAX_MEMBERS:
            raise GenopError(f"it has more than {MAX_MEMBERS:,} args and attrs")
        attrs = {a.name: _parse_attr(a.SerializeToString()) for a in op_def.attr}
        names = [arg.name for arg in op_def.input_arg]
        check_names(names + [attr.name for attr in op_def.attr])
        check_names(arg.name for arg in op_def.output_arg)
        return Op(
            name=op_def.name,
            summary=op_def.summary,
            description=op_def.description,
            inputs=tuple(_parse_arg(arg, attrs) for arg in op_def.input_arg),
            outputs=tuple(_parse_arg(arg, attrs) for arg in op_def.output_arg),
            attrs=tuple(attrs.values()),
            is_stateful=op_def.is_stateful,
            is_commutative=op_def.is_commutative,
            is_aggregate=op_def.is_aggregate,
            is_distributed_communication=op_def.is_distributed_communication,
            allows_uninitialized_input=op_def.allows_uninitialized_input,
            control_outputs=tuple(op_def.control_output),
            **_deprecation(op_def),
        )
    except GenopError as error:
        raise GenopError(f"op {op_def.name!r}: {error}") from None


def check_names(names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if not _MEMBER_NAME.fullmatch(name):
            raise GenopError(f"{name!r} is not a valid name for an arg or attr")
        if name in seen:
            raise GenopError(f"the name {name!r} is used twice")
        seen.add(name)


def _deprecation(op_def: protos.OpDef) -> dict[str, Any]:
    if not op_def.HasField("deprecation"):
        return {}
    version, explanation = op_def.deprecation.version, op_def.deprecation.explanation
    return {
        "deprecation": f"Removed in GraphDef version {version}. {explanation}".strip(),
        "deprecation_explanation": explanation,
        "deprecation_version": version,
    }


def _parse_arg(arg: protos.OpDef.ArgDef, attrs: dict[str, Attr]) -> Arg:
    if sum(map(bool, (arg.type, arg.type_attr, arg.type_list_attr))) != 1:
        raise GenopError(
            f"arg {arg.name!r} needs exactly one of type, type_attr and type_list_attr"
        )
    if arg.number_attr and arg.type_list_attr:
        raise GenopError(f"arg {arg.name!r} has both number_attr and type_list_attr")
    references = {"type": arg.type_attr, "list(type)": arg.type_list_attr}
    for kind, name in (references | {"int": arg.number_attr}).items():
        if name and (name not in attrs or attrs[name].kind != kind):
            raise GenopError(f"arg {arg.name!r} needs an attr {name!r} of kind {kind}")
    return Arg(
        name=arg.name,
        api_name=arg.name,
        description=arg.description,
        dtype=_dtype(arg.type) if arg.type else None,
        type_attr=arg.type_attr,
        type_list_attr=arg.type_list_attr,
        number_attr=arg.number_attr,
        is_ref=arg.is_ref,
    )


@lru_cache(maxsize=4096)  # Most attrs recur in many ops.
def _parse_attr(serialized: bytes) -> Attr:
    attr = protos.OpDef.AttrDef.FromString(serialized)
    is_list = attr.type.startswith("list(") and attr.type.endswith(")")
    element = attr.type[5:-1] if is_list else attr.type
    try:
        if element not in _FIELDS:
            raise GenopError(f"{attr.type!r} is not a kind of attr")
        if attr.has_minimum and not is_list and element != "int":
            raise GenopError("only an int or a list can have a minimum")
        allowed = _allowed(attr.allowed_values, element)
        default: Value | Missing = NO_DEFAULT
        if attr.HasField("default_value"):
            default = parse_default(attr.default_value, element, is_list, allowed)
    except GenopError as error:
        raise GenopError(f"attr {attr.name!r}: {error}") from None
    return Attr(
        name=attr.name,
        api_name=attr.name,
        description=attr.description,
        element=element,
        is_list=is_list,
        default=default,
        api_default=default,
        allowed=allowed,
        minimum=attr.minimum if attr.has_minimum else None,
    )


def _allowed(
    value: protos.AttrValue, element: str
) -> tuple[rt.DType | str | bytes, ...]:
    if not value.ByteSize() or not (items := _list_items(value, element)):
        return ()
    if element == "string":
        return tuple(dict.fromkeys(values.element("s", item) for item in items))
    if element != "type":
        raise GenopError("only a type or a string can have allowed values")
    codes = {code % REF_OFFSET for code in items}
    if not (known := tuple(d for d in BY_CODE.values() if d.code in codes)):
        raise UnknownDTypeError
    return known


def parse_default(
    value: protos.AttrValue, element: str, is_list: bool, allowed: Sequence[Value]
) -> Value:
    field = _FIELDS[element]
    if is_list:
        raw = _list_items(value, element)
    elif value.WhichOneof("value") == field:
        raw = [getattr(value, field)]
    else:
        raise GenopError(f"its default is not of kind {element}")
    if len(raw) > MAX_DEFAULT_ITEMS:
        raise GenopError(f"its default has more than {MAX_DEFAULT_ITEMS:,} items")
    items = tuple(_element(field, item) for item in raw)
    if allowed and not set(items) <= set(allowed):
        raise GenopError("its default is not among its allowed values")
    return items if is_list else items[0]


def _list_items(value: protos.AttrValue, element: str) -> Sequence[Any]:
    fields = {field.name for field, _ in value.list.ListFields()}
    if value.WhichOneof("value") not in ("list", None) or fields - {_FIELDS[element]}:
        raise GenopError(f"expected a list of {element} values")
    return list(getattr(value.list, _FIELDS[element]))


def _element(field: str, item: Any) -> Value:
    if field == "type":
        return _dtype(item)
    if field == "f":
        return float(str(np.float32(item)))  # 0.1, not 0.10000000149011612.
    if field == "tensor":
        return _tensor(item)
    value: Value = values.element(field, item)
    return value


def _tensor(proto: protos.TensorProto) -> TensorValue:
    dtype = _dtype(proto.dtype)
    if math.prod(dim.size for dim in proto.tensor_shape.dim) > MAX_DEFAULT_ITEMS:
        raise GenopError(f"its default has more than {MAX_DEFAULT_ITEMS:,} items")
    try:
        array = values.tensor(proto)
    except rt.Error as error:
        raise GenopError(str(error)) from None
    return TensorValue(dtype, array.shape, tuple(array.ravel().tolist()))


def _dtype(code: int) -> rt.DType:
    if code % REF_OFFSET not in BY_CODE:
        raise UnknownDTypeError
    return from_code(code)

"""Converting the model to JSON values, for `tojson` and `genop dump`."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import TypeAlias

from genop_runtime import DType

from .model import NO_DEFAULT, Arg, Attr, Op

Json: TypeAlias = "bool | int | float | str | list[Json] | dict[str, Json] | None"

_DERIVED: Mapping[type, tuple[str, ...]] = {
    Op: ("ordered_inputs", "explicit_attrs", "is_removed"),
    Arg: ("is_list",),
    Attr: ("kind", "has_default", "is_optional"),
}


def plain(value: object) -> Json:
    match value:
        case float() if not math.isfinite(value):
            return str(value)
        case str() | int() | float() | None:
            return value
        case tuple() | list():
            return list(map(plain, value))
        case DType():
            return {"name": value.name, "code": value.code}
        case bytes():
            return {"bytes": list(value)}
        case complex():
            return plain((value.real, value.imag))
        case Mapping():
            return {str(key): plain(item) for key, item in value.items()}
        case _ if value is NO_DEFAULT:
            return None
    kind: type = type(value)
    return {name: plain(getattr(value, name)) for name in _field_names(kind)}


@cache
def _field_names(kind: type) -> tuple[str, ...]:
    if not is_dataclass(kind):
        raise TypeError(f"a value of type {kind.__name__} has no JSON form")
    return *(field.name for field in fields(kind)), *_DERIVED.get(kind, ())

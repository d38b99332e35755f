"""Validating and serializing attr values, for both graph and eager scopes."""

import operator
import reprlib
from collections.abc import Callable, Sequence
from functools import cached_property
from numbers import Real
from types import UnionType
from typing import Final, TypeVar, overload

import numpy as np

from ..base.dtype import BY_NAME, checked_dtype, listing
from ..base.dtypes import DType
from ..base.errors import ArgumentTypeError, InvalidArgumentError
from ..c.tf_graph import EncodedAttr
from ..values import wire
from ..values.encoding import encode_dims, encode_tensor
from ..values.fields import AttrDef, AttrValue, ListValue, NameAttrList
from ..values.host import infer_dtype, to_array, to_bytes
from ..values.shapes import to_dims
from .function import Function

Item = TypeVar("Item")

REQUIRED: Final = object()
_CACHED_KINDS = ("string", "int", "bool", "type")  # Equal values serialize alike.
_PACKED = {
    "int": AttrValue.i,
    "float": AttrValue.f,
    "bool": AttrValue.b,
    "type": AttrValue.type,
}
_LISTS = list, tuple
_MAX_CACHED = 64
_MAX_CACHED_BYTES = 256


class Attr:
    """An attr of an op, as a generated module declares it.

    Args:
        kind: The OpDef's spelling, such as "int" or "list(type)".
        default: The OpDef's default, which the loaded library need not share.
        allowed: A union of dtype classes, or a tuple of strings.
        minimum: The least value of an int, or the least length of a list.
        parameter: The Python parameter's name, where it is not `name`.
    """

    def __init__(
        self,
        name: str,
        kind: str,
        *,
        default: object = REQUIRED,
        allowed: object = None,
        minimum: int | None = None,
        parameter: str | None = None,
    ) -> None:
        self.name = name
        self.kind = kind
        self.default = default
        self.minimum = minimum
        self.parameter = parameter or name
        self.is_list = kind.startswith("list(")
        self.element = kind[5:-1] if self.is_list else kind
        self._allowed = allowed
        self._encode_element = _ENCODERS[self.element]
        self._cache: dict[tuple[object, ...], EncodedAttr | None] = {}

    def encode_unless_default(self, value: object) -> EncodedAttr | None:
        """Return the name and AttrValue, or None for the default."""
        if self.element not in _CACHED_KINDS:
            return self._encode_pair(value)
        items = value if isinstance(value, _LISTS) else (value,)
        key = (type(value), *items, *map(type, items))  # 1, 1.0 and True are equal.
        try:
            return self._cache[key]
        except TypeError:
            return self._encode_pair(value)
        except KeyError:
            if len(self._cache) >= _MAX_CACHED:
                self._cache.clear()
        pair = self._encode_pair(value)
        if not pair or len(pair[1]) < _MAX_CACHED_BYTES:
            self._cache[key] = pair
        return pair

    def _encode_pair(self, value: object) -> EncodedAttr | None:
        encoded = self.encode(value)
        return (
            None if encoded == self.encoded_default else (self.name.encode(), encoded)
        )

    def encode(self, value: object) -> bytes:
        """Validate `value` and serialize it as an AttrValue."""
        if not self.is_list:
            encoded = self._encode_element(value)
            self.check(value)
            return encoded
        items = as_list(value)
        encode = _encode_func_item if self.element == "func" else self._encode_element
        fields = list(map(encode, items))
        self.check(items)
        if fields and (number := _PACKED.get(self.element)):  # As TensorFlow does.
            fields = [wire.nested(number, b"".join(field[1:] for field in fields))]
        return wire.nested(AttrValue.list, b"".join(fields))

    @cached_property
    def encoded_default(self) -> bytes:
        """Empty if there is no default, or one that no caller may pass."""
        try:
            return self.encode(self.default)
        except InvalidArgumentError:
            return b""

    def is_in(self, op_def: bytes, *, with_default: bool = False) -> bool:
        """Whether a serialized OpDef has this attr. Parsing it would take protobuf."""
        start = wire.nested(AttrDef.name, self.name.encode())
        start += wire.nested(AttrDef.type, self.kind.encode())
        default = wire.nested(AttrDef.default_value, self.encoded_default)
        return start + default * with_default in op_def

    def check(self, value: object) -> None:
        """Check a value of the right type against the minimum and the allowed set."""
        items = as_list(value) if self.is_list else (value,)
        if self.minimum is not None:
            size = len(items) if self.is_list else value
            if isinstance(size, int | np.integer) and size < self.minimum:
                unit = " items" if self.is_list else ""
                raise InvalidArgumentError(
                    f"expected at least {self.minimum}{unit}, got {size}"
                )
        for item in items:
            self._check_allowed(item)

    def allows(self, dtype: DType) -> bool:
        allowed = self._allowed
        return not isinstance(allowed, type | UnionType) or isinstance(dtype, allowed)

    def _check_allowed(self, item: object) -> None:
        if isinstance(allowed := self._allowed, tuple):
            if item not in allowed and to_bytes(item) not in map(to_bytes, allowed):
                choices = ", ".join(map(repr, allowed))
                raise InvalidArgumentError(
                    f"{item!r} is not allowed; use one of {choices}"
                )
        elif isinstance(allowed, type | UnionType) and not isinstance(item, allowed):
            listed = (d for d in BY_NAME.values() if isinstance(d, allowed))
            raise ArgumentTypeError(
                f"{item} is not allowed; use one of {listing(listed)}"
            )


class TypedValue:
    """A tensor attr's value, and the dtype to convert it to."""

    def __init__(self, value: object, dtype: DType) -> None:
        self.value = value
        self.dtype = dtype


@overload
def as_list(value: Sequence[Item]) -> Sequence[Item]: ...
@overload
def as_list(value: object) -> Sequence[object]: ...
def as_list(value: object) -> Sequence[object]:
    if isinstance(value, _LISTS):
        return value
    if isinstance(value, np.ndarray) and value.ndim:
        return list(value)
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return value
    raise _expected("a list", value)


def _expected(kind: str, value: object) -> ArgumentTypeError:
    return ArgumentTypeError(f"expected {kind}, got {reprlib.repr(value)}")


def encode_string(value: object) -> bytes:
    return wire.nested(AttrValue.s, to_bytes(value))


def _encode_int(value: object) -> bytes:
    if type(value) is not int:
        if not isinstance(value, int | np.integer) or isinstance(value, bool):
            raise _expected("an int", value)
        value = operator.index(value)
    if not -(2**63) <= value < 2**63:
        raise InvalidArgumentError(f"{value} does not fit in int64")
    return wire.integer(AttrValue.i, value)


def _encode_float(value: object) -> bytes:
    if not isinstance(value, Real) or isinstance(value, bool):
        raise _expected("a float", value)
    try:
        return wire.real(AttrValue.f, float(value))
    except OverflowError:
        raise InvalidArgumentError(f"{value} does not fit in float32") from None


def _encode_bool(value: object) -> bytes:
    if not isinstance(value, bool | np.bool_):
        raise _expected("a bool", value)
    return wire.integer(AttrValue.b, int(value))


def encode_type(value: object) -> bytes:
    return wire.integer(AttrValue.type, checked_dtype(value).code)


def _encode_shape(value: object) -> bytes:
    return wire.nested(AttrValue.shape, encode_dims(to_dims(value)))


def _encode_tensor(value: object) -> bytes:
    if isinstance(value, TypedValue):
        dtype, value = value.dtype, value.value
    else:
        dtype = infer_dtype([value])
    return wire.nested(AttrValue.tensor, encode_tensor(to_array(value, dtype), dtype))


def _encode_function(value: object, field: int = AttrValue.func) -> bytes:
    if not isinstance(value, Function):
        raise _expected("a function made by rt.function", value)
    return wire.nested(field, wire.nested(NameAttrList.name, value.name.encode()))


def _encode_func_item(value: object) -> bytes:
    return _encode_function(value, field=ListValue.func)


_ENCODERS: dict[str, Callable[[object], bytes]] = {
    "string": encode_string,
    "int": _encode_int,
    "float": _encode_float,
    "bool": _encode_bool,
    "type": encode_type,
    "shape": _encode_shape,
    "tensor": _encode_tensor,
    "func": _encode_function,
}

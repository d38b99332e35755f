"""Checking attr values and serializing them, in one way for both kinds of scope."""

import operator
import reprlib
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, Final, TypeAlias, get_args

import numpy as np

from . import _wire, dtypes
from ._buffers import encode_tensor
from ._functions import Function
from ._host import infer_dtype, to_array, to_bytes
from ._shapes import encode_dims, to_dims
from .dtypes import DType, checked_dtype
from .errors import ArgumentTypeError, InvalidArgumentError

Setting: TypeAlias = tuple[bytes, bytes]
"""An attr's name and its serialized value."""

REQUIRED: Final = object()
_REMEMBERED = ("string", "int", "bool", "type")  # Equal values serialize alike.
_MAX_REMEMBERED = 64
_MAX_REMEMBERED_BYTES = 256


class Attr:
    """An attr of an op, as a generated module declares it.

    Args:
        kind: The OpDef's spelling, such as "int" or "list(type)".
        default: What the library uses when the attr is not sent.
        allowed: A union of dtype classes, or a tuple of strings.
        minimum: The least value of an int, or the least length of a list.
        parameter: The Python parameter's name, where it is not `name`.
    """

    def __init__(
        self,
        name: str,
        kind: str,
        *,
        default: Any = REQUIRED,
        allowed: Any = None,
        minimum: int | None = None,
        parameter: str | None = None,
    ) -> None:
        self.name = name
        self.default = default
        self.minimum = minimum
        self.parameter = parameter or name
        self.is_list = kind.startswith("list(")
        self.element = kind[5:-1] if self.is_list else kind
        self._allowed = allowed
        self._encode_element = _ENCODERS[self.element]
        self._encoded_default: bytes | None = None
        self._settings: dict[tuple[Any, ...], Setting | None] = {}

    def setting(self, value: Any) -> Setting | None:
        """What to send for `value`: nothing at the default, to suit older libraries."""
        if self.element not in _REMEMBERED:
            return self._setting(value)
        items = value if type(value) in (list, tuple) else (value,)
        key = (type(value), *items, *map(type, items))  # 1, 1.0 and True are equal.
        try:
            return self._settings[key]
        except TypeError:
            return self._setting(value)
        except KeyError:
            if len(self._settings) >= _MAX_REMEMBERED:
                self._settings.clear()
        setting = self._setting(value)
        if not setting or len(setting[1]) < _MAX_REMEMBERED_BYTES:
            self._settings[key] = setting
        return setting

    def _setting(self, value: Any) -> Setting | None:
        encoded = self.encode(value)
        return None if self.is_default(encoded) else (self.name.encode(), encoded)

    def encode(self, value: Any) -> bytes:
        """Check `value` and serialize it as an AttrValue."""
        if not self.is_list:
            encoded = self._encode_element(value)
            self.check(value)
            return encoded
        items = as_list(value)
        encode = _listed_function if self.element == "func" else self._encode_element
        encoded = _wire.nested(1, b"".join(map(encode, items)))
        self.check(items)
        return encoded

    def is_default(self, encoded: bytes) -> bool:
        if self._encoded_default is None:
            try:
                self._encoded_default = self.encode(self.default)
            except InvalidArgumentError:  # No default, or one that no caller may pass.
                self._encoded_default = b""
        return encoded == self._encoded_default

    def check(self, value: Any) -> None:
        """Hold a value of the right kind against the minimum and the allowed set."""
        if self.minimum is not None:
            if self.is_list and len(value) < self.minimum:
                raise InvalidArgumentError(
                    f"expected at least {self.minimum} items, got {len(value)}"
                )
            if not self.is_list and value < self.minimum:
                raise InvalidArgumentError(
                    f"expected at least {self.minimum}, got {value}"
                )
        if self._allowed is not None:
            for item in value if self.is_list else (value,):
                self._check_allowed(item)

    def _check_allowed(self, item: Any) -> None:
        if self.element == "type":
            if not isinstance(item, self._allowed):
                classes = get_args(self._allowed) or (self._allowed,)
                allowed = (d for d in dtypes.BY_NAME.values() if type(d) in classes)
                raise ArgumentTypeError(
                    f"{item} is not allowed; use one of {dtypes.listing(allowed)}"
                )
        elif item not in self._allowed:
            if to_bytes(item) not in map(to_bytes, self._allowed):
                choices = ", ".join(map(repr, self._allowed))
                raise InvalidArgumentError(
                    f"{item!r} is not allowed; use one of {choices}"
                )


class TypedValue:
    """A tensor attr's value, with the dtype that the op needs it in."""

    def __init__(self, value: Any, dtype: DType) -> None:
        self.value = value
        self.dtype = dtype


def as_list(value: Any) -> Sequence[Any]:
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, np.ndarray) and value.ndim:
        return list(value)
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return value
    raise _expected("a list", value)


def _expected(kind: str, value: object) -> ArgumentTypeError:
    return ArgumentTypeError(f"expected {kind}, got {reprlib.repr(value)}")


# AttrValue and its ListValue number their fields alike, but for functions.


def encode_string(value: Any) -> bytes:
    return _wire.nested(2, to_bytes(value))


def encode_int(value: Any) -> bytes:
    if type(value) is not int:
        if not isinstance(value, int | np.integer) or isinstance(value, bool):
            raise _expected("an int", value)
        value = operator.index(value)
    if not -(2**63) <= value < 2**63:
        raise InvalidArgumentError(f"{value} does not fit in int64")
    return _wire.integer(3, value)


def _encode_float(value: Any) -> bytes:
    if not isinstance(value, Real) or isinstance(value, bool):
        raise _expected("a float", value)
    try:
        return _wire.real(4, float(value))
    except OverflowError:
        raise InvalidArgumentError(f"{value} does not fit in float32") from None


def encode_bool(value: Any) -> bytes:
    if not isinstance(value, bool | np.bool_):
        raise _expected("a bool", value)
    return _wire.integer(5, int(value))


def encode_type(value: Any) -> bytes:
    return _wire.integer(6, checked_dtype(value).code)


def _encode_shape(value: Any) -> bytes:
    return _wire.nested(7, encode_dims(to_dims(value)))


def _encode_tensor(value: Any) -> bytes:
    if isinstance(value, TypedValue):
        value, dtype = value.value, value.dtype
    else:
        dtype = infer_dtype([value])
    return _wire.nested(8, encode_tensor(to_array(value, dtype), dtype))


def _encode_function(value: Any, field: int = 10) -> bytes:
    if not isinstance(value, Function):
        raise _expected("a function made by rt.function", value)
    return _wire.nested(field, _wire.nested(1, value.name.encode()))


def _listed_function(value: Any) -> bytes:
    return _encode_function(value, field=9)


_ENCODERS: dict[str, Callable[[Any], bytes]] = {
    "string": encode_string,
    "int": encode_int,
    "float": _encode_float,
    "bool": encode_bool,
    "type": encode_type,
    "shape": _encode_shape,
    "tensor": _encode_tensor,
    "func": _encode_function,
}

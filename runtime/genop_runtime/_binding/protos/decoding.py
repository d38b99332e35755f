"""Reading Python values out of AttrValue, TensorProto and TensorShapeProto."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from .. import protos
from ..base import dtypes
from ..base.dtype import from_code
from ..base.errors import InvalidArgumentError
from ..values.host import Array, Value
from ..values.shapes import Shape, from_dims

# TensorProto's field for each dtype's elements; the other dtypes use int_val.
_ELEMENT_FIELDS = {
    "float16": "half_val",
    "bfloat16": "half_val",
    "float32": "float_val",
    "float64": "double_val",
    "complex64": "scomplex_val",
    "complex128": "dcomplex_val",
    "int64": "int64_val",
    "uint32": "uint32_val",
    "uint64": "uint64_val",
    "bool": "bool_val",
    "string": "string_val",
}


def attr_value(
    value: protos.AttrValue, function: Callable[[str], object] = str
) -> Value:
    """Decode an AttrValue. Strings are `str` if they are UTF-8, else `bytes`.

    Args:
        function: Maps the name in a function attr to the value to return.
    """

    def read(field: str, item: Value) -> object:
        return function(item.name) if field == "func" else element(field, item)

    if (field := value.WhichOneof("value")) != "list":
        return field and read(field, getattr(value, field))
    lists = value.list.ListFields()
    return [read(field.name, item) for field, items in lists for item in items]


def element(field: str, item: Value) -> Value:
    """Decode one of AttrValue's fields, or one item of its list form."""
    return _READERS[field](item) if field in _READERS else item


def shape(proto: protos.TensorShapeProto) -> Shape | None:
    return None if proto.unknown_rank else from_dims(dim.size for dim in proto.dim)


def tensor(proto: protos.TensorProto) -> Array:
    dtype = from_code(proto.dtype)
    dims = [dim.size for dim in proto.tensor_shape.dim]
    count = math.prod(dims)
    try:
        items = _elements(proto, dtype, count)
        if len(items) < count:  # The last element repeats; none at all means zeros.
            filled = np.zeros(count, dtype.numpy)
            if len(items) or dtype is dtypes.string:
                filled[:] = items[-1] if len(items) else b""
            filled[: len(items)] = items
            items = filled
        return items.reshape(dims)
    except (ValueError, OverflowError, IndexError):
        raise InvalidArgumentError(
            f"a tensor's content does not match {dtype} and shape {dims}"
        ) from None


def _elements(proto: protos.TensorProto, dtype: dtypes.DType, count: int) -> Array:
    content = proto.tensor_content or proto.float8_val
    if content and dtype is dtypes.string:
        return np.array(_split_strings(content, count), dtype=object)
    if content:
        return np.frombuffer(content, dtype.numpy).copy()
    field = _ELEMENT_FIELDS.get(dtype.name, "int_val")
    items = list(getattr(proto, field))
    if field == "half_val":
        return np.array(items, np.uint16).view(dtype.numpy)
    if dtype.numpy.kind == "c":
        return np.array(items, np.finfo(dtype.numpy).dtype).view(dtype.numpy)
    return np.array(items, dtype.numpy)


def _split_strings(content: bytes, count: int) -> list[bytes]:
    """Decode strings in `tensor_content`: all sizes as varints, then all bytes."""
    sizes: list[int] = []
    position = size = shift = 0
    while len(sizes) < count:
        size |= (content[position] & 0x7F) << shift
        shift += 7
        if content[position] < 0x80:
            sizes.append(size)
            size = shift = 0
        position += 1
    return [content[position : (position := position + size)] for size in sizes]


def _string(data: bytes) -> str | bytes:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data


_READERS: dict[str, Callable[[Value], object]] = {
    "s": _string,
    "type": from_code,
    "shape": shape,
    "tensor": tensor,
    "func": lambda function: function.name,
}

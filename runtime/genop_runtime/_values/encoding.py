"""Shapes and arrays as serialized protos."""

from collections.abc import Iterable
from functools import lru_cache

from .. import dtypes
from ..dtypes import DType
from .fields import Dim, TensorProto, TensorShapeProto
from .host import Array
from .wire import check_size, integer, nested, varint


def encode_dims(dims: Iterable[int] | None) -> bytes:
    """A serialized TensorShapeProto."""
    if dims is None:
        return integer(TensorShapeProto.unknown_rank, True)
    return b"".join([nested(TensorShapeProto.dim, integer(Dim.size, n)) for n in dims])


def encode_tensor(array: Array, dtype: DType) -> bytes:
    """A serialized TensorProto."""
    if dtype is dtypes.string:
        content = _pack_strings(array.ravel().tolist())
    else:
        check_size(array.nbytes)
        content = array.tobytes()
    return _header(dtype, array.shape) + nested(TensorProto.tensor_content, content)


@lru_cache(maxsize=256)
def _header(dtype: DType, shape: tuple[int, ...]) -> bytes:
    dims = nested(TensorProto.tensor_shape, encode_dims(shape))
    return integer(TensorProto.dtype, dtype.code) + dims


def _pack_strings(items: list[bytes]) -> bytes:
    """All the sizes as varints, then all the bytes."""
    try:
        if (sizes := bytearray(map(len, items))).isascii():  # Each is its own varint.
            return bytes(sizes) + b"".join(items)
    except ValueError:
        pass
    return b"".join([*map(varint, map(len, items)), *items])

"""Shapes and arrays as serialized protos."""

from collections.abc import Iterable
from functools import cache, lru_cache

from .. import dtypes
from ..dtypes import DType
from .fields import Dim, TensorProto, TensorShapeProto
from .host import Array
from .wire import check_size, integer, nested, varint

_BATCH = 1024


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
    return b"".join([_pack_sizes(items), *_joined(items)])


def _pack_sizes(items: list[bytes]) -> bytes | bytearray:
    try:
        if (sizes := bytearray(map(len, items))).isascii():  # Each is its own varint.
            return sizes
    except ValueError:
        pass
    return b"".join(_joined(list(map(cache(varint), map(len, items)))))


def _joined(items: list[bytes]) -> list[bytes]:
    """The same bytes in fewer pieces: `join` needs 80 bytes of scratch for each."""
    return [b"".join(items[i : i + _BATCH]) for i in range(0, len(items), _BATCH)]

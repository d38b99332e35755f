"""Serializing shapes and arrays as protos, without protobuf."""

from collections.abc import Iterable
from functools import cache, lru_cache

from ..base import dtypes
from ..base.dtypes import DType
from .fields import Dim, TensorProto, TensorShapeProto
from .host import Array
from .wire import check_size, integer, nested, varint

_BATCH = 1024


def encode_dims(dims: Iterable[int] | None) -> bytes:
    """Return a serialized TensorShapeProto."""
    if dims is None:
        return integer(TensorShapeProto.unknown_rank, True)
    return b"".join([nested(TensorShapeProto.dim, integer(Dim.size, n)) for n in dims])


def encode_tensor(array: Array, dtype: DType) -> bytes:
    """Return a serialized TensorProto."""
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
    """Encode strings for `tensor_content`: all sizes as varints, then all bytes."""
    return b"".join([_pack_sizes(items), *_join_in_batches(items)])


def _pack_sizes(items: list[bytes]) -> bytes | bytearray:
    try:
        if (sizes := bytearray(map(len, items))).isascii():  # One-byte varints.
            return sizes
    except ValueError:
        pass
    return b"".join(_join_in_batches(list(map(cache(varint), map(len, items)))))


def _join_in_batches(items: list[bytes]) -> list[bytes]:
    """Merge items into fewer pieces, since `join` needs 80 bytes for each."""
    return [b"".join(items[i : i + _BATCH]) for i in range(0, len(items), _BATCH)]

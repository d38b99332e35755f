"""Moving arrays into and out of TensorFlow's memory."""

import math
from typing import Any

import numpy as np

from . import _wire, dtypes
from ._capi import NULL, CData, checked, ffi, lib, new_buffer, owned
from ._host import Array
from ._shapes import encode_dims
from .dtypes import DType
from .errors import InternalError, ResourceExhaustedError

# Below this size, copying a result is cheaper than taking its buffer over.
_COPY_BELOW = 1 << 16
_STRING_CELL = 24


def encode_tensor(array: Array, dtype: DType) -> bytes:
    """A serialized TensorProto."""
    if dtype is dtypes.string:
        items = array.ravel().tolist()
        sizes = list(map(len, items))
        short = max(sizes, default=0) < 0x80
        header = bytes(sizes) if short else b"".join(map(_wire.varint, sizes))
        content = header + b"".join(items)
    else:
        _wire.check_size(array.nbytes)
        content = array.tobytes()
    return (
        _wire.integer(1, dtype.code)
        + _wire.nested(2, encode_dims(array.shape))
        + _wire.nested(4, content)
    )


def new_tensor(array: Array, dtype: DType) -> CData:
    """A TF_Tensor, which the caller must delete, holding a copy of `array`.

    Sharing the array's memory would let a later write to it change a variable.
    """
    if dtype is dtypes.string:
        return _new_string_tensor(array)
    size = array.nbytes
    tensor = lib.TF_AllocateTensor(dtype.code, array.shape, array.ndim, size)
    if size:
        data = tensor and lib.TF_TensorData(tensor)
        if not data:
            lib.TF_DeleteTensor(tensor)
            raise ResourceExhaustedError(f"cannot allocate a tensor of {size:,} bytes")
        if size < _COPY_BELOW:
            ffi.memmove(data, array.tobytes(), size)
        else:
            np.ndarray(array.shape, array.dtype, ffi.buffer(data, size))[...] = array
    return tensor


def _new_string_tensor(array: Array) -> CData:
    # Parsed from a proto, a tensor owns its strings however long TensorFlow keeps it.
    proto = new_buffer(encode_tensor(array, dtypes.string))
    tensor = lib.TF_AllocateTensor(dtypes.uint8.code, NULL, 0, 1)
    try:
        checked(lib.TF_TensorFromProto, proto, tensor)
    except BaseException:
        lib.TF_DeleteTensor(tensor)
        raise
    return tensor


def take_value(tensor: CData, dtype: DType) -> Any:
    """Consume a TF_Tensor: an array, or for rank 0 a NumPy scalar or bytes."""
    try:
        if lib.TF_TensorType(tensor) != dtype.code:
            # Reading it as the declared dtype could run past its buffer.
            raise InternalError(f"an op declared a {dtype} result but made another")
        rank = lib.TF_NumDims(tensor)
        shape = [lib.TF_Dim(tensor, axis) for axis in range(rank)]
        count = math.prod(shape)
        element = dtype.numpy
        size = count * element.itemsize
        if not count:
            return np.empty(shape, element)
        data = lib.TF_TensorData(tensor)
        if dtype is dtypes.string:
            array = _read_strings(data, count).reshape(shape)
        elif size >= _COPY_BELOW and lib.TF_TensorMaybeMove(tensor):
            # Nothing else refers to this buffer, so the array can own it.
            moved, tensor = tensor, NULL
            data = owned(data, lambda _: lib.TF_DeleteTensor(moved))
            array = np.ndarray(shape, element, ffi.buffer(data, size))
        else:
            array = np.ndarray(shape, element, ffi.buffer(data, size)).copy()
        return array if rank else array[()]
    finally:
        lib.TF_DeleteTensor(tensor)


def _read_strings(data: CData, count: int) -> Array:
    """Decode TF_TString cells all at once, to spare two C calls for each.

    A cell starts with `size << 2 | kind`. The bytes of the four kinds are inline, on
    the heap, at an offset from the cell, and borrowed.
    """
    words = np.frombuffer(ffi.buffer(data, count * _STRING_CELL), "<i8").reshape(-1, 3)
    head = words[:, 0]
    kind = head & 3
    cell = int(ffi.cast("intptr_t", data)) + _STRING_CELL * np.arange(count)
    sizes = np.choose(kind, [head & 0xFF, head, head & 0xFFFFFFFF, head]) >> 2
    starts = np.choose(kind, [cell + 1, words[:, 2], cell + (head >> 32), words[:, 1]])
    starts = np.where(sizes, starts, cell)  # An empty view may point nowhere.
    strings = map(ffi.unpack, ffi.from_buffer("char*[]", starts), sizes.tolist())
    return np.fromiter(strings, dtype=object, count=count)

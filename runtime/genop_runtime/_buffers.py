"""Moving arrays into and out of TensorFlow's memory."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from . import _wire, dtypes
from ._capi import NULL, CData, checked, ffi, lib, new_buffer, owned
from ._host import Array
from ._shapes import encode_dims
from .dtypes import DType
from .errors import ResourceExhaustedError

SMALL_BYTES = 1 << 16
"""Below this size, a copy costs less than the calls that would avoid it."""
_STRING_CELL = 24


def encode_tensor(array: Array, dtype: DType) -> bytes:
    """A serialized TensorProto."""
    if dtype is dtypes.string:
        content = _pack_strings(array.ravel().tolist())
    else:
        _wire.check_size(array.nbytes)
        content = array.tobytes()
    return _encode_header(dtype, array.shape) + _wire.nested(4, content)


@lru_cache(maxsize=256)
def _encode_header(dtype: DType, shape: tuple[int, ...]) -> bytes:
    return _wire.integer(1, dtype.code) + _wire.nested(2, encode_dims(shape))


def _pack_strings(items: list[bytes]) -> bytes:
    """All the sizes as varints, then all the bytes."""
    with suppress(ValueError):
        if (sizes := bytes(map(len, items))).isascii():  # Each is its own varint.
            return sizes + b"".join(items)
    return b"".join([*map(_wire.varint, map(len, items)), *items])


def view_of(tensor: CData, like: Array) -> Array:
    """A tensor's own memory as an array, valid until the tensor is deleted."""
    memory = ffi.buffer(lib.TF_TensorData(tensor), like.nbytes)
    return np.ndarray(like.shape, like.dtype, memory)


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
        if size < SMALL_BYTES:
            ffi.memmove(data, array.tobytes(), size)
        else:
            view_of(tensor, array)[...] = array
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
        shape: tuple[int, ...] = ()
        rank = lib.TF_NumDims(tensor)
        while len(shape) < rank:
            shape += (lib.TF_Dim(tensor, len(shape)),)
        array = np.empty(shape, dtype.numpy)  # Untouched pages cost nothing.
        if not (size := array.nbytes):
            return array
        data = lib.TF_TensorData(tensor)
        if dtype is dtypes.string:
            _read_strings(data, array.reshape(-1))
        elif size >= SMALL_BYTES and lib.TF_TensorMaybeMove(tensor):
            # Nothing else refers to this buffer, so the array can own it.
            memory = ffi.buffer(_owning(data, tensor), size)
            array, tensor = np.ndarray(shape, dtype.numpy, memory), NULL
        elif dtype.numpy.isbuiltin == 1:
            ffi.memmove(array, data, size)
        else:  # ml_dtypes' arrays have no buffer interface.
            array[...] = view_of(tensor, array)
        return array if shape else array[()]
    finally:
        lib.TF_DeleteTensor(tensor)


def _owning(data: CData, tensor: CData) -> CData:
    return owned(data, lambda _: lib.TF_DeleteTensor(tensor))


def _read_strings(data: CData, strings: Array) -> None:
    """Fill `strings` from TF_TString cells, with no Python step for each string.

    A cell starts with `size << 2 | kind`. The bytes of the four kinds are inline, on
    the heap, at an offset from the cell, and borrowed.
    """
    cells = ffi.buffer(data, len(strings) * _STRING_CELL)
    head, second, third = np.frombuffer(cells, "<i8").reshape(-1, 3).T
    kind = head & 3
    cell = int(ffi.cast("intptr_t", data)) + _STRING_CELL * np.arange(len(strings))
    sizes = np.where(kind & 1, head, head & np.where(kind, 0xFFFFFFFF, 0xFF)) >> 2
    nearby = cell + np.where(kind, head >> 32, 1)
    starts = np.where(kind & 1, np.where(kind & 2, second, third), nearby)
    order = np.argsort(sizes.astype(np.min_scalar_type(sizes.max())), kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(sizes[order])) + 1):
        size = int(sizes[group[0]])
        strings[group] = _gather(starts[group], size) if size else b""


def _gather(addresses: Array, size: int) -> Array:
    """The `size` bytes at each address. Nothing else in the view is read."""
    first = int(addresses.min())
    span = int(addresses.max()) - first + 1
    memory = ffi.buffer(ffi.cast("char*", first), span + size)
    records: Array = np.ndarray(span, f"V{size}", memory, strides=(1,))
    chosen: Array = records[addresses - first]
    return chosen.astype(object)

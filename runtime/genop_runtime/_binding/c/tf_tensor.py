"""Moving arrays into and out of TensorFlow's memory."""

import numpy as np

from ..base import dtypes
from ..base.dtypes import DType
from ..base.errors import InvalidArgumentError, ResourceExhaustedError
from ..base.extension import export_to_c
from ..values.encoding import encode_tensor
from ..values.host import Array, Value
from .api import NULL, CData, ffi, lib
from .calls import checked, new_buffer
from .ownership import borrowed, deleter, own
from .strings import read_strings

SMALL_BYTES = 1 << 16
"""Below this size, a copy costs less than the calls that would avoid it."""
MAX_ARRAY_RANK = 32 if np.__version__.startswith("1.") else 64


def view_of(tensor: CData, like: Array) -> Array:
    """Return an array on a tensor's memory, valid until the tensor is deleted."""
    memory = ffi.buffer(lib.TF_TensorData(tensor), like.nbytes)
    return np.ndarray(like.shape, like.dtype, memory)


def new_tensor(array: Array, dtype: DType) -> CData:
    """Return a TF_Tensor holding a copy of `array`.

    Sharing the array's memory would let a later write to it change a variable.
    """
    free = deleter(lib.TF_DeleteTensor)
    if dtype is dtypes.string:
        # Parsed from a proto, a tensor owns its strings however long it is kept.
        tensor = own(lib.TF_AllocateTensor, free, dtypes.uint8.code, NULL, 0, 1)
        checked(lib.TF_TensorFromProto, new_buffer(encode_tensor(array, dtype)), tensor)
        return tensor
    size = array.nbytes
    tensor = own(lib.TF_AllocateTensor, free, dtype.code, array.shape, array.ndim, size)
    if size:
        if not (data := tensor and lib.TF_TensorData(tensor)):
            raise ResourceExhaustedError(f"cannot allocate a tensor of {size:,} bytes")
        if size < SMALL_BYTES:
            ffi.memmove(data, array.tobytes(), size)
        else:
            view_of(tensor, array)[...] = array
    return tensor


def try_move(tensor: CData) -> CData:
    """Return the tensor if nothing else refers to its buffer, and otherwise NULL."""
    successor = lib.TF_TensorMaybeMove(tensor)
    if successor == tensor:
        return tensor
    # The C API may delete the tensor and return a new one, though no release does.
    return successor and (
        ffi.gc(tensor, None) or ffi.gc(successor, deleter(lib.TF_DeleteTensor))
    )


def take_value(tensor: CData, dtype: DType) -> Value:
    """Consume a TF_Tensor. Return an array, or for rank 0 a NumPy scalar or bytes."""
    shape: tuple[int, ...] = ()
    rank = lib.TF_NumDims(tensor)
    while len(shape) < rank:
        shape += (lib.TF_Dim(tensor, len(shape)),)
    try:
        array = np.empty(shape, dtype.numpy)  # Untouched pages cost nothing.
    except ValueError:
        raise _shape_error(shape) from None
    if not (size := array.nbytes):
        return array
    if dtype is dtypes.string:
        read_strings(lib.TF_TensorData(tensor), array.reshape(-1))
    elif size >= SMALL_BYTES and (unshared := try_move(tensor)):
        memory = ffi.buffer(borrowed(lib.TF_TensorData(unshared), unshared), size)
        array = np.ndarray(shape, dtype.numpy, memory)
    elif dtype.numpy.isbuiltin == 1:
        ffi.memmove(array, lib.TF_TensorData(tensor), size)
    else:  # ml_dtypes' arrays have no buffer interface.
        array[...] = view_of(tensor, array)
    return array if shape else array[()]


def _shape_error(shape: tuple[int, ...]) -> InvalidArgumentError:
    if (rank := len(shape)) <= MAX_ARRAY_RANK:
        return InvalidArgumentError(f"shape {shape} is too large for an array")
    return InvalidArgumentError(
        f"rank {rank} is above the limit of {MAX_ARRAY_RANK} for an array"
    )


export_to_c(new_tensor=new_tensor, take_value=take_value, SMALL_BYTES=SMALL_BYTES)
export_to_c(ndarray=np.ndarray, empty=np.empty)

"""A TF_CheckpointReader. Passing it an unknown name aborts the process."""

import threading

from ..._binding.base.dtypes import DType
from ..._binding.c.api import ffi, lib
from ..._binding.c.calls import checked
from ..._binding.c.ownership import CWrapper, deleter, own
from ..._binding.c.tf_tensor import take_value
from ..._binding.values.host import Value


class CheckpointReader(CWrapper):
    def __init__(self, prefix: bytes) -> None:
        free = deleter(lib.TF_DeleteCheckpointReader)
        self._pointer = checked(own, lib.TF_NewCheckpointReader, free, prefix)
        self._reading = threading.Lock()

    def names(self) -> list[bytes]:
        count = lib.TF_CheckpointReaderSize(self._pointer)
        name_at = lib.TF_CheckpointReaderGetVariable
        return [ffi.string(name_at(self._pointer, index)) for index in range(count)]

    def dtype_code(self, name: bytes) -> int:
        return int(lib.TF_CheckpointReaderGetVariableDataType(self._pointer, name))

    def dims(self, name: bytes) -> list[int]:
        rank = lib.TF_CheckpointReaderGetVariableNumDims(self._pointer, name)
        dims = ffi.new("int64_t[]", rank)
        fill = lib.TF_CheckpointReaderGetVariableShape
        checked(fill, self._pointer, name, dims, rank)
        return list(dims)

    def value(self, name: bytes, dtype: DType) -> Value:
        read, free = lib.TF_CheckpointReaderGetTensor, deleter(lib.TF_DeleteTensor)
        with self._reading:
            tensor = checked(own, read, free, self._pointer, name)
        return take_value(tensor, dtype)

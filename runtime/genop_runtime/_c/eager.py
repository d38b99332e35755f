"""A TFE_Context, and the handles of its tensors."""

from collections.abc import Iterable
from itertools import repeat, starmap
from operator import getitem
from typing import NewType

from .._values.host import Array, Value
from ..dtypes import DType
from ..errors import Error, InvalidArgumentError
from .api import NULL, CData, ffi, lib, process, text
from .calls import checked, new_status, status_error
from .devices import Device, list_devices
from .graphs import Setting
from .ownership import Deleter, Handle, child_deleter, deleter, own, own_all
from .tensors import new_tensor, take_value

TensorHandle = NewType("TensorHandle", object)
"""A TFE_TensorHandle, which keeps its context alive."""

_IDLE_OP = b"NoOp"


class _Executor:
    """The C objects that one call needs, reused from call to call."""

    __slots__ = ("count", "op", "single_results", "slot", "status")

    def __init__(self, context: CData, free_handle: Deleter) -> None:
        free = child_deleter(lib.TFE_DeleteOp, context)
        self.op = checked(own, lib.TFE_NewOp, free, context, _IDLE_OP)
        self.status = new_status()
        self.count = ffi.new("int*")
        self.slot = ffi.new("TFE_TensorHandle*[1]")
        # `own_all`, set up once: each step executes the op and owns its one output.
        arguments = self.op, self.slot, self.count, self.status
        outputs = starmap(getitem, repeat((self.slot, 0)))
        self.single_results = zip(
            starmap(lib.TFE_Execute, repeat(arguments)),
            map(ffi.gc, outputs, repeat(free_handle)),
        )


class Context(Handle):
    """Devices, resources and functions."""

    def __init__(self, config: bytes) -> None:
        options = own(lib.TFE_NewContextOptions, deleter(lib.TFE_DeleteContextOptions))
        checked(lib.TFE_ContextOptionsSetConfig, options, config, len(config))
        process.has_threads = True
        free = deleter(lib.TFE_DeleteContext)
        self._pointer = checked(own, lib.TFE_NewContext, free, options)
        self._free_handle = child_deleter(lib.TFE_DeleteTensorHandle, self._pointer)
        self._idle: list[_Executor] = []

    def devices(self) -> list[Device]:
        return list_devices(lib.TFE_ContextListDevices, self._pointer)

    def add_function(self, definition: bytes) -> None:
        checked(
            lib.TFE_ContextAddFunctionDef, self._pointer, definition, len(definition)
        )

    def constant(self, array: Array, dtype: DType) -> TensorHandle:
        tensor = new_tensor(array, dtype)
        return TensorHandle(
            checked(own, lib.TFE_NewTensorHandle, self._free_handle, tensor)
        )

    def execute(
        self,
        op_type: bytes,
        device: bytes,
        settings: Iterable[Setting],
        inputs: Iterable[TensorHandle],
        count: int,
    ) -> list[TensorHandle]:
        """Run an op with `count` outputs. Of two values for an attr, the first wins.

        TFE_OpAddInputList crashes on an empty list, so inputs go in one by one.
        """
        try:
            executor = self._idle.pop()
        except IndexError:
            executor = _Executor(self._pointer, self._free_handle)
        op, status = executor.op, executor.status
        lib.TFE_OpReset(op, op_type, device, status)
        if lib.TF_GetCode(status):
            raise self._take_error(executor)
        for attr, value in settings:
            lib.TFE_OpSetAttrValueProto(op, attr, value, len(value), status)
        for handle in inputs:
            lib.TFE_OpAddInput(op, handle, status)
        executor.count[0] = count
        if count == 1:
            executor.slot[0] = NULL
            outputs = [next(executor.single_results)[1]]
        else:
            slots = ffi.new("TFE_TensorHandle*[]", count)
            arguments = op, slots, executor.count, status
            outputs = own_all(lib.TFE_Execute, slots, self._free_handle, *arguments)
        if lib.TF_GetCode(status):
            raise self._take_error(executor)
        self._idle.append(executor)
        return outputs

    def _take_error(self, executor: _Executor) -> Error:
        """The executor's error. Resetting the op lets go of the call's inputs."""
        error = status_error(executor.status)
        lib.TFE_OpReset(executor.op, _IDLE_OP, b"", executor.status)
        self._idle.append(executor)
        return error


def device_of(handle: TensorHandle) -> str:
    return text(checked(lib.TFE_TensorHandleDeviceName, handle))


def dims_of(handle: TensorHandle) -> list[int]:
    rank = checked(lib.TFE_TensorHandleNumDims, handle)
    return [checked(lib.TFE_TensorHandleDim, handle, axis) for axis in range(rank)]


def value_of(handle: TensorHandle, dtype: DType) -> Value:
    dtype.numpy  # noqa: B018 - refuses an opaque dtype.
    if lib.TFE_TensorHandleDataType(handle) != dtype.code:
        raise InvalidArgumentError(
            f"the op's attrs promised {dtype}, but it gave another dtype"
        )
    free = deleter(lib.TF_DeleteTensor)
    return take_value(checked(own, lib.TFE_TensorHandleResolve, free, handle), dtype)

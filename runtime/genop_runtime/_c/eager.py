"""A TFE_Context, and the handles of its tensors."""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import repeat, starmap
from operator import getitem
from typing import NewType, Protocol

from .._twins import twinned
from .._values.host import Array, Value
from ..dtypes import DType, string
from ..errors import InvalidArgumentError
from .api import NULL, ffi, lib, process, text
from .calls import checked, new_status, status_error
from .devices import Device, list_devices
from .graphs import Setting
from .ownership import Handle, child_deleter, deleter, own, own_all
from .process import is_stateful
from .tensors import new_tensor, take_value

TensorHandle = NewType("TensorHandle", object)
"""A TFE_TensorHandle, which keeps its context alive."""

_pointer = partial(ffi.cast, ffi.typeof("TFE_TensorHandle*"))
"""A handle as cffi takes it, be it the extension's. It does not keep the handle."""


class Operand(Protocol):
    handle: TensorHandle


class Context(Handle):
    """Devices, resources and functions."""

    def __init__(self, config: bytes) -> None:
        options = own(lib.TFE_NewContextOptions, deleter(lib.TFE_DeleteContextOptions))
        checked(lib.TFE_ContextOptionsSetConfig, options, config, len(config))
        process.has_threads = True
        free = deleter(lib.TFE_DeleteContext)
        self.pointer = checked(own, lib.TFE_NewContext, free, options)
        self.free_handle = child_deleter(lib.TFE_DeleteTensorHandle, self.pointer)
        self._config = config

    def devices(self) -> list[Device]:
        return list_devices(lib.TFE_ContextListDevices, self.pointer)

    def add_function(self, definition: bytes) -> None:
        checked(
            lib.TFE_ContextAddFunctionDef, self.pointer, definition, len(definition)
        )

    @cached_property
    def rewriting(self) -> "Context":
        """A context for stateless ops, in which TensorFlow's graph passes see each one.

        That costs every op of a context microseconds, and cannot be switched safely
        while other threads run theirs. Contexts can share handles only on a lone CPU.
        """
        if len(self.devices()) > 1:
            return self
        other = Context(self._config)
        checked(lib.TFE_ContextSetRunEagerOpAsFunction, other.pointer, True)
        return other


class Executor:
    """An op with its device and attrs, ready for its inputs, time after time.

    It serves one thread at a time, for inputs of the same dtypes, and must be dropped
    if a call raises. Of two values for an attr, the first wins.
    """

    def __init__(
        self,
        context: Context,
        op_type: bytes,
        device: bytes,
        settings: tuple[Setting, ...],
    ) -> None:
        self.context = context.pointer
        self.call = op_type, device, settings
        free = child_deleter(lib.TFE_DeleteOp, self.context)
        self.op = checked(own, lib.TFE_NewOp, free, self.context, op_type)
        self.is_stateful = is_stateful(op_type.decode())
        self.status = new_status()
        self.free_handle = context.free_handle
        self.count = ffi.new("int*")
        self.slot = ffi.new("TFE_TensorHandle*[1]")
        # `own_all`, set up once: each step executes the op and owns its one output.
        arguments = self.op, self.slot, self.count, self.status
        outputs = starmap(getitem, repeat((self.slot, 0)))
        self.single_results = zip(
            starmap(lib.TFE_Execute, repeat(arguments)),
            map(ffi.gc, outputs, repeat(self.free_handle)),
        )
        self.arm()

    def arm(self) -> None:
        op, status, (op_type, device, settings) = self.op, self.status, self.call
        lib.TFE_OpReset(op, op_type, device, status)
        if device and lib.TF_GetCode(status):  # TFE_NewOp has accepted the type.
            raise status_error(status)
        for attr, value in settings:
            lib.TFE_OpSetAttrValueProto(op, attr, value, len(value), status)


@twinned
def execute(
    executor: Executor, operands: Sequence[Operand], count: int, /
) -> list[TensorHandle]:
    """Run an op that has `count` outputs."""
    op, status = executor.op, executor.status
    for operand in operands:  # One by one: TFE_OpAddInputList crashes on an empty list.
        lib.TFE_OpAddInput(op, operand.handle, status)
    executor.count[0] = count
    if count == 1:
        executor.slot[0] = NULL
        outputs = [next(executor.single_results)[1]]
    else:
        slots = ffi.new("TFE_TensorHandle*[]", count)
        arguments = op, slots, executor.count, status
        outputs = own_all(lib.TFE_Execute, slots, executor.free_handle, *arguments)
    if lib.TF_GetCode(status):
        raise status_error(status)
    # An op that has run keeps the device that it was given. A stateful one must follow
    # its next inputs, and find the same kernel. One that oneDNN ran keeps its inputs.
    if executor.is_stateful or lib.TFE_OpGetFlatInputCount(op, status):
        executor.arm()
    return outputs


@twinned
def new_handle(context: Context, array: Array, dtype: DType, /) -> TensorHandle:
    """A handle to a copy of `array`."""
    free = context.free_handle
    if array.ndim or dtype is string:
        return TensorHandle(
            checked(own, lib.TFE_NewTensorHandle, free, new_tensor(array, dtype))
        )
    data, new = array.tobytes(), lib.TFE_NewTensorHandleFromScalar
    return TensorHandle(checked(own, new, free, dtype.code, data, len(data)))


def size_of(handle: TensorHandle) -> int:
    return int(checked(lib.TFE_TensorHandleNumElements, _pointer(handle)))


def device_of(handle: TensorHandle) -> str:
    return text(checked(lib.TFE_TensorHandleDeviceName, _pointer(handle)))


def dims_of(handle: TensorHandle) -> list[int]:
    rank = checked(lib.TFE_TensorHandleNumDims, pointer := _pointer(handle))
    return [checked(lib.TFE_TensorHandleDim, pointer, axis) for axis in range(rank)]


@twinned
def value_of(handle: TensorHandle, dtype: DType, /) -> Value:
    dtype.numpy  # noqa: B018 - refuses an opaque dtype.
    if lib.TFE_TensorHandleDataType(pointer := _pointer(handle)) != dtype.code:
        raise InvalidArgumentError(
            f"the op's attrs promised {dtype}, but it gave another dtype"
        )
    free = deleter(lib.TF_DeleteTensor)
    return take_value(checked(own, lib.TFE_TensorHandleResolve, free, pointer), dtype)

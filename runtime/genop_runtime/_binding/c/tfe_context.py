"""A TFE_Context, the handles of its tensors, and executing ops.

Note [Other eager contexts]
Only a graph pass replaces ops such as Softmax with oneDNN's faster kernels, and an
eager op gets graph passes only if its context runs every op as a function. That costs
each op microseconds, and cannot be switched safely while other threads run ops. So the
few stateless ops that gain, on large inputs, run in a second context with that setting.

A context keeps a kernel for each distinct set of attrs. Dropping them all would restart
seeded random ops, so once there are many, new stateless ones go to a third context,
which drops its kernels from time to time.

Contexts can share handles only if the CPU is their one device; otherwise there is one.
"""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import repeat, starmap
from operator import getitem
from typing import NewType, Protocol

from ..base.dtypes import DType, string
from ..base.errors import InvalidArgumentError
from ..base.extension import with_c_implementation
from ..values.host import Array, Value
from .api import NULL, ffi, lib, process, text
from .calls import checked, new_status, status_error
from .devices import Device, list_devices
from .jobs import patiently
from .ownership import CWrapper, child_deleter, deleter, own, own_all
from .process import is_stateful
from .tf_graph import EncodedAttr
from .tf_tensor import new_tensor, take_value

TensorHandle = NewType("TensorHandle", object)
"""A TFE_TensorHandle, which keeps its context alive."""

_pointer = partial(ffi.cast, ffi.typeof("TFE_TensorHandle*"))
"""Casts a handle, cffi's or the extension's, to a pointer that does not own it."""


class Operand(Protocol):
    handle: TensorHandle


class Context(CWrapper):
    """A TFE_Context, which holds devices, resources and functions."""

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

    @cached_property
    def device_types(self) -> list[str]:
        return [device.type for device in self.devices()]

    def add_function(self, definition: bytes) -> None:
        checked(
            lib.TFE_ContextAddFunctionDef, self.pointer, definition, len(definition)
        )

    def clear_kernels(self) -> None:
        lib.TFE_ContextClearCaches(self.pointer)

    @cached_property
    def scratch_context(self) -> "Context | None":
        """A context whose kernels hold no state. See Note [Other eager contexts]."""
        return Context(self._config) if len(self.device_types) == 1 else None

    @cached_property
    def function_context(self) -> "Context":
        """A context that runs ops as functions. See Note [Other eager contexts]."""
        if len(self.device_types) > 1:
            return self
        other = Context(self._config)
        checked(lib.TFE_ContextSetRunEagerOpAsFunction, other.pointer, True)
        return other


class ReusableOp:
    """A TFE_Op with its device and attrs set, which can be executed repeatedly.

    Only one thread may use it at a time, with inputs of the same dtypes, and it must be
    discarded if a call raises. If an attr is given twice, the first value wins.
    """

    def __init__(
        self,
        context: Context,
        op_type: bytes,
        device: bytes,
        attrs: tuple[EncodedAttr, ...],
    ) -> None:
        self.context = context.pointer
        self.call = op_type, device, attrs
        free = child_deleter(lib.TFE_DeleteOp, self.context)
        self.op = checked(own, lib.TFE_NewOp, free, self.context, op_type)
        self.is_stateful = is_stateful(op_type.decode())
        self.status = new_status()
        self.free_handle = context.free_handle
        self.count = ffi.new("int*")
        self.slot = ffi.new("TFE_TensorHandle*[1]")
        # `own_all` for one output, set up once. See Note [Ownership under interrupts].
        arguments = self.op, self.slot, self.count, self.status
        outputs = starmap(getitem, repeat((self.slot, 0)))
        self.single_results = zip(
            starmap(lib.TFE_Execute, repeat(arguments)),
            map(ffi.gc, outputs, repeat(self.free_handle)),
        )
        self.reset()

    def reset(self) -> None:
        op, status, (op_type, device, attrs) = self.op, self.status, self.call
        lib.TFE_OpReset(op, op_type, device, status)
        if device and lib.TF_GetCode(status):  # The op type is known to be valid.
            raise status_error(status)
        for attr, value in attrs:
            lib.TFE_OpSetAttrValueProto(op, attr, value, len(value), status)


@with_c_implementation
def execute(
    reusable: ReusableOp, operands: Sequence[Operand], count: int, /
) -> list[TensorHandle]:
    """Run an op that has `count` outputs, and return their handles."""
    op, status = reusable.op, reusable.status
    for operand in operands:  # One by one: TFE_OpAddInputList crashes on an empty list.
        lib.TFE_OpAddInput(op, operand.handle, status)
    reusable.count[0] = count
    if count == 1:
        reusable.slot[0] = NULL
        outputs = [next(reusable.single_results)[1]]
    else:
        slots = ffi.new("TFE_TensorHandle*[]", count)
        arguments = op, slots, reusable.count, status
        outputs = own_all(lib.TFE_Execute, slots, reusable.free_handle, *arguments)
    if lib.TF_GetCode(status):
        raise status_error(status)
    # Executing fixes the op's device, but a stateful op must be placed by its next
    # inputs and find the same cached kernel. An op that oneDNN ran keeps its inputs.
    if reusable.is_stateful or lib.TFE_OpGetFlatInputCount(op, status):
        reusable.reset()
    return outputs


def execute_patiently(
    reusable: ReusableOp, operands: Sequence[Operand], count: int
) -> list[TensorHandle]:
    """Run an op that may never end, so that Ctrl-C cancels it."""
    free = deleter(lib.TFE_DeleteCancellationManager)
    manager = own(lib.TFE_NewCancellationManager, free)

    def call() -> list[TensorHandle]:
        checked(lib.TFE_OpSetCancellationManager, reusable.op, manager)
        return execute(reusable, operands, count)

    try:
        return patiently(call)
    finally:
        lib.TFE_CancellationManagerStartCancel(manager)


@with_c_implementation
def new_handle(context: Context, array: Array, dtype: DType, /) -> TensorHandle:
    """Return a handle to a copy of `array`."""
    free = context.free_handle
    if array.ndim or dtype is string:
        return TensorHandle(
            checked(own, lib.TFE_NewTensorHandle, free, new_tensor(array, dtype))
        )
    data, new = array.tobytes(), lib.TFE_NewTensorHandleFromScalar
    return TensorHandle(checked(own, new, free, dtype.code, data, len(data)))


def size_of(handle: TensorHandle) -> int:
    return int(checked(lib.TFE_TensorHandleNumElements, _pointer(handle)))


def dtype_code_of(handle: TensorHandle) -> int:
    return int(lib.TFE_TensorHandleDataType(_pointer(handle)))


def device_of(handle: TensorHandle) -> str:
    return text(checked(lib.TFE_TensorHandleDeviceName, _pointer(handle)))


def dims_of(handle: TensorHandle) -> list[int]:
    rank = checked(lib.TFE_TensorHandleNumDims, pointer := _pointer(handle))
    return [checked(lib.TFE_TensorHandleDim, pointer, axis) for axis in range(rank)]


@with_c_implementation
def value_of(handle: TensorHandle, dtype: DType, /) -> Value:
    dtype.numpy  # noqa: B018 - raises for an opaque dtype.
    if lib.TFE_TensorHandleDataType(pointer := _pointer(handle)) != dtype.code:
        raise InvalidArgumentError(
            f"the op's attrs declare {dtype}, but it returned another dtype"
        )
    free = deleter(lib.TF_DeleteTensor)
    return take_value(checked(own, lib.TFE_TensorHandleResolve, free, pointer), dtype)

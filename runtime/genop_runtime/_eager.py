"""Running ops at once."""

import itertools
import operator
from collections.abc import Sequence
from typing import Any, NoReturn, Self

import numpy as np

from ._attrs import Setting, encode_string
from ._binding import flatten
from ._buffers import new_tensor, take_value
from ._capi import (
    CData,
    Handle,
    checked,
    ffi,
    lib,
    new_status,
    owned,
    process,
    status_error,
    text,
)
from ._config import Config, encode_config
from ._devices import Device, take_devices
from ._functions import Function
from ._graph import Graph, Operation, T, Tensor
from ._host import Array, to_array
from ._names import node_name
from ._ops import Op, Plan
from ._scope import ANONYMOUS, Scope
from ._shapes import Shape, ShapeLike, admits, from_dims, to_dims
from .dtypes import DType
from .errors import (
    ArgumentTypeError,
    FailedPreconditionError,
    InvalidArgumentError,
    UnimplementedError,
)

_GRAPH_ONLY = frozenset(
    "ControlTrigger Enter Exit LoopCond Merge NextIteration Placeholder PlaceholderV2 "
    "Switch".split()
)
_resource_numbers = itertools.count()


class _Context(Handle):
    """A TFE_Context: devices, resources and functions."""

    def __init__(self, config: bytes) -> None:
        options = owned(lib.TFE_NewContextOptions(), lib.TFE_DeleteContextOptions)
        checked(lib.TFE_ContextOptionsSetConfig, options, config, len(config))
        process.has_threads = True
        pointer = checked(lib.TFE_NewContext, options)
        self.idle: list[_Executor] = []
        self.functions: set[str] = set()
        ops: list[CData] = []
        self._ops = ops

        def free(context: CData) -> None:
            for op in ops:
                lib.TFE_DeleteOp(op)
            lib.TFE_DeleteContext(context)

        self.c = owned(pointer, free)

    def new_executor(self) -> "_Executor":
        op = checked(lib.TFE_NewOp, self.c, b"NoOp")
        self._ops.append(op)
        return _Executor(op)

    def add_function(self, function: Function) -> None:
        for needed in (*function._callees, function):
            if needed.name not in self.functions:
                checked(lib.TFE_ContextAddFunction, self.c, needed._c)
                self.functions.add(needed.name)


class _Executor:
    """The C objects that one call needs, reused from call to call."""

    __slots__ = ("count", "op", "output", "status")

    def __init__(self, op: CData) -> None:
        self.op = op
        self.status = new_status()
        self.count = ffi.new("int*")
        self.output = ffi.new("TFE_TensorHandle*[1]")


# A handle must go before its context, but the cycle collector finalizes garbage in
# any order. Reachable from here, a context is not garbage while it has a tensor.
_pinned: dict[int, _Context] = {}


class EagerTensor(Tensor[T]):
    __slots__ = ()

    def __init__(self, owner: _Context, handle: CData, dtype: T) -> None:
        self._owner = _pinned[id(self)] = owner
        self._c = handle
        self.dtype = dtype

    def __del__(self, process: Any = process) -> None:
        if process.may_free:
            lib.TFE_DeleteTensorHandle(self._c)
            del _pinned[id(self)]

    @property
    def device(self) -> str:
        return text(checked(lib.TFE_TensorHandleDeviceName, self._c))

    @property
    def shape(self) -> Shape:
        rank = checked(lib.TFE_TensorHandleNumDims, self._c)
        return Shape(checked(lib.TFE_TensorHandleDim, self._c, i) for i in range(rank))

    def set_shape(self, shape: ShapeLike) -> None:
        dims = to_dims(shape)
        if dims is not None and not admits(self.shape, from_dims(dims)):
            raise InvalidArgumentError(
                f"the tensor has shape {self.shape}, not {shape}"
            )

    def numpy(self) -> Any:
        self.dtype.numpy  # noqa: B018 - refuses an opaque dtype.
        if lib.TFE_TensorHandleDataType(self._c) != self.dtype.code:
            raise InvalidArgumentError(
                f"the op's attrs promised {self.dtype}, but it gave another dtype"
            )
        return take_value(checked(lib.TFE_TensorHandleResolve, self._c), self.dtype)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise InvalidArgumentError("a tensor's value is always copied")
        return np.asarray(self.numpy(), dtype or self.dtype.numpy)

    def __index__(self) -> int:
        return operator.index(self._item())

    def _item(self) -> Any:
        if (array := self.__array__()).size != 1:
            raise InvalidArgumentError(f"a tensor of shape {array.shape} is no scalar")
        return array.item()

    def __eq__(self, other: object) -> bool:
        if other is not self and not isinstance(other, Tensor | str | None):
            raise ArgumentTypeError("to compare values, use .numpy() or the equal op")
        return other is self

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        value = "<opaque>" if self.dtype.is_opaque else self.numpy()
        return f"<Tensor shape={self.shape} dtype={self.dtype} value={value!s}>"


class _Finished(Operation):
    """What an op without outputs returns once it has run. Only its type remains."""

    def __init__(self, owner: _Context, op_type: str) -> None:
        self._owner = owner
        self._type = op_type

    @property
    def type(self) -> str:
        return self._type

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"{self._type} ran eagerly and left no node to inspect")

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return f"<Operation type={self._type}, finished>"


class EagerScope(Scope):
    """A scope that runs each op at once. Each one has variables of its own."""

    def __init__(self, *, config: Config | bytes | None = None) -> None:
        context = _Context(encode_config(config, place_pruned_graph=False))
        self._start(context, defer_errors=False)

    @property
    def graph(self) -> Graph:
        raise FailedPreconditionError("an EagerScope has no graph: use rt.Scope()")

    def devices(self) -> list[Device]:
        return take_devices(checked(lib.TFE_ContextListDevices, self._owner.c))

    def colocated_with(self, *ops: Operation | Tensor | list[Operation]) -> Self:
        tensors = [op for op in ops if isinstance(op, Tensor)]
        return self.with_device(self._adopt(tensors[0]).device) if tensors else self

    def _fresh_prefix(self, name: str, *, vacant: bool = False) -> str:
        return node_name(name)

    def _own(self, *ops: object) -> tuple[Operation, ...]:
        if any(isinstance(getattr(op, "_owner", None), Graph) for op in ops):
            raise InvalidArgumentError("an EagerScope cannot wait for a graph's op")
        return ()  # What ran eagerly has finished.

    def _adopt(self, tensor: Tensor) -> Tensor:
        if tensor._owner is self._owner:
            return tensor
        if isinstance(tensor._owner, Graph):
            raise InvalidArgumentError(
                f"{tensor.name!r} is a graph's symbolic tensor and cannot be used "
                "eagerly: run it in a Session first"
            )
        if tensor.dtype.is_opaque:
            raise InvalidArgumentError(f"this {tensor.dtype} is another EagerScope's")
        return self._constant(to_array(tensor.numpy(), tensor.dtype), tensor.dtype)

    def _constant(self, array: Array, dtype: DType, name: bytes = b"") -> Tensor:
        tensor = new_tensor(array, dtype)
        try:
            handle = checked(lib.TFE_NewTensorHandle, tensor)
        finally:
            lib.TF_DeleteTensor(tensor)
        return EagerTensor(self._owner, handle, dtype)

    def _execute(
        self, op: Op[Any], plan: Plan, name: bytes, operands: Sequence[Any]
    ) -> Any:
        context = self._owner
        if op.has_refs or op.type in _GRAPH_ONLY:
            raise UnimplementedError("this op works only in a graph, not eagerly")
        for function in plan.functions:
            context.add_function(function)
        settings: Sequence[Setting] = plan.settings
        if plan.unnamed_resource:  # Of two values for an attr, the first wins.
            settings = (b"shared_name", encode_string(_resource_name(op))), *settings
        if op.takes_lists:
            # TFE_OpAddInputList crashes on an empty list, so inputs go in one by one,
            # and TensorFlow can no longer infer attrs from them.
            settings = (*settings, *plan.inferred)
            operands = flatten(operands)
        try:
            executor = context.idle.pop()
        except IndexError:
            executor = context.new_executor()
        call, status, count = executor.op, executor.status, len(plan.dtypes)
        try:
            lib.TFE_OpReset(call, op.c_type, self._device, status)
            if lib.TF_GetCode(status):
                raise _take_error(executor)
            for attr, value in settings:
                lib.TFE_OpSetAttrValueProto(call, attr, value, len(value), status)
            for operand in operands:
                lib.TFE_OpAddInput(call, operand._c, status)
            outputs = (
                executor.output if count < 2 else ffi.new("TFE_TensorHandle*[]", count)
            )
            executor.count[0] = count
            lib.TFE_Execute(call, outputs, executor.count, status)
            if lib.TF_GetCode(status):
                raise _take_error(executor)
            if op.gives_tensor:
                return EagerTensor(context, outputs[0], plan.dtypes[0])
            tensors = [
                EagerTensor(context, outputs[i], d) for i, d in enumerate(plan.dtypes)
            ]
        finally:
            context.idle.append(executor)
        return (
            op.pack(tensors, plan.lengths)
            if op.outputs
            else _Finished(context, op.type)
        )


def _resource_name(op: Op[Any]) -> bytes:
    """A name that keeps a new table, queue or variable apart from the last one."""
    if op.type == "VarHandleOp":
        return ANONYMOUS
    return b"%b.%d" % (op.c_type, next(_resource_numbers))


def _take_error(executor: _Executor) -> Exception:
    """The executor's error. Resetting the op lets go of the failed call's inputs."""
    error = status_error(executor.status)
    lib.TFE_OpReset(executor.op, b"NoOp", b"", executor.status)
    return error

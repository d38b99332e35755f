"""Carrying out an op by running it."""

import itertools
from collections.abc import Sequence
from typing import Literal, cast

from .._c.devices import Device
from .._c.eager import Context, Executor, execute, new_handle, size_of
from .._core.attrs import encode_string
from .._core.backend import Backend, Placement
from .._core.binding import flatten_operands
from .._core.config import Config, encode_config
from .._core.deferred import Family
from .._core.function import Library
from .._core.op import AnyOp, Op, Plan, Result
from .._core.scope import Scope
from .._core.tensor import Tensor
from .._twins import twinned
from .._values.facts import ANONYMOUS
from .._values.host import Array, to_array
from ..dtypes import DType
from ..errors import InvalidArgumentError, UnimplementedError
from .tensor import EagerTensor, FinishedOperation

_REWRITTEN = frozenset({"MaxPool", "MaxPool3D", "Softmax", "Transpose"})
"""The ops that are quicker in oneDNN, and that only a graph pass gives to it."""
_LARGE = 1 << 16
"""From this many elements on, that repays the cost of starting oneDNN's kernel."""

_MAX_EXECUTORS = 1024

_new_tensor = twinned(EagerTensor)
_resource_numbers = itertools.count()


class EagerScope(Scope[Literal["eager"]]):
    """A scope that runs each op at once. Each one has variables of its own.

    Args:
        config: A `Config`, or a serialized ConfigProto.
    """

    def __init__(self, *, config: Config | bytes | None = None) -> None:
        self._context = Context(encode_config(config, place_pruned_graph=False))
        self.backend = EagerBackend(self._context)
        self.family = Family(defer_errors=False)

    def devices(self) -> list[Device]:
        """The devices that ops can be placed on."""
        return self._context.devices()


class EagerBackend(Backend[EagerTensor]):
    owner: Context
    is_eager = True

    def __init__(self, context: Context) -> None:
        self.owner = self.root = context
        self._functions = Library()
        self._idle: dict[object, Executor] = {}

    def execute(
        self,
        scope: Scope,
        op: Op[Result],
        plan: Plan,
        name: bytes,
        operands: Sequence[EagerTensor | list[EagerTensor]],
    ) -> Result:
        owner = context = self.owner
        device, dtypes = scope.placement.device, plan.dtypes
        inputs: Sequence[EagerTensor] = operands  # type: ignore[assignment]
        if op.takes_lists:
            inputs = flatten_operands(operands)
        elif op.type in _REWRITTEN and size_of(inputs[0].handle) >= _LARGE:
            context = owner.rewriting
        key = (plan, context, device) if device or context is not owner else plan
        if not (executor := self._idle.pop(key, None)):
            executor = self._executor(context, op, plan, device)
        outputs = execute(executor, inputs, len(dtypes))
        if plan.is_plain:
            self._idle[key] = executor
        if op.gives_tensor:
            return _new_tensor(scope, owner, outputs[0], dtypes[0])  # type: ignore[return-value]
        if not op.outputs:
            return cast(Result, FinishedOperation(owner, op.type))
        tensors = []
        for index, handle in enumerate(outputs):
            tensors.append(_new_tensor(scope, owner, handle, dtypes[index]))
        return op.pack(tensors, plan.lengths)

    def constant(
        self, scope: Scope, array: Array, dtype: DType, name: bytes
    ) -> EagerTensor:
        owner = self.owner
        return _new_tensor(scope, owner, new_handle(owner, array, dtype), dtype)

    def adopt(self, scope: Scope, tensor: Tensor) -> EagerTensor:
        if not isinstance(tensor, EagerTensor):
            raise InvalidArgumentError(
                f"{tensor.name!r} is a graph's symbolic tensor and cannot be used "
                "eagerly: run it in a Session first"
            )
        if tensor.owner is self.owner:
            return tensor
        if tensor.dtype.is_opaque:
            raise InvalidArgumentError(f"this {tensor.dtype} is another EagerScope's")
        return self.constant(scope, to_array(tensor, tensor.dtype), tensor.dtype, b"")

    def after(self, placement: Placement, ops: Sequence[object]) -> Placement:
        if any(hasattr(op, "graph") for op in ops):
            raise InvalidArgumentError("an EagerScope cannot wait for a graph's op")
        return placement  # What ran eagerly has finished.

    def beside(self, placement: Placement, ops: Sequence[object]) -> Placement:
        for op in ops:
            if isinstance(op, Tensor):
                if not isinstance(op, EagerTensor):
                    raise InvalidArgumentError(
                        f"{op.name!r} is a graph's symbolic tensor"
                    )
                return placement._replace(device=op.device.encode())
        return placement

    def _executor(
        self, context: Context, op: AnyOp, plan: Plan, device: bytes
    ) -> Executor:
        if op.has_refs or op.facts.graph_only:
            raise UnimplementedError("this op works only in a graph, not eagerly")
        for function in plan.functions:
            self._functions.add(function, context.add_function)
        settings = plan.settings
        if plan.unnamed_resource:
            settings = (b"shared_name", encode_string(_resource_name(op))), *settings
        if op.takes_lists:  # Spread out, they no longer tell TensorFlow their attrs.
            settings += plan.inferred
        if len(self._idle) >= _MAX_EXECUTORS:
            self._idle.clear()
        return Executor(context, op.c_type, device, settings)


def _resource_name(op: AnyOp) -> bytes:
    """A name that keeps a new table, queue or variable apart from the last one."""
    if op.facts.is_resource_variable:
        return ANONYMOUS
    return b"%b.%d" % (op.c_type, next(_resource_numbers))

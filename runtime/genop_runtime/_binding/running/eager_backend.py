"""EagerScope, and the backend that runs its ops."""

import itertools
from collections.abc import Callable, Sequence
from typing import Literal, cast

from ..base.dtypes import DType, float32
from ..base.errors import InternalError, InvalidArgumentError, UnimplementedError
from ..base.extension import with_c_implementation
from ..c.devices import Device
from ..c.process import is_stateful
from ..c.tfe_context import (
    Context,
    ReusableOp,
    TensorHandle,
    dims_of,
    dtype_code_of,
    execute,
    execute_patiently,
    new_handle,
    size_of,
)
from ..core.arguments import flatten_operands
from ..core.backend import Backend, Placement
from ..core.deferred import ErrorState
from ..core.scope import Scope
from ..core.tensor import Tensor
from ..op_defs.attrs import encode_string
from ..op_defs.function import Function
from ..op_defs.op import AnyOp, Op, Plan, Result
from ..values.host import Array, to_array
from ..values.names import is_default_cpu
from ..values.op_traits import ANONYMOUS, GRAPH_ONLY, RESOURCE_VARIABLE
from .config import Config, encode_config
from .eager_tensor import EagerTensor, FinishedOperation

_ONEDNN_OPS = frozenset({"MaxPool", "MaxPool3D", "Softmax", "Transpose"})
"""The ops that are faster in oneDNN. See Note [Other eager contexts]."""
_ONEDNN_MIN_SIZE = 1 << 16
"""From this many elements on, the gain exceeds the cost of starting its kernel."""

_MAX_IDLE_OPS = 1024
_KERNEL_BYTES = 1 << 12
"""About what a kernel takes, besides its attrs."""
_MAX_KERNEL_BYTES = 1 << 22

_new_tensor = with_c_implementation(EagerTensor)
_resource_numbers = itertools.count()


class EagerScope(Scope[Literal["eager"]]):
    """A scope that runs each op immediately. Each one has its own variables.

    As in TensorFlow's Python, soft placement is on unless the config turns it off.

    Args:
        config: A `Config`, or a serialized ConfigProto.
    """

    def __init__(self, *, config: Config | bytes | None = None) -> None:
        encoded = encode_config(config, place_pruned_graph=False, soft_placement=True)
        self._context = Context(encoded)
        self.backend = EagerBackend(self._context)
        self.error_state = ErrorState(defer_errors=False)

    def devices(self) -> list[Device]:
        """Return the devices that ops can be placed on."""
        return self._context.devices()


class EagerBackend(Backend[EagerTensor]):
    owner: Context
    is_eager = True

    def __init__(self, context: Context) -> None:
        self.owner = self.root = context
        self.recorders: tuple[Callable[[AnyOp, Plan, object, object], None], ...] = ()
        """Each is told of every op that runs, with its operands and its result."""
        self.functions: dict[str, Function] = {}
        self._idle: dict[object, ReusableOp] = {}
        self._kernel_bytes = 0
        self._is_full = False

    def execute(
        self,
        scope: Scope,
        op: Op[Result],
        plan: Plan,
        name: bytes,
        operands: Sequence[EagerTensor | list[EagerTensor]],
        record: bool = True,
    ) -> Result:
        if self.recorders and record:
            result = self.execute(scope, op, plan, name, operands, record=False)
            for recorder in self.recorders:
                recorder(op, plan, operands, result)
            return result
        owner = context = self.owner
        device, dtypes = scope.placement.device, plan.dtypes
        inputs: Sequence[EagerTensor] = operands  # type: ignore[assignment]
        if op.takes_lists:
            inputs = flatten_operands(operands)
        elif op.type in _ONEDNN_OPS and size_of(inputs[0].handle) >= _ONEDNN_MIN_SIZE:
            context = owner.function_context
        key = (plan, context, device) if device or context is not owner else plan
        if reusable := self._idle.pop(key, None):
            run = execute_patiently if op.may_wait else execute
            outputs = run(reusable, inputs, len(dtypes))
        else:
            reusable = self._new_op(context, scope, op, plan, inputs)
            run = execute_patiently if op.may_wait or plan.functions else execute
            outputs = run(reusable, inputs, len(dtypes))
            _check_outputs(op, plan, outputs)
        if plan.is_simple:
            self._idle[key] = reusable
        if op.returns_tensor:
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
        tensor = _new_tensor(scope, owner, new_handle(owner, array, dtype), dtype)
        if (
            name
            and (device := scope.placement.device)
            and not is_default_cpu(device.decode())
        ):
            # Unlike TFE_TensorHandleCopyToDevice, an op follows soft placement.
            idle = self._idle.pop(key := (dtype, device), None)
            copier = idle or ReusableOp(owner, b"Identity", device, ())
            [tensor.handle] = execute(copier, [tensor], 1)
            self._idle[key] = copier
        return tensor

    def capture(self, scope: Scope, tensor: Tensor) -> EagerTensor:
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

    def wait_for(self, placement: Placement, ops: Sequence[object]) -> Placement:
        if any(hasattr(op, "graph") for op in ops):
            raise InvalidArgumentError("an EagerScope cannot wait for a graph's op")
        return placement  # What ran eagerly has finished.

    def colocate(self, placement: Placement, ops: Sequence[object]) -> Placement:
        for op in ops:
            if isinstance(op, Tensor):
                if not isinstance(op, EagerTensor):
                    raise InvalidArgumentError(
                        f"{op.name!r} is a graph's symbolic tensor"
                    )
                return placement._replace(device=op.device.encode())
        return placement

    def _new_op(
        self,
        context: Context,
        scope: Scope,
        op: AnyOp,
        plan: Plan,
        inputs: Sequence[EagerTensor],
    ) -> ReusableOp:
        if op.has_refs or op.type in GRAPH_ONLY:
            raise UnimplementedError("this op works only in a graph, not eagerly")
        attrs = plan.encoded_attrs
        if plan.unnamed_resource:
            attrs = (b"shared_name", encode_string(_resource_name(op))), *attrs
        if op.takes_lists:  # TensorFlow cannot infer attrs from flattened lists.
            attrs += plan.inferred
        if len(self._idle) >= _MAX_IDLE_OPS:
            self._idle.clear()
        if op.needs_graph_pass:
            context = self.owner.function_context
        elif context is self.owner and not (plan.functions or is_stateful(op.type)):
            if not any(x.is_opaque for x in (*plan.dtypes, *(x.dtype for x in inputs))):
                context = self._context_for_kernel(sum(len(x) for _, x in attrs))
        return ReusableOp(context, op.c_type, scope.placement.device, attrs)

    def _context_for_kernel(self, attr_bytes: int) -> Context:
        """Return the context to hold a stateless kernel, within a budget for each."""
        self._kernel_bytes += attr_bytes + _KERNEL_BYTES
        if self._kernel_bytes > _MAX_KERNEL_BYTES:
            self._kernel_bytes, self._is_full = 0, True
            if self.owner.scratch_context:
                self.owner.scratch_context.clear_kernels()
        return (self._is_full and self.owner.scratch_context) or self.owner


def _check_outputs(op: AnyOp, plan: Plan, outputs: Sequence[TensorHandle]) -> None:
    """Raise for an output that the kernel did not set, which looks like float32[0]."""
    for index, (handle, dtype) in enumerate(zip(outputs, plan.dtypes)):
        if (code := dtype_code_of(handle)) != dtype.code and not plan.functions:
            raise InternalError(f"its kernel gave no {dtype} for output {index}")
        if op.needs_graph_pass and code == float32.code and dims_of(handle) == [0]:
            raise UnimplementedError(
                "its kernel did nothing: it needs oneDNN, and no device but the CPU"
            )


def _resource_name(op: AnyOp) -> bytes:
    """Return a `shared_name` that no other table, queue or variable shares."""
    if op.type == RESOURCE_VARIABLE:
        return ANONYMOUS
    return b"%b.%d" % (op.c_type, next(_resource_numbers))

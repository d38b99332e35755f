"""Scope: where ops go, under what names, and what becomes of their errors."""

import copy
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeVar, overload

from . import _wire
from ._attrs import Setting, encode_string, encode_type
from ._binding import bind, flatten
from ._buffers import encode_tensor
from ._capi import CData, lib, new_status, status_error
from ._deferred import UnbuiltTensor, unbuilt_result
from ._graph import Graph, Operation, T, Tensor
from ._host import AnyHost, Array, infer_dtype, to_array
from ._names import device_name, node_name
from ._ops import Op, Plan, Result
from .dtypes import BY_CODE, DType, checked_dtype
from .errors import ArgumentTypeError, Error, FailedPreconditionError

Built = TypeVar("Built")

ANONYMOUS = b"cd2c89b7-88b7-44c8-ad83-06c2a9158347"
"""TensorFlow's name for a variable that lives only as long as its handle."""
_RUNTIME = os.path.dirname(__file__) + os.sep
_DTYPE_SETTINGS = {d: (b"dtype", encode_type(d)) for d in BY_CODE.values()}


class _Family:
    """The state that a scope shares with all those derived from it."""

    def __init__(self, defer_errors: bool) -> None:
        self.defer_errors = defer_errors
        self.error: Error | None = None
        self.finalized = False

    def fail(self, error: Error) -> Error:
        """Raise `error`, or hold it and return the first one held."""
        if self.finalized or not self.defer_errors:
            raise error from None
        if self.error is None:
            caught = sys.exc_info()[2]
            frames = [*traceback.extract_stack(), *traceback.extract_tb(caught)]
            error.stack = traceback.StackSummary.from_list(
                [frame for frame in frames if not frame.filename.startswith(_RUNTIME)]
            )
            error.add_note("It arose here:\n" + "".join(error.stack.format()).rstrip())
            self.error = error
        return self.error

    def obstacle(self) -> Error | None:
        """The held error, if any. Raises once the scope is finalized."""
        if self.finalized:
            raise FailedPreconditionError(
                "the scope was finalized: to add to its graph, use rt.Scope(graph)"
            )
        return self.error


class Scope:
    """Builds operations into a new or a given graph.

    Args:
        graph: The graph to extend.
        defer_errors: Hold the first error for `finalize` to raise. Until then, op
            functions do nothing.
    """

    def __init__(
        self, graph: Graph | None = None, *, defer_errors: bool = False
    ) -> None:
        if graph is not None and not isinstance(graph, Graph):
            raise ArgumentTypeError(f"expected a Graph, got {graph!r}")
        self._start(graph or Graph(), defer_errors)

    def _start(self, owner: Any, defer_errors: bool) -> None:
        self._owner = owner
        self._family = _Family(defer_errors)
        self._prefix = b""
        self._device = b""
        self._control_inputs: tuple[Operation, ...] = ()
        self._colocations: tuple[Operation, ...] = ()

    @property
    def graph(self) -> Graph:
        graph: Graph = self._owner
        return graph

    @property
    def error(self) -> Error | None:
        """The deferred error, if there is one."""
        return self._family.error

    def finalize(self) -> Graph:
        """End this scope and all related to it; raise the deferred error, if any."""
        graph = self.graph
        self._family.finalized = True
        if self._family.error:
            raise self._family.error
        return graph

    def sub_scope(self, name: str) -> Self:
        """A scope whose names start with `name/`, or `name_1/` the second time."""
        return self._derive("_prefix", lambda: f"{self._fresh_prefix(name)}/".encode())

    def with_device(self, device: str) -> Self:
        """A scope that places its ops on `device`; "" lets TensorFlow choose."""
        return self._derive("_device", lambda: device_name(device).encode())

    def with_control_dependencies(self, *ops: Operation | Tensor) -> Self:
        """A scope whose ops also wait for `ops`."""
        return self._derive(
            "_control_inputs", lambda: self._own(*self._control_inputs, *ops)
        )

    def colocated_with(self, *ops: Operation | Tensor | list[Operation]) -> Self:
        """A scope whose ops go on the same device as `ops`.

        Operations add to the scope's targets. One list replaces them, so an empty
        list clears them.
        """
        replaces = len(ops) == 1 and isinstance(ops[0], list)
        targets: Any = ops[0] if replaces else (*self._colocations, *ops)
        return self._derive("_colocations", lambda: self._own(*targets))

    @overload
    def constant(
        self, value: AnyHost, dtype: None = None, *, name: str | None = None
    ) -> Tensor[Any]: ...
    @overload
    def constant(
        self, value: AnyHost, dtype: T, *, name: str | None = None
    ) -> Tensor[T]: ...
    def constant(
        self, value: AnyHost, dtype: DType | None = None, *, name: str | None = None
    ) -> Tensor[Any]:
        """A tensor holding a copy of `value`."""

        def build() -> Tensor:
            chosen = infer_dtype([value]) if dtype is None else checked_dtype(dtype)
            label = b"Const" if name is None else node_name(name).encode()
            return self._constant(to_array(value, chosen), chosen, label)

        return self._attempt("constant", build, UnbuiltTensor)

    def apply(
        self,
        op: Op[Result],
        name: str | None,
        inputs: Sequence[Any] = (),
        attrs: Sequence[Any] = (),
    ) -> Result:
        """Build or run one op: the whole body of every generated function."""
        family = self._family
        result: Result
        if family.finalized or family.error:
            result = unbuilt_result(op, inputs, attrs, family.obstacle() or Error())
            return result
        try:
            label = op.c_type if name is None else node_name(name).encode()
            plan, operands = bind(op, self, inputs, attrs)
            result = self._execute(op, plan, label, operands)
        except Error as error:
            result = unbuilt_result(
                op, inputs, attrs, family.fail(error.within(op.type))
            )
        return result

    def _attempt(
        self, what: str, build: Callable[[], Built], instead: Callable[[Error], Built]
    ) -> Built:
        """Call `build` under the scope's policy on errors."""
        if held := self._family.obstacle():
            return instead(held)
        try:
            return build()
        except Error as error:
            return instead(self._family.fail(error.within(what)))

    def _derive(self, field: str, compute: Callable[[], object]) -> Self:
        derived = copy.copy(self)
        if (value := self._attempt("scope", compute, lambda _: None)) is not None:
            setattr(derived, field, value)
        return derived

    def _fresh_prefix(self, name: str, *, vacant: bool = False) -> str:
        base = self._prefix.decode() + node_name(name)
        return self.graph._fresh_prefix(base, vacant=vacant)

    def _own(self, *ops: object) -> tuple[Operation, ...]:
        return tuple(dict.fromkeys(map(self.graph._own_operation, ops)))

    def _adopt(self, tensor: Tensor) -> Tensor:
        return self.graph._own_tensor(tensor)

    def _tensor(self, value: Any, dtype: DType | None = None) -> Tensor:
        """A tensor of this scope as it is, or a host value as a constant."""
        if isinstance(value, Tensor):
            return self._adopt(value)
        dtype = dtype or infer_dtype([value])
        return self._constant(to_array(value, dtype), dtype)

    def _constant(self, array: Array, dtype: DType, name: bytes = b"Const") -> Tensor:
        value = _wire.nested(8, encode_tensor(array, dtype))
        settings = _DTYPE_SETTINGS[dtype], (b"value", value)
        pointer = self._add_node(b"Const", name, (), settings)
        return Tensor(self._owner, (pointer, 0), dtype)

    def _execute(
        self, op: Op[Any], plan: Plan, name: bytes, operands: Sequence[Any]
    ) -> Any:
        graph = self._owner
        for function in plan.functions:
            graph._add_function(function)
        # Unnamed variables would all be one; other resources go by their node.
        named = plan.unnamed_resource and op.type == "VarHandleOp"
        scope = self._beside_refs(op, operands) if op.has_refs else self
        pointer = scope._add_node(op.c_type, name, operands, plan.settings, named)
        if op.gives_tensor:
            return Tensor(graph, (pointer, 0), plan.dtypes[0])
        if not op.outputs:
            return Operation(graph, pointer)
        tensors = [Tensor(graph, (pointer, i), d) for i, d in enumerate(plan.dtypes)]
        return op.pack(tensors, plan.lengths)

    def _beside_refs(self, op: Op[Any], operands: Sequence[Any]) -> Self:
        """An op that changes a ref variable can run only where the variable is."""
        variables = flatten(x for arg, x in zip(op.inputs, operands) if arg.ref)
        return self.with_device("").colocated_with(*variables) if variables else self

    def _add_node(
        self,
        op_type: bytes,
        name: bytes,
        operands: Sequence[Any],
        settings: Sequence[Setting] = (),
        share_name: bool = False,
    ) -> CData:
        """Add a node from checked parts: a description must not be abandoned."""
        graph = self._owner
        with graph._lock:
            status = graph._status
            name = graph._fresh_name(self._prefix + name)
            if share_name:
                shared = ANONYMOUS if graph._is_function else name
                settings = *settings, (b"shared_name", encode_string(shared))
            node = lib.TF_NewOperation(graph._c, op_type, name)
            for operand in operands:
                if type(operand) is list:
                    lib.TF_AddInputList(node, [t._c for t in operand], len(operand))
                else:
                    lib.TF_AddInput(node, operand._c)
            for attr, value in settings:
                lib.TF_SetAttrValueProto(node, attr, value, len(value), status)
            if self._device:
                lib.TF_SetDevice(node, self._device)
            for other in self._control_inputs:
                lib.TF_AddControlInput(node, other._c)
            for other in self._colocations:
                lib.TF_ColocateWith(node, other._c)
            if pointer := lib.TF_FinishOperation(node, status):
                return pointer
            graph._status = new_status()
            raise status_error(status)

    def _node(
        self, op_type: str, *operands: Tensor | list[Tensor], **attrs: bytes
    ) -> Operation:
        """One of the few ops that the runtime itself needs, with serialized attrs."""
        settings = [(name.encode(), value) for name, value in attrs.items()]
        c_type = op_type.encode()
        return Operation(
            self._owner, self._add_node(c_type, c_type, operands, settings)
        )

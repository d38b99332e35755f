"""Scope: an op's backend, name prefix, placement and error handling."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Generic, Literal, Self, cast, overload

from typing_extensions import TypeVar

from ..base.dtype import checked_dtype
from ..base.dtypes import DType
from ..base.errors import Error
from ..op_defs.op import Op, Result
from ..values.host import AnyHost, infer_dtype, to_array
from ..values.names import device_name, node_name
from ..values.op_traits import CONSTANTS
from ..values.static_types import T
from . import graph as graphs
from .arguments import bind, cache_key, rebind
from .backend import Backend, Placement
from .deferred import ErrorState, UnbuiltTensor, unbuilt_result
from .operation import Operation
from .scope_stack import SCOPE_STACKS, innermost
from .tensor import Tensor

if TYPE_CHECKING:
    from .graph import Graph

Mode = TypeVar("Mode", bound=Literal["graph", "eager"], default=Any)
"""Lets type checkers reject graph-only members on a scope known to be eager."""

NO_PLACEMENT = Placement()


class Scope(Generic[Mode]):
    """Builds operations into a new or a given graph.

    Args:
        graph: The graph to extend.
        defer_errors: Hold the first error for `finalize` to raise. Until then, op
            functions do nothing.
    """

    # These three are for the runtime's other layers, and not for programs.
    backend: Backend
    error_state: ErrorState
    placement = NO_PLACEMENT

    def __init__(
        self, graph: Graph | None = None, *, defer_errors: bool = False
    ) -> None:
        self.backend = graphs.backend_of(graphs.Graph() if graph is None else graph)
        self.error_state = ErrorState(defer_errors)

    @property
    def graph(self: Scope[Literal["graph"]]) -> Graph:
        """The graph being built."""
        return self.backend.graph

    @property
    def error(self) -> Error | None:
        """The deferred error, if there is one."""
        return self.error_state.error

    def finalize(self: Scope[Literal["graph"]]) -> Graph:
        """Close this scope and related ones. Return the graph, or raise `error`."""
        graph = self.backend.graph
        self.error_state.close(
            "the scope was finalized: to add to its graph, use rt.Scope(graph)"
        )
        if self.error_state.error:
            raise self.error_state.error
        return graph

    def sub_scope(self, name: str) -> Self:
        """Return a scope whose names start with `name/`, or `name_1/` the next time."""

        def nest(placement: Placement) -> Placement:
            base = placement.prefix.decode() + node_name(name)
            prefix = f"{self.backend.fresh_prefix(base)}/"
            return placement._replace(prefix=prefix.encode())

        return self._derive(nest)

    def with_device(self, device: str) -> Self:
        """Return a scope that places its ops on `device`; "" lets TensorFlow choose."""
        return self._derive(lambda p: p._replace(device=device_name(device).encode()))

    def with_control_dependencies(self, *ops: Operation | Tensor) -> Self:
        """Return a scope whose ops also wait for `ops`."""
        return self._derive(lambda placement: self.backend.wait_for(placement, ops))

    def colocated_with(self, *ops: Operation | Tensor | list[Operation]) -> Self:
        """Return a scope whose ops are placed on the same device as `ops`.

        Operations add to the scope's targets. One list replaces them, so an empty
        list clears them.
        """
        targets: Sequence[object] = *self.placement.colocations, *ops
        if len(ops) == 1 and isinstance(ops[0], list):
            targets = ops[0]
        return self._derive(lambda placement: self.backend.colocate(placement, targets))

    @overload
    def constant(
        self, value: AnyHost, dtype: None = None, *, name: str | None = None
    ) -> Tensor: ...
    @overload
    def constant(
        self, value: AnyHost, dtype: T, *, name: str | None = None
    ) -> Tensor[T]: ...
    def constant(
        self, value: AnyHost, dtype: DType | None = None, *, name: str | None = None
    ) -> Tensor:
        """Return a tensor holding a copy of `value`."""
        try:
            self.error_state.check()
            dtype = infer_dtype([value]) if dtype is None else checked_dtype(dtype)
            label = b"Const" if name is None else node_name(name).encode()
            tensor: Tensor = self.backend.constant(
                self, to_array(value, dtype), dtype, label
            )
        except Error as error:
            self.error_state.raise_or_defer(error, "constant")
            return UnbuiltTensor(self)
        return tensor

    def apply(
        self,
        op: Op[Result],
        name: str | None,
        inputs: Sequence[object] = (),
        attrs: Sequence[object] = (),
    ) -> Result:
        """Build or run one op. Every generated function is one call of this."""
        if SCOPE_STACKS and inputs:
            self = innermost(self)
        try:
            if self.error_state.is_stopped:
                self.error_state.check()
            label = op.c_type if name is None else node_name(name).encode()
            backend = self.backend
            key = cache_key(backend.owner, inputs, attrs)
            if cached := op.bindings.get(key):
                given = inputs if cached.is_ready else rebind(cached, self, inputs)
                if given is not None:
                    return backend.execute(self, op, cached.plan, label, given)
            if op.type in CONSTANTS and backend.is_eager:  # A kernel would keep it.
                return cast(Result, backend.constant(self, *op.constant(attrs), label))
            plan, operands = bind(op, self, inputs, attrs, key)
            if plan.functions:
                call = self, op, plan, name, operands, attrs
                return cast(Result, plan.functions[0].apply(*call))
            return backend.execute(self, op, plan, label, operands)
        except Error as error:
            self.error_state.raise_or_defer(error, op.type)
            return unbuilt_result(self, op, inputs, attrs)

    def _derive(self, change: Callable[[Placement], Placement]) -> Self:
        derived = copy.copy(self)
        try:
            self.error_state.check()
            derived.placement = change(self.placement)
        except Error as error:
            self.error_state.raise_or_defer(error, "scope")
        return derived

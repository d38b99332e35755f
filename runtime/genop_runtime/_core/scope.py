"""Scope: which backend takes an op, under what name, and what becomes of its error."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Generic, Literal, Self, overload

from typing_extensions import TypeVar

from .._values.host import AnyHost, infer_dtype, to_array
from .._values.names import device_name, node_name
from ..dtypes import DType, checked_dtype
from ..errors import Error
from . import lazy
from .backend import Backend, Placement
from .binding import bind, rebind
from .deferred import Family, UnbuiltTensor, unbuilt_result
from .dtype_sets import T
from .nesting import OPEN, innermost
from .op import Op, Result
from .operation import Operation
from .signatures import signature
from .tensor import Tensor

if TYPE_CHECKING:
    from .._graph.graph import Graph

Mode = TypeVar("Mode", bound=Literal["graph", "eager"], default=Any)
"""Lets checkers reject what only graphs have on a scope that is known to be eager."""

ANYWHERE = Placement()


class Scope(Generic[Mode]):
    """Builds operations into a new or a given graph.

    Args:
        graph: The graph to extend.
        defer_errors: Hold the first error for `finalize` to raise. Until then, op
            functions do nothing.
    """

    # The runtime's other layers work through these three; programs have no need to.
    backend: Backend
    family: Family
    placement = ANYWHERE

    def __init__(
        self, graph: Graph | None = None, *, defer_errors: bool = False
    ) -> None:
        graphs = lazy.graph
        self.backend = graphs.backend_of(graphs.Graph() if graph is None else graph)
        self.family = Family(defer_errors)

    @property
    def graph(self: Scope[Literal["graph"]]) -> Graph:
        """The graph being built."""
        return self.backend.graph

    @property
    def error(self) -> Error | None:
        """The deferred error, if there is one."""
        return self.family.error

    def finalize(self: Scope[Literal["graph"]]) -> Graph:
        """End this scope and all related to it; raise the deferred error, if any."""
        graph = self.backend.graph
        self.family.end(
            "the scope was finalized: to add to its graph, use rt.Scope(graph)"
        )
        if self.family.error:
            raise self.family.error
        return graph

    def sub_scope(self, name: str) -> Self:
        """A scope whose names start with `name/`, or `name_1/` the second time."""

        def nest(placement: Placement) -> Placement:
            base = placement.prefix.decode() + node_name(name)
            return placement._replace(
                prefix=f"{self.backend.fresh_prefix(base)}/".encode()
            )

        return self._derive(nest)

    def with_device(self, device: str) -> Self:
        """A scope that places its ops on `device`; "" lets TensorFlow choose."""
        return self._derive(lambda p: p._replace(device=device_name(device).encode()))

    def with_control_dependencies(self, *ops: Operation | Tensor) -> Self:
        """A scope whose ops also wait for `ops`."""
        return self._derive(lambda placement: self.backend.after(placement, ops))

    def colocated_with(self, *ops: Operation | Tensor | list[Operation]) -> Self:
        """A scope whose ops go on the same device as `ops`.

        Operations add to the scope's targets. One list replaces them, so an empty
        list clears them.
        """
        targets: Sequence[object] = *self.placement.colocations, *ops
        if len(ops) == 1 and isinstance(ops[0], list):
            targets = ops[0]
        return self._derive(lambda placement: self.backend.beside(placement, targets))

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
        """A tensor holding a copy of `value`."""
        try:
            self.family.check()
            dtype = infer_dtype([value]) if dtype is None else checked_dtype(dtype)
            label = b"" if name is None else node_name(name).encode()
            tensor: Tensor = self.backend.constant(
                self, to_array(value, dtype), dtype, label
            )
        except Error as error:
            self.family.fail(error, "constant")
            return UnbuiltTensor(self)
        return tensor

    def apply(
        self,
        op: Op[Result],
        name: str | None,
        inputs: Sequence[object] = (),
        attrs: Sequence[object] = (),
    ) -> Result:
        """Build or run one op: the whole body of every generated function."""
        if OPEN and inputs:
            self = innermost(self)
        try:
            if self.family.is_stopped:
                self.family.check()
            label = op.c_type if name is None else node_name(name).encode()
            backend = self.backend
            key = signature(backend.owner, inputs, attrs)
            if known := op.bindings.get(key):
                given = inputs if known.is_ready else rebind(known, self, inputs)
                if given is not None:
                    return backend.execute(self, op, known.plan, label, given)
            plan, operands = bind(op, self, inputs, attrs, key)
            if plan.has_closures:
                return lazy.closures.apply(self, op, name, operands, attrs)
            return backend.execute(self, op, plan, label, operands)
        except Error as error:
            self.family.fail(error, op.type)
            return unbuilt_result(self, op, inputs, attrs)

    def _derive(self, change: Callable[[Placement], Placement]) -> Self:
        derived = copy.copy(self)
        try:
            self.family.check()
            derived.placement = change(self.placement)
        except Error as error:
            self.family.fail(error, "scope")
        return derived

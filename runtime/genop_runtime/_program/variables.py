"""Variables, and giving them their first values."""

import copy
from collections import defaultdict
from typing import Generic, NoReturn, overload

from .. import _ops as ops
from .._c.ownership import Handle
from .._core.binding import as_tensor
from .._core.deferred import UnbuiltTensor
from .._core.dtype_sets import T
from .._core.nesting import innermost
from .._core.operation import Operation
from .._core.scope import Scope
from .._core.tensor import AnyIn, Tensor
from .._graph.graph import Graph
from .._graph.views import predecessors
from .._values.facts import facts
from .._values.host import AnyHost
from .._values.names import node_name
from .._values.shapes import Shape
from .._values.traversal import sources_first
from ..dtypes import DType, Resource, checked_dtype
from ..errors import ArgumentTypeError, Error

_INITIALIZER = "{}/Initialize"
"""A naming rule, unlike a list of variables, survives saving, editing and importing."""


class Variable(Handle, Generic[T]):
    """A tensor that keeps its value from one run to the next, and can be changed.

    In a graph it has its initial value after `Session.initialize`. Eagerly, or within a
    function, loop or branch, it has it at once, and lasts as long as its handle.

    Args:
        initial_value: A tensor or a host value, which also gives the shape.
        dtype: For a host value, if not the one that it would have as a constant.
        name: Its key in `Session.variables`, under the scope's prefix and made unique.
    """

    dtype: T
    """The type of its elements."""
    shape: Shape | None
    """The static shape of its initial value."""
    name: str
    """Its key in `Session.variables`."""
    handle: Tensor[Resource]
    """What ops such as `resource_gather` and `resource_apply_adam` take."""

    @overload
    def __init__(
        self, scope: Scope, initial_value: AnyIn[T], *, name: str | None = None
    ) -> None: ...
    @overload
    def __init__(
        self,
        scope: Scope,
        initial_value: AnyIn[T],
        dtype: T,
        *,
        name: str | None = None,
    ) -> None: ...
    def __init__(
        self,
        scope: Scope,
        initial_value: Tensor | AnyHost,
        dtype: DType | None = None,
        *,
        name: str | None = None,
    ) -> None:
        scope = copy.copy(innermost(scope))
        # Or each use of the variable would run what the scope waits for.
        scope.placement = scope.placement._replace(control_inputs=())
        try:
            scope.family.check()
            self.name = "Variable" if name is None else node_name(name)
            value = as_tensor(scope, initial_value, dtype and checked_dtype(dtype))
            if dtype and value.dtype is not dtype:
                raise ArgumentTypeError(f"expected {dtype}, got {value}")
        except Error as error:
            scope.family.fail(error, "Variable")
            self.name, value = "", UnbuiltTensor(scope)
        self.dtype, self.shape = value.dtype, value.shape
        self.handle = ops.var_handle_op(scope, self.dtype, self.shape, name=self.name)
        if not (scope.backend.is_eager or scope.error):
            self.name = self.handle.op.name
        unprefixed = copy.copy(scope)
        unprefixed.placement = scope.placement._replace(prefix=b"")
        label = _INITIALIZER.format(self.name)
        ops.assign_variable_op(unprefixed, self.handle, value, name=label)

    def read(self, scope: Scope, *, name: str | None = None) -> Tensor[T]:
        """Its value when the read runs. Later writes leave that tensor as it is."""
        value = ops.read_variable_op(scope, self.handle, self.dtype, name=name)
        if scope.backend.depth and not scope.error:  # An eager handle has no shape.
            value.set_shape(self.shape)
        return value

    def assign(
        self, scope: Scope, value: AnyIn[T], *, name: str | None = None
    ) -> Operation:
        """Replace its value with one of the same shape."""
        is_fixed = self.shape is not None and None not in self.shape
        return ops.assign_variable_op(
            scope,
            self.handle,
            self._operand(scope, value),
            validate_shape=is_fixed,
            name=name,
        )

    def assign_add(
        self, scope: Scope, value: AnyIn[T], *, name: str | None = None
    ) -> Operation:
        """Add a value of the same shape to it."""
        return ops.assign_add_variable_op(
            scope, self.handle, self._operand(scope, value), name=name
        )

    def assign_sub(
        self, scope: Scope, value: AnyIn[T], *, name: str | None = None
    ) -> Operation:
        """Subtract a value of the same shape from it."""
        return ops.assign_sub_variable_op(
            scope, self.handle, self._operand(scope, value), name=name
        )

    def _operand(self, scope: Scope, value: object) -> Tensor:
        """The ops cannot tell the dtype from the handle, and a wrong one can abort."""
        try:
            scope.family.check()
            tensor = (
                value
                if isinstance(value, Tensor)
                else as_tensor(innermost(scope), value, self.dtype)
            )
            if tensor.dtype is not self.dtype:
                raise ArgumentTypeError(f"expected {self.dtype}, got {tensor.dtype}")
        except Error as error:
            scope.family.fail(error, self.name)
            return UnbuiltTensor(scope)
        return tensor

    def __array__(self, *args: object, **kwargs: object) -> NoReturn:
        raise ArgumentTypeError(
            f"{self.name!r} is a Variable: use .read(scope) for its value, or .handle"
        )

    def __repr__(self) -> str:
        return f"<Variable {self.name!r} shape={self.shape} dtype={self.dtype}>"


def initializers(graph: Graph) -> list[list[Operation]]:
    """The variables' initializers, in batches that each need only the earlier ones."""
    first = {
        op: graph[name]
        for op in graph
        if facts(op.type).is_resource_variable
        and (name := _INITIALIZER.format(op.name)) in graph
    }

    def sources(op: Operation) -> list[Operation]:
        if op in first:  # A variable is of use only once it has its initial value.
            return [tensor.op for tensor in first[op].inputs[1:]]
        return predecessors(op)

    levels: dict[Operation, int] = {}
    batches: dict[int, list[Operation]] = defaultdict(list)
    for op in sources_first(first, sources):
        levels[op] = max((levels.get(x, 0) for x in sources(op)), default=0)
        if op in first:
            levels[op] += 1
            batches[levels[op]].append(first[op])
    return [batches[level] for level in sorted(batches)]

"""Variables, and their initialization."""

import copy
from collections import defaultdict
from collections.abc import Callable
from typing import Any, Generic, NoReturn, overload

from ..._binding import Graph, Operation, Scope, Shape
from ..._binding.base.dtype import checked_dtype
from ..._binding.base.dtypes import DType, Resource
from ..._binding.base.errors import ArgumentTypeError, Error
from ..._binding.c.ownership import CWrapper
from ..._binding.core.arguments import as_tensor
from ..._binding.core.deferred import UnbuiltTensor
from ..._binding.core.scope_stack import innermost
from ..._binding.core.tensor import AnyIn, Tensor
from ..._binding.values.host import AnyHost
from ..._binding.values.names import node_name
from ..._binding.values.op_traits import RESOURCE_VARIABLE
from ..._binding.values.static_types import T
from .. import ops
from ..control_flow.dependencies import predecessors
from ..support.ordering import topological_order

INITIALIZER = "{}/Initialize"
"""An initializer's name. Unlike a list, names survive saving, editing and importing."""


class Variable(CWrapper, Generic[T]):
    """A tensor that keeps its value from one run to the next, and can be changed.

    In a graph, `Session.initialize` sets its initial value. Eagerly, or in a function,
    loop or branch, it is initialized immediately and lives as long as its handle.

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
    """Its resource handle, for ops such as `resource_gather`."""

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
        # Otherwise each use of the variable would run the scope's control inputs.
        scope.placement = scope.placement._replace(control_inputs=())
        try:
            scope.error_state.check()
            self.name = "Variable" if name is None else node_name(name)
            value = as_tensor(scope, initial_value, dtype and checked_dtype(dtype))
            if dtype and value.dtype is not dtype:
                raise ArgumentTypeError(f"expected {dtype}, got {value}")
        except Error as error:
            scope.error_state.raise_or_defer(error, "Variable")
            self.name, value = "", UnbuiltTensor(scope)
        self._is_on_xla = b"XLA_" in scope.placement.device
        self.dtype, self.shape = value.dtype, value.shape
        self.handle = ops.var_handle_op(scope, self.dtype, self.shape, name=self.name)
        if not (scope.backend.is_eager or scope.error):
            self.name = self.handle.op.name
        unprefixed = copy.copy(scope)
        unprefixed.placement = scope.placement._replace(prefix=b"")
        label = INITIALIZER.format(self.name)
        ops.assign_variable_op(unprefixed, self.handle, value, name=label)

    def read(self, scope: Scope, *, name: str | None = None) -> Tensor[T]:
        """Return its value when the read runs. Later writes do not change that."""
        value = ops.read_variable_op(scope, self.handle, self.dtype, name=name)
        if scope.backend.depth and not scope.error:  # An eager handle has no shape.
            value.set_shape(self.shape)
        return value

    def assign(
        self, scope: Scope, value: AnyIn[T], *, name: str | None = None
    ) -> Operation:
        """Replace its value with one of the same shape."""
        is_fixed = self.shape is not None and None not in self.shape
        operand = self._operand(scope, value)
        if is_fixed and self._is_on_xla:  # XLA's kernel ignores validate_shape.
            operand = ops.ensure_shape(scope, operand, self.shape)
        return ops.assign_variable_op(
            scope, self.handle, operand, validate_shape=is_fixed, name=name
        )

    def assign_add(
        self, scope: Scope, value: AnyIn[T], *, name: str | None = None
    ) -> Operation:
        """Add a value of the same shape to it."""
        operand = self._operand(scope, value)
        return ops.assign_add_variable_op(scope, self.handle, operand, name=name)

    def assign_sub(
        self, scope: Scope, value: AnyIn[T], *, name: str | None = None
    ) -> Operation:
        """Subtract a value of the same shape from it."""
        operand = self._operand(scope, value)
        return ops.assign_sub_variable_op(scope, self.handle, operand, name=name)

    def _operand(self, scope: Scope, value: object) -> Tensor:
        """Convert to the variable's dtype. The ops cannot check it, and may abort."""
        try:
            scope.error_state.check()
            if not isinstance(value, Tensor):
                value = as_tensor(innermost(scope), value, self.dtype)
            if value.dtype is not self.dtype:
                raise ArgumentTypeError(f"expected {self.dtype}, got {value.dtype}")
        except Error as error:
            scope.error_state.raise_or_defer(error, self.name)
            return UnbuiltTensor(scope)
        return value

    def __eq__(self, other: object) -> Any:
        """Whether both are one variable. A comparison with a value raises."""
        if not isinstance(other, Variable | None):
            self.__array__()
        return _Verdict(self is other, self.__array__)

    def __ne__(self, other: object) -> Any:
        return _Verdict(not self.__eq__(other), self.__array__)

    __hash__ = object.__hash__

    def __bool__(self) -> NoReturn:
        self.__array__()

    def __array__(self, *args: object, **kwargs: object) -> NoReturn:
        raise ArgumentTypeError(
            f"{self.name!r} is a Variable: use .read(scope) for its value, or .handle"
        )

    def __repr__(self) -> str:
        return f"<Variable {self.name!r} shape={self.shape} dtype={self.dtype}>"


class _Verdict:
    """The result of comparing two variables. It serves `if` and `in`, but no op."""

    def __init__(self, is_true: bool, refuse: Callable[..., NoReturn]) -> None:
        self._is_true, self.__array__ = is_true, refuse

    def __bool__(self) -> bool:
        return self._is_true

    def __repr__(self) -> str:
        return repr(self._is_true)


def initializers(graph: Graph) -> list[list[Operation]]:
    """Return the initializers in batches, each depending only on earlier ones."""
    initializer_of = {
        op: graph[name]
        for op in graph
        if op.type == RESOURCE_VARIABLE
        and (name := INITIALIZER.format(op.name)) in graph
    }

    def dependencies(op: Operation) -> list[Operation]:
        if op in initializer_of:  # A variable depends on its initial value.
            return [tensor.op for tensor in initializer_of[op].inputs[1:]]
        return predecessors(op)

    levels: dict[Operation, int] = {}
    batches: dict[int, list[Operation]] = defaultdict(list)
    for op in topological_order(initializer_of, dependencies):
        levels[op] = max((levels.get(x, 0) for x in dependencies(op)), default=0)
        if op in initializer_of:
            levels[op] += 1
            batches[levels[op]].append(initializer_of[op])
    return [batches[level] for level in sorted(batches)]

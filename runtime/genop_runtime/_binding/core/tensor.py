"""Tensor: an op's output in either backend, and its operators.

Note [Tensors as keys]
`==` is elementwise, and a graph's tensor has no truth value. Yet a dict needs `==` to
be true for two objects of one output, such as an op's result and `graph.tensor(name)`.
So for just that pair the result is true, and adds its node only if it is used. Sets and
dicts of tensors therefore work. Lists do not, since they compare unlike tensors too.
"""

from __future__ import annotations

from collections.abc import Iterator
from types import EllipsisType
from typing import (
    TYPE_CHECKING,
    Any,
    Generic,
    Never,
    SupportsIndex,
    TypeAlias,
    cast,
    overload,
)

import numpy as np
from numpy.typing import NDArray

from ..base import dtypes
from ..base.dtypes import Bool, Complex64, Complex128, DType, Float32, Float64, String
from ..base.errors import ArgumentTypeError
from ..c.ownership import ImmutableCWrapper
from ..c.tf_graph import Output
from ..op_defs import builtin
from ..values.host import AnyHost, Host, Value
from ..values.shapes import Shape, ShapeLike
from ..values.static_types import (
    Bits,
    Inexact,
    Integers,
    N,
    Numbers,
    Of,
    Operand,
    Reals,
    S,
    Signed,
    SignedReals,
    T,
)
from .operation import Operation

if TYPE_CHECKING:
    from .graph import Graph
    from .graph_backend import GraphBackend
    from .scope import Scope


class Tensor(ImmutableCWrapper, Generic[T]):
    """An operation's output: symbolic in a graph, a value in an eager scope."""

    __slots__ = ("dtype", "output", "owner", "scope")
    __array_priority__ = 100.0  # Above any array's, so NumPy's operators defer to ours.

    dtype: T
    """The type of its elements."""
    scope: Scope
    """The scope that created it, in which its operators build their ops."""

    def __init__(self, scope: Scope, owner: object, output: Output, dtype: T) -> None:
        self.scope = scope
        self.owner = owner
        self.output = output
        self.dtype = dtype

    @property
    def shape(self) -> Shape | None:
        """The sizes, with None for an unknown one; None if even the rank is unknown."""
        return self._nodes().shape(self)

    def set_shape(self, shape: ShapeLike) -> None:
        """Merge `shape` into the static shape. An incompatible one raises."""
        self._nodes().set_shape(self, shape)

    @property
    def device(self) -> str:
        """The device that holds the value or, in a graph, the requested device."""
        return self.op.device

    @overload
    def numpy(self: Tensor[String]) -> Any: ...
    @overload
    def numpy(self: Of[DType[S]]) -> NDArray[S]: ...
    def numpy(self) -> Value:
        """Return an eager value: an array, or for rank 0 a NumPy scalar or bytes."""
        raise ArgumentTypeError(
            f"{self.name!r} is symbolic and has no value yet: run it in a Session, or "
            "use ops, and rt.cond for a branch"
        )

    @property
    def graph(self) -> Graph:
        """The graph that holds its node."""
        return self._nodes().graph

    @property
    def op(self) -> Operation:
        """The node that produces it, in a graph."""
        return self._nodes().operation(self.output[0])

    @property
    def index(self) -> int:
        """Its index among that node's outputs."""
        self._nodes()
        return self.output[1]

    @property
    def name(self) -> str:
        """Its name in the graph, such as "MatMul:0"."""
        return f"{self.op.name}:{self.index}"

    @property
    def consumers(self) -> list[Operation]:
        """The nodes that read it, sorted by name, once for each edge."""
        return self._nodes().consumers(self)

    def _nodes(self) -> GraphBackend:
        return self.scope.backend.nodes

    def __eq__(self, y: AnyIn[T]) -> Tensor[Bool]:  # type: ignore[override]
        if y is not self and is_same(self, y):
            return _SelfComparison(self)
        if y is None:
            return NotImplemented
        return operators.compare(builtin.EQUAL, self, y)

    def __ne__(self, y: AnyIn[T]) -> Tensor[Bool]:  # type: ignore[override]
        if y is None:
            return NotImplemented
        return operators.compare(builtin.NOT_EQUAL, self, y)

    def __hash__(self) -> int:
        return hash(self.output)

    def __repr__(self) -> str:
        return f"<Tensor {self.name!r} shape={self.shape} dtype={self.dtype}>"

    def _item(self) -> Value:
        return self.numpy()

    if TYPE_CHECKING:  # See `Fetched`.

        @overload
        def _fetched(self: Tensor[String], value: Any) -> Any: ...
        @overload
        def _fetched(self: Of[DType[S]], value: NDArray[S]) -> NDArray[S]: ...
        def _fetched(self, value: Any) -> Any: ...

    # With a narrower type, checkers would take `array * tensor` for an array.
    def __array__(self, dtype: Any = None, copy: Any = None) -> NDArray[np.generic]:
        return np.asarray(self.numpy())

    def __bool__(self) -> bool:
        return bool(self._item())

    def __int__(self) -> int:
        return int(self._item())

    def __float__(self) -> float:
        return float(self._item())

    def __complex__(self) -> complex:
        return complex(self._item())

    def __getitem__(self, key: Index | tuple[Index, ...]) -> Tensor[T]:
        return operators.index(self, key)

    def __iter__(self) -> Iterator[Tensor[T]]:
        return iter(operators.rows(self))

    def __len__(self) -> int:
        return operators.length(self)

    def __format__(self, spec: str) -> str:
        return format(self._item(), spec) if spec else str(self)

    __contains__ = None  # It would compare whole rows.

    def __neg__(self: Signed) -> Tensor[T]:
        return operators.apply(builtin.NEGATIVE, self)

    def __pos__(self: Numbers[Any]) -> Tensor[T]:
        return cast(Tensor[T], self)

    def __invert__(self: Bits) -> Tensor[T]:
        return operators.bitwise(builtin.INVERT, self.dtype, self)

    @overload
    def __abs__(self: SignedReals) -> Tensor[T]: ...
    @overload
    def __abs__(self: Tensor[Complex64]) -> Tensor[Float32]: ...
    @overload
    def __abs__(self: Tensor[Complex128]) -> Tensor[Float64]: ...
    def __abs__(self) -> Tensor:
        return operators.absolute(self)

    @overload
    def __add__(self: Numbers[N], y: Tensor[T] | Operand[N]) -> Tensor[T]: ...
    @overload
    def __add__(
        self: Tensor[String], y: Tensor[T] | Operand[str | bytes]
    ) -> Tensor[T]: ...
    def __add__(self, y: object) -> Tensor[T]:
        return operators.add(self.dtype, self, y)

    @overload
    def __radd__(self: Numbers[N], x: Operand[N]) -> Tensor[T]: ...
    @overload
    def __radd__(self: Tensor[String], x: Operand[str | bytes]) -> Tensor[T]: ...
    def __radd__(self, x: object) -> Tensor[T]:
        return operators.add(self.dtype, x, self)

    def __sub__(self: Numbers[N], y: Tensor[T] | Operand[N]) -> Tensor[T]:
        return operators.apply(builtin.SUBTRACT, self, y)

    def __rsub__(self: Numbers[N], x: Operand[N]) -> Tensor[T]:
        return operators.apply(builtin.SUBTRACT, x, self)

    def __mul__(self: Numbers[N], y: Tensor[T] | Operand[N]) -> Tensor[T]:
        return operators.apply(builtin.MULTIPLY, self, y)

    def __rmul__(self: Numbers[N], x: Operand[N]) -> Tensor[T]:
        return operators.apply(builtin.MULTIPLY, x, self)

    def __truediv__(self: Inexact, y: Tensor[T] | Operand[complex]) -> Tensor[T]:
        return operators.divide(self.dtype, self, y)

    def __rtruediv__(self: Inexact, x: Operand[complex]) -> Tensor[T]:
        return operators.divide(self.dtype, x, self)

    def __floordiv__(self: Reals[N], y: Tensor[T] | Operand[N]) -> Tensor[T]:
        return operators.apply(builtin.FLOOR_DIVIDE, self, y)

    def __rfloordiv__(self: Reals[N], x: Operand[N]) -> Tensor[T]:
        return operators.apply(builtin.FLOOR_DIVIDE, x, self)

    def __mod__(self: Reals[N], y: Tensor[T] | Operand[N]) -> Tensor[T]:
        return operators.apply(builtin.REMAINDER, self, y)

    def __rmod__(self: Reals[N], x: Operand[N]) -> Tensor[T]:
        return operators.apply(builtin.REMAINDER, x, self)

    def __pow__(self: Numbers[N], y: Tensor[T] | Operand[N]) -> Tensor[T]:
        return operators.apply(builtin.POWER, self, y)

    def __rpow__(self: Numbers[N], x: Operand[N]) -> Tensor[T]:
        return operators.apply(builtin.POWER, x, self)

    def __matmul__(self: Numbers[N], y: Tensor[T] | Operand[N]) -> Tensor[T]:
        return operators.matmul(self, y)

    def __rmatmul__(self: Numbers[N], x: Operand[N]) -> Tensor[T]:
        return operators.matmul(x, self)

    def __and__(self: Bits, y: Tensor[T] | Operand[int]) -> Tensor[T]:
        return operators.bitwise(builtin.AND, self.dtype, self, y)

    def __rand__(self: Bits, x: Operand[int]) -> Tensor[T]:
        return operators.bitwise(builtin.AND, self.dtype, x, self)

    def __or__(self: Bits, y: Tensor[T] | Operand[int]) -> Tensor[T]:
        return operators.bitwise(builtin.OR, self.dtype, self, y)

    def __ror__(self: Bits, x: Operand[int]) -> Tensor[T]:
        return operators.bitwise(builtin.OR, self.dtype, x, self)

    def __xor__(self: Bits, y: Tensor[T] | Operand[int]) -> Tensor[T]:
        return operators.bitwise(builtin.XOR, self.dtype, self, y)

    def __rxor__(self: Bits, x: Operand[int]) -> Tensor[T]:
        return operators.bitwise(builtin.XOR, self.dtype, x, self)

    def __lshift__(self: Integers, y: Tensor[T] | Operand[int]) -> Tensor[T]:
        return operators.apply(builtin.LEFT_SHIFT, self, y)

    def __rlshift__(self: Integers, x: Operand[int]) -> Tensor[T]:
        return operators.apply(builtin.LEFT_SHIFT, x, self)

    def __rshift__(self: Integers, y: Tensor[T] | Operand[int]) -> Tensor[T]:
        return operators.apply(builtin.RIGHT_SHIFT, self, y)

    def __rrshift__(self: Integers, x: Operand[int]) -> Tensor[T]:
        return operators.apply(builtin.RIGHT_SHIFT, x, self)

    def __lt__(self: Reals[N], y: Tensor[T] | Operand[N]) -> Tensor[Bool]:
        return operators.apply(builtin.LESS, self, y)

    def __le__(self: Reals[N], y: Tensor[T] | Operand[N]) -> Tensor[Bool]:
        return operators.apply(builtin.LESS_EQUAL, self, y)

    def __gt__(self: Reals[N], y: Tensor[T] | Operand[N]) -> Tensor[Bool]:
        return operators.apply(builtin.GREATER, self, y)

    def __ge__(self: Reals[N], y: Tensor[T] | Operand[N]) -> Tensor[Bool]:
        return operators.apply(builtin.GREATER_EQUAL, self, y)


class _SelfComparison(Tensor[Bool]):
    """`x == y` for two objects of one output. See Note [Tensors as keys]."""

    __slots__ = ("_x",)

    def __init__(self, x: Tensor) -> None:
        self._x, self.dtype = x, dtypes.bool

    def __bool__(self) -> bool:
        return True

    def __getattr__(self, name: str) -> object:
        if name in Tensor.__slots__:
            built = operators.compare(builtin.EQUAL, self._x, self._x)
            super().__init__(built.scope, built.owner, built.output, built.dtype)
        return object.__getattribute__(self, name)


if TYPE_CHECKING:

    class Ref(Tensor[T]):
        """A tensor that an op can change in place, as `variable_v2` gives."""

else:
    Ref = Tensor  # When an op is added, TensorFlow checks it.


def is_same(x: Tensor, y: object) -> bool:
    """Whether both are one tensor, as `is` would say if each had only one object."""
    in_graphs = {type(x), type(y)} <= {Tensor, _SelfComparison}
    return x is y or (in_graphs and x.output == cast(Tensor, y).output)


In: TypeAlias = Tensor[T] | Host
"""An input of a numeric or bool dtype."""
AnyIn: TypeAlias = Tensor[T] | AnyHost
"""An input whose dtype may also be string."""
RefIn: TypeAlias = Ref[T] | Tensor[Never]
"""An input that an op changes. A tensor of unknown dtype, as from a lookup, may be."""
Index: TypeAlias = SupportsIndex | Tensor | slice | EllipsisType | None

from . import operators  # noqa: E402 - it needs the classes above.

"""Tensor: an op's output in either backend, and its operators."""

from __future__ import annotations

from collections.abc import Iterator
from types import EllipsisType
from typing import TYPE_CHECKING, Generic, SupportsIndex, TypeAlias, overload

from .._c.graphs import Output
from .._c.ownership import ImmutableCWrapper
from .._values.host import AnyHost, Host, Value
from .._values.shapes import Shape, ShapeLike
from ..dtypes import Bool, Complex64, Complex128, Float32, Float64
from ..errors import ArgumentTypeError
from . import lazy
from .dtype_sets import (
    FloatOrComplex,
    FloatOrSigned,
    Integer,
    IntegerOrBool,
    Negatable,
    Numeric,
    NumericOrString,
    Real,
    T,
)
from .operation import Operation

if TYPE_CHECKING:
    from .._graph.backend import GraphBackend
    from .._graph.graph import Graph
    from .scope import Scope


class Tensor(ImmutableCWrapper, Generic[T]):
    """An operation's output: symbolic in a graph, a value in an eager scope."""

    __slots__ = ("dtype", "output", "owner", "scope")
    __array_priority__ = 1.0  # Above an array's, so NumPy's operators defer to ours.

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

    def __eq__(self, other: object) -> bool:
        """Whether both are the same output. The `equal` op compares values."""
        return type(other) is Tensor and self.output == other.output

    def __hash__(self) -> int:
        return hash(self.output)

    def __repr__(self) -> str:
        return f"<Tensor {self.name!r} shape={self.shape} dtype={self.dtype}>"

    def _item(self) -> Value:
        return self.numpy()

    def __array__(self, dtype: object = None, copy: bool | None = None) -> Value:
        return self.numpy()

    def __bool__(self) -> bool:
        return bool(self._item())

    def __int__(self) -> int:
        return int(self._item())

    def __float__(self) -> float:
        return float(self._item())

    def __complex__(self) -> complex:
        return complex(self._item())

    def __getitem__(self, key: Index | tuple[Index, ...]) -> Tensor[T]:
        return lazy.indexing.index(self, key)

    def __iter__(self) -> Iterator[Tensor[T]]:
        return iter(lazy.indexing.rows(self))

    __contains__ = None  # It would iterate, and `==` does not compare values.

    def __neg__(self: Tensor[Negatable]) -> Tensor[Negatable]:
        return lazy.operators.negative(self)

    def __pos__(self: Tensor[Numeric]) -> Tensor[Numeric]:
        return self

    def __invert__(self: Tensor[IntegerOrBool]) -> Tensor[IntegerOrBool]:
        return lazy.operators.invert(self)

    @overload
    def __abs__(self: Tensor[FloatOrSigned]) -> Tensor[FloatOrSigned]: ...
    @overload
    def __abs__(self: Tensor[Complex64]) -> Tensor[Float32]: ...
    @overload
    def __abs__(self: Tensor[Complex128]) -> Tensor[Float64]: ...
    def __abs__(self) -> Tensor:
        return lazy.operators.absolute(self)

    def __add__(
        self: Tensor[NumericOrString], y: AnyIn[NumericOrString]
    ) -> Tensor[NumericOrString]:
        return lazy.operators.add(self, y)

    def __radd__(self: Tensor[NumericOrString], x: AnyHost) -> Tensor[NumericOrString]:
        return lazy.operators.add(x, self)

    def __sub__(self: Tensor[Numeric], y: In[Numeric]) -> Tensor[Numeric]:
        return lazy.operators.subtract(self, y)

    def __rsub__(self: Tensor[Numeric], x: Host) -> Tensor[Numeric]:
        return lazy.operators.subtract(x, self)

    def __mul__(self: Tensor[Numeric], y: In[Numeric]) -> Tensor[Numeric]:
        return lazy.operators.multiply(self, y)

    def __rmul__(self: Tensor[Numeric], x: Host) -> Tensor[Numeric]:
        return lazy.operators.multiply(x, self)

    def __truediv__(
        self: Tensor[FloatOrComplex], y: In[FloatOrComplex]
    ) -> Tensor[FloatOrComplex]:
        return lazy.operators.divide(self, y)

    def __rtruediv__(self: Tensor[FloatOrComplex], x: Host) -> Tensor[FloatOrComplex]:
        return lazy.operators.divide(x, self)

    def __floordiv__(self: Tensor[Real], y: In[Real]) -> Tensor[Real]:
        return lazy.operators.floor_divide(self, y)

    def __rfloordiv__(self: Tensor[Real], x: Host) -> Tensor[Real]:
        return lazy.operators.floor_divide(x, self)

    def __mod__(self: Tensor[Real], y: In[Real]) -> Tensor[Real]:
        return lazy.operators.remainder(self, y)

    def __rmod__(self: Tensor[Real], x: Host) -> Tensor[Real]:
        return lazy.operators.remainder(x, self)

    def __pow__(self: Tensor[Negatable], y: In[Negatable]) -> Tensor[Negatable]:
        return lazy.operators.power(self, y)

    def __rpow__(self: Tensor[Negatable], x: Host) -> Tensor[Negatable]:
        return lazy.operators.power(x, self)

    def __matmul__(self: Tensor[Numeric], y: In[Numeric]) -> Tensor[Numeric]:
        return lazy.operators.matmul(self, y)

    def __rmatmul__(self: Tensor[Numeric], x: Host) -> Tensor[Numeric]:
        return lazy.operators.matmul(x, self)

    def __and__(
        self: Tensor[IntegerOrBool], y: In[IntegerOrBool]
    ) -> Tensor[IntegerOrBool]:
        return lazy.operators.and_(self, y)

    def __rand__(self: Tensor[IntegerOrBool], x: Host) -> Tensor[IntegerOrBool]:
        return lazy.operators.and_(x, self)

    def __or__(
        self: Tensor[IntegerOrBool], y: In[IntegerOrBool]
    ) -> Tensor[IntegerOrBool]:
        return lazy.operators.or_(self, y)

    def __ror__(self: Tensor[IntegerOrBool], x: Host) -> Tensor[IntegerOrBool]:
        return lazy.operators.or_(x, self)

    def __xor__(
        self: Tensor[IntegerOrBool], y: In[IntegerOrBool]
    ) -> Tensor[IntegerOrBool]:
        return lazy.operators.xor(self, y)

    def __rxor__(self: Tensor[IntegerOrBool], x: Host) -> Tensor[IntegerOrBool]:
        return lazy.operators.xor(x, self)

    def __lshift__(self: Tensor[Integer], y: In[Integer]) -> Tensor[Integer]:
        return lazy.operators.left_shift(self, y)

    def __rlshift__(self: Tensor[Integer], x: Host) -> Tensor[Integer]:
        return lazy.operators.left_shift(x, self)

    def __rshift__(self: Tensor[Integer], y: In[Integer]) -> Tensor[Integer]:
        return lazy.operators.right_shift(self, y)

    def __rrshift__(self: Tensor[Integer], x: Host) -> Tensor[Integer]:
        return lazy.operators.right_shift(x, self)

    def __lt__(self: Tensor[Real], y: In[Real]) -> Tensor[Bool]:
        return lazy.operators.less(self, y)

    def __le__(self: Tensor[Real], y: In[Real]) -> Tensor[Bool]:
        return lazy.operators.less_equal(self, y)

    def __gt__(self: Tensor[Real], y: In[Real]) -> Tensor[Bool]:
        return lazy.operators.greater(self, y)

    def __ge__(self: Tensor[Real], y: In[Real]) -> Tensor[Bool]:
        return lazy.operators.greater_equal(self, y)


In: TypeAlias = Tensor[T] | Host
"""An input of a numeric or bool dtype."""
AnyIn: TypeAlias = Tensor[T] | AnyHost
"""An input whose dtype may also be string."""
Index: TypeAlias = SupportsIndex | Tensor | slice | EllipsisType | None

"""The results of ops that ran eagerly."""

import math
import operator

import numpy as np

from .._c import eager
from .._core.dtype_sets import T
from .._core.operation import Operation
from .._core.scope import Scope
from .._core.tensor import Tensor
from .._values.host import Array, Value
from .._values.shapes import Shape, ShapeLike, from_dims, is_compatible, to_dims
from ..errors import ArgumentTypeError, Error, InvalidArgumentError


class EagerTensor(Tensor[T]):
    __slots__ = ("handle",)
    __array_priority__ = -math.inf  # `array + tensor` is an array.

    def __init__(
        self, scope: Scope, owner: eager.Context, handle: eager.TensorHandle, dtype: T
    ) -> None:
        self.scope = scope
        self.owner = owner
        self.handle = handle
        self.dtype = dtype

    @property
    def shape(self) -> Shape:
        return Shape(eager.dims_of(self.handle))

    def set_shape(self, shape: ShapeLike) -> None:
        dims = to_dims(shape)
        if dims is not None and not is_compatible(self.shape, from_dims(dims)):
            raise InvalidArgumentError(
                f"the tensor has shape {self.shape}, not {shape}"
            )

    @property
    def device(self) -> str:
        return eager.device_of(self.handle)

    def numpy(self) -> Value:
        return eager.value_of(self.handle, self.dtype)

    def __array__(self, dtype: Value = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise InvalidArgumentError("a tensor's value is always copied")
        return np.asarray(self.numpy(), dtype or self.dtype.numpy)

    def __index__(self) -> int:
        return operator.index(self._item())

    def _item(self) -> Value:
        if (array := np.asarray(self.numpy(), self.dtype.numpy)).size != 1:
            raise InvalidArgumentError(
                f"a tensor of shape {array.shape} has no scalar value"
            )
        return array.item()

    def __eq__(self, other: object) -> bool:
        if other is not self and not isinstance(other, Tensor | str | None):
            raise ArgumentTypeError("to compare values, use .numpy() or the equal op")
        return other is self

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        try:
            value = "<opaque>" if self.dtype.is_opaque else self.numpy()
        except Error as error:
            value = f"<{error}>"
        return f"<Tensor shape={self.shape} dtype={self.dtype} value={value!s}>"


class FinishedOperation(Operation):
    __slots__ = ("_type",)

    def __init__(self, owner: eager.Context, op_type: str) -> None:
        self.owner = owner
        self._type = op_type

    @property
    def type(self) -> str:
        return self._type

    def __repr__(self) -> str:
        return f"<Operation type={self._type}, finished>"

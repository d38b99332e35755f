"""The results of ops that ran eagerly."""

import operator
from typing import Any, NoReturn

import numpy as np

from ..base.errors import Error, InvalidArgumentError, NoNodeError
from ..c import tfe_context as eager
from ..core.operation import Operation
from ..core.scope import Scope
from ..core.tensor import Tensor
from ..values.host import Array, Value
from ..values.shapes import Shape, ShapeLike, from_dims, is_compatible, to_dims
from ..values.static_types import T


class EagerTensor(Tensor[T]):
    __slots__ = ("handle",)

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

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        try:
            value = "<opaque>" if self.dtype.is_opaque else self.numpy()
        except Error as error:
            value = f"<{error}>"
        return f"<Tensor shape={self.shape} dtype={self.dtype} value={value!s}>"


class FinishedOperation(Operation):
    __slots__ = ("type",)
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    type: str

    def __init__(self, owner: Any, op_type: str) -> None:
        self.owner, self.type = owner, op_type

    def __getattr__(self, name: str) -> NoReturn:
        raise NoNodeError(f"{self.type} ran eagerly and left no node to inspect")

    def __repr__(self) -> str:
        return f"<Operation type={self.type}, finished>"

"""Lists that hold tensors, as inputs."""

from collections.abc import Sequence

from .. import _ops as ops
from .._core.binding import as_tensor
from .._core.scope import Scope
from .._core.tensor import Tensor
from .._values.host import to_array
from ..dtypes import DType
from ..errors import ArgumentTypeError


def pack(scope: Scope, items: Sequence[object], dtype: DType) -> Tensor:
    """One tensor of `dtype` from tensors, host values and further lists."""
    return ops.pack(scope, [_item(scope, item, dtype) for item in items])


def _item(scope: Scope, item: object, dtype: DType) -> Tensor:
    if isinstance(item, Tensor) and item.dtype is not dtype:
        if not scope.backend.is_eager:
            raise ArgumentTypeError(f"expected a list of {dtype}, but it holds {item}")
        item = to_array(item, dtype)  # Its value is known, and fits or is refused.
    return as_tensor(scope, item, dtype)

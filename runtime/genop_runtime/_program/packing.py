"""Converting an input that is a list with tensors in it to one tensor."""

from collections.abc import Sequence

from .. import DType, Scope, Tensor
from .. import _ops as ops
from .._core.binding import as_tensor
from .._values.host import to_array
from ..errors import ArgumentTypeError


def pack(scope: Scope, items: Sequence[object], dtype: DType) -> Tensor:
    """Stack tensors, host values and nested lists into one tensor of `dtype`."""
    return ops.pack(scope, [_item(scope, item, dtype) for item in items])


def _item(scope: Scope, item: object, dtype: DType) -> Tensor:
    if isinstance(item, Tensor) and item.dtype is not dtype:
        if not scope.backend.is_eager:
            raise ArgumentTypeError(f"expected a list of {dtype}, but it holds {item}")
        item = to_array(item, dtype)  # Its value is known, so convert it or raise.
    return as_tensor(scope, item, dtype)

"""The results that a scope hands out after it has deferred an error."""

from collections.abc import Sequence, Sized
from numbers import Integral
from typing import Any, NoReturn

from ._graph import Operation, Tensor
from ._ops import MAX_OUTPUTS, Op
from .errors import Error, FailedPreconditionError


class _Unbuilt:
    """Leaves a view's slots empty, so that every real use reports the first error."""

    def __init__(self, error: Error) -> None:
        self._error = error

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        raise FailedPreconditionError(
            f"this result was never built, after an earlier error: {self._error}"
        )

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return f"<not built: {self._error}>"


class UnbuiltTensor(_Unbuilt, Tensor):
    # Both are unknown, and may be passed on to ops, which do nothing.
    dtype: Any = None
    shape = None


class UnbuiltOperation(_Unbuilt, Operation): ...


def unbuilt_result(
    op: Op[Any], inputs: Sequence[Any], attrs: Sequence[Any], error: Error
) -> Any:
    """A result of the right structure, as far as unchecked arguments reveal it."""
    if not op.outputs:
        return UnbuiltOperation(error)
    given: dict[object, Any] = {
        a.name: v for a, v in zip(op.explicit, attrs, strict=True)
    }
    for arg, value in zip(op.inputs, inputs, strict=True):
        if op.is_list(arg):
            given[arg.length or arg.dtype] = value
    lengths = [
        _length(given.get(arg.length or arg.dtype)) if op.is_list(arg) else None
        for arg in op.outputs
    ]
    count = sum(1 if length is None else length for length in lengths)
    return op.pack([UnbuiltTensor(error)] * count, lengths)


def _length(value: object) -> int:
    if isinstance(value, Integral) and 0 <= int(value) <= MAX_OUTPUTS:
        return int(value)
    return len(value) if isinstance(value, Sized) else 1

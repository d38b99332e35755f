"""Raising or deferring a scope's errors, and the dummy results returned after one."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Sequence, Sized
from numbers import Integral
from typing import TYPE_CHECKING, NoReturn, cast

from ..base.errors import AbsentError, Error, FailedPreconditionError
from ..op_defs.op import MAX_OUTPUTS, Op, Result
from .operation import Operation
from .tensor import Tensor

if TYPE_CHECKING:
    from .scope import Scope

_RUNTIME = __file__.rpartition("_binding")[0]


class ErrorState:
    """A scope's deferred error and finalization, shared with its derived scopes."""

    def __init__(self, defer_errors: bool) -> None:
        self._defers = defer_errors
        self._closed_reason: str | None = None
        self.error: Error | None = None
        self.is_stopped = False
        """Whether it holds an error or is closed, so that no more ops are built."""

    def close(self, reason: str) -> None:
        self._closed_reason, self.is_stopped = reason, True

    def check(self) -> None:
        """Raise if stopped. Callers pass that to `raise_or_defer` like any error."""
        if self._closed_reason:
            raise FailedPreconditionError(self._closed_reason)
        if self.error:
            raise FailedPreconditionError("an earlier op failed")

    def raise_or_defer(self, error: Error, context: str) -> Error:
        """Raise `error` or, if errors are deferred, keep and return the first."""
        if self._closed_reason or not self._defers:
            # Held in a local, it would form a cycle that keeps the op's inputs alive.
            raise error.within(context).with_traceback(sys.exc_info()[2]) from None
        if self.error is None:
            error = error.within(context)
            caught = sys.exc_info()[2]
            frames = [*traceback.extract_stack(), *traceback.extract_tb(caught)]
            error.stack = traceback.StackSummary.from_list(
                [frame for frame in frames if not frame.filename.startswith(_RUNTIME)]
            )
            error.add_note("It arose here:\n" + "".join(error.stack.format()).rstrip())
            self.error, self.is_stopped = error, True
        return self.error


class _Unbuilt:
    """A dummy result. Any use but passing it to an op reports the deferred error."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope

    def _no_node(self) -> Error:
        return AbsentError(
            f"this result was never built, after an earlier error: {self.scope.error}"
        )

    def __getattr__(self, name: str) -> NoReturn:
        raise self._no_node()

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return f"<not built: {self.scope.error}>"


class UnbuiltTensor(_Unbuilt, Tensor):
    # Both are unknown, and may be passed on to ops, which do nothing.
    dtype = shape = None

    def _nodes(self) -> NoReturn:
        raise self._no_node()


class UnbuiltOperation(_Unbuilt, Operation):
    __eq__ = object.__eq__
    __hash__ = object.__hash__


def unbuilt_result(
    scope: Scope, op: Op[Result], inputs: Sequence[object], attrs: Sequence[object]
) -> Result:
    """Return dummies in the op's result structure, judging by unchecked arguments."""
    if not op.outputs:
        return cast(Result, UnbuiltOperation(scope))
    given: dict[object, object] = {
        attr.name: value for attr, value in zip(op.explicit, attrs, strict=True)
    }
    for arg, value in zip(op.inputs, inputs, strict=True):
        if op.is_list(arg):
            given[arg.length or arg.dtype] = value
    lengths = [
        _length(given.get(arg.length or arg.dtype)) if op.is_list(arg) else None
        for arg in op.outputs
    ]
    count = sum(1 if length is None else length for length in lengths)
    return op.pack([UnbuiltTensor(scope)] * count, lengths)


def _length(value: object) -> int:
    if isinstance(value, Integral) and 0 <= int(value) <= MAX_OUTPUTS:
        return int(value)
    return (
        len(value) if isinstance(value, Sized) and not isinstance(value, Tensor) else 1
    )

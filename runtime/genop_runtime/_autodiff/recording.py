"""Recording eager ops on a tape, so that they can be differentiated."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import NoReturn

from .. import Call, DType, Scope, Tensor, dtypes, protos
from .._core.backend import Backend, Placement
from .._core.binding import flatten_operands
from .._core.op import AnyOp, Op, Plan, Result
from .._core.scope_stack import push_scope
from .._eager.tensor import EagerTensor
from .._values.host import Array
from .._values.nests import flatten
from ..errors import ArgumentTypeError
from .backward import differentiable_outputs, is_differentiable
from .function_bodies import written_handles


class WatchedTensor(EagerTensor):
    """The class that an eager tensor has while it requires a gradient."""

    __slots__ = ()
    __array_ufunc__ = None  # NumPy's operators then defer to ours.

    def _raise_untracked(self, *args: object, **kwargs: object) -> NoReturn:
        raise ArgumentTypeError(
            "this tensor is being differentiated, and its gradient would be lost "
            "outside TensorFlow: use ops, or .numpy() for its value as a constant"
        )

    __array__ = __float__ = __complex__ = _raise_untracked


class _RecordedCall(Call):
    def __init__(
        self,
        op: AnyOp,
        plan: Plan,
        inputs: list[Tensor],
        outputs: list[Tensor],
        tape: Tape,
    ) -> None:
        def read_attrs() -> dict[str, protos.AttrValue]:
            encoded = *plan.inferred, *plan.encoded_attrs
            return {k.decode(): protos.parse("AttrValue", v) for k, v in encoded}

        functions = {function.name: function for function in plan.functions}
        super().__init__(op.type, inputs, outputs, read_attrs, functions.__getitem__)
        self._tape, self._position = tape, len(tape)

    def is_overwritten(self, handle: Tensor) -> bool:
        return self._tape.last_writes.get(handle, -1) > self._position


class Tape(list[Call]):
    @cached_property
    def last_writes(self) -> dict[Tensor, int]:
        """For a finished tape, the position of the last write to each resource."""
        return {x: i for i, call in enumerate(self) for x in written_handles(call)}


class RecordingBackend(Backend[EagerTensor]):
    """Records ops and passes them to an eager backend, which may be recording too."""

    is_eager = True

    def __init__(self, inner: Backend[EagerTensor]) -> None:
        self.owner, self.root, self.depth = inner.owner, inner.root, inner.depth + 1
        self.calls = Tape()
        self._inner = inner
        self._requires_grad: set[Tensor] = set()
        self._watched: list[Tensor] = []

    def watch(self, tensors: Iterable[Tensor]) -> None:
        for tensor in filter(is_differentiable, tensors):
            self._requires_grad.add(tensor)
            if type(tensor) is EagerTensor:
                self._watched.append(tensor)
                tensor.__class__ = WatchedTensor

    def stop(self) -> None:
        self._requires_grad.clear()
        while self._watched:
            self._watched.pop().__class__ = EagerTensor

    def execute(
        self,
        scope: Scope,
        op: Op[Result],
        plan: Plan,
        name: bytes,
        operands: Sequence[EagerTensor | list[EagerTensor]],
    ) -> Result:
        result = self._inner.execute(scope, op, plan, name, operands)
        inputs: list[Tensor] = [*flatten_operands(operands)]
        tracked = self._requires_grad
        if tracked and any(x in tracked or x.dtype is dtypes.resource for x in inputs):
            outputs = [y for y in flatten(result) if isinstance(y, Tensor)]
            call = _RecordedCall(op, plan, inputs, outputs, self.calls)
            self.calls.append(call)
            self.watch(differentiable_outputs(call, self._requires_grad))
        return result

    def constant(
        self, scope: Scope, array: Array, dtype: DType, name: bytes
    ) -> EagerTensor:
        return self._inner.constant(scope, array, dtype, name)

    def capture(self, scope: Scope, tensor: Tensor) -> EagerTensor:
        return self._inner.capture(scope, tensor)

    def wait_for(self, placement: Placement, ops: Sequence[object]) -> Placement:
        return self._inner.wait_for(placement, ops)

    def colocate(self, placement: Placement, ops: Sequence[object]) -> Placement:
        return self._inner.colocate(placement, ops)


@contextmanager
def recording(scope: Scope, xs: Sequence[Tensor]) -> Iterator[tuple[Scope, list[Call]]]:
    """Yield a scope that records ops on `xs`, and its tape, until the block ends."""
    inner = copy.copy(scope)
    inner.backend = recorder = RecordingBackend(scope.backend)
    try:
        recorder.watch(xs)
        with push_scope(inner):
            yield inner, recorder.calls
    finally:
        recorder.stop()
        recorder.calls = Tape()  # Or results would keep the tape, through their scope.

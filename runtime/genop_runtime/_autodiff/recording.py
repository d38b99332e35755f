"""Noting what runs eagerly, so that it can be differentiated."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import NoReturn

from .. import dtypes, protos
from .._core.backend import Backend, Placement
from .._core.binding import flatten_operands
from .._core.call import Call
from .._core.nesting import opened
from .._core.op import AnyOp, Op, Plan, Result
from .._core.scope import Scope
from .._core.tensor import Tensor
from .._eager.tensor import EagerTensor
from .._values.host import Array
from .._values.nests import flatten
from ..dtypes import DType
from ..errors import ArgumentTypeError
from .backward import carried_by, is_differentiable
from .listings import changed_by


class WatchedTensor(EagerTensor):
    """What an eager tensor is while it is being differentiated."""

    __slots__ = ()
    __array_ufunc__ = None  # NumPy's operators then leave the work to ours.

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise ArgumentTypeError(
            "this tensor is being differentiated, and its gradient would be lost "
            "outside TensorFlow: use ops, or .numpy() for its value as a constant"
        )

    __array__ = __float__ = __complex__ = _refuse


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
            settings = *plan.inferred, *plan.settings
            return {k.decode(): protos.parse("AttrValue", v) for k, v in settings}

        functions = {function.name: function for function in plan.functions}
        super().__init__(op.type, inputs, outputs, read_attrs, functions.__getitem__)
        self._tape, self._position = tape, len(tape)

    def is_overwritten(self, handle: Tensor) -> bool:
        return self._tape.last_writes.get(handle, -1) > self._position


class Tape(list[Call]):
    @cached_property
    def last_writes(self) -> dict[Tensor, int]:
        """Once it is complete, the place of the last call to change each resource."""
        return {x: place for place, call in enumerate(self) for x in changed_by(call)}


class Recorder(Backend[EagerTensor]):
    """Passes each op on to an eager backend, which may be recording too."""

    is_eager = True

    def __init__(self, inner: Backend[EagerTensor]) -> None:
        self.owner, self.root, self.depth = inner.owner, inner.root, inner.depth + 1
        self.calls = Tape()
        self._inner = inner
        self._moving: set[Tensor] = set()
        self._watched: list[Tensor] = []

    def watch(self, tensors: Iterable[Tensor]) -> None:
        for tensor in filter(is_differentiable, tensors):
            self._moving.add(tensor)
            if type(tensor) is EagerTensor:
                self._watched.append(tensor)
                tensor.__class__ = WatchedTensor

    def stop(self) -> None:
        self._moving.clear()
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
        if self._moving and any(
            x in self._moving or x.dtype is dtypes.resource for x in inputs
        ):
            outputs = [y for y in flatten(result) if isinstance(y, Tensor)]
            call = _RecordedCall(op, plan, inputs, outputs, self.calls)
            self.calls.append(call)
            self.watch(carried_by(call, self._moving))
        return result

    def constant(
        self, scope: Scope, array: Array, dtype: DType, name: bytes
    ) -> EagerTensor:
        return self._inner.constant(scope, array, dtype, name)

    def adopt(self, scope: Scope, tensor: Tensor) -> EagerTensor:
        return self._inner.adopt(scope, tensor)

    def after(self, placement: Placement, ops: Sequence[object]) -> Placement:
        return self._inner.after(placement, ops)

    def beside(self, placement: Placement, ops: Sequence[object]) -> Placement:
        return self._inner.beside(placement, ops)


@contextmanager
def recording(scope: Scope, xs: Sequence[Tensor]) -> Iterator[tuple[Scope, list[Call]]]:
    """A scope that watches `xs`, and the list of its calls. Both end with the block."""
    inner = copy.copy(scope)
    inner.backend = recorder = Recorder(scope.backend)
    try:
        recorder.watch(xs)
        with opened(inner):
            yield inner, recorder.calls
    finally:
        recorder.stop()
        recorder.calls = Tape()  # Results keep their scope, which must not keep this.

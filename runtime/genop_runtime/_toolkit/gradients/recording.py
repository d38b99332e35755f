"""Recording eager ops on a tape, so that they can be differentiated."""

from __future__ import annotations

import threading
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import NoReturn, cast

from ..._binding import Scope, Tensor, protos
from ..._binding.base import dtypes
from ..._binding.base.errors import ArgumentTypeError
from ..._binding.op_defs.op import AnyOp, Plan
from ..._binding.running.eager_backend import EagerBackend
from ..._binding.running.eager_tensor import EagerTensor
from ..._binding.values.nests import flatten
from ..control_flow.function import GraphFunction
from .backward import differentiable_outputs
from .call import Call
from .registry import is_differentiable
from .resources import may_alias, resources, written_by

_lock = threading.RLock()


class WatchedTensor(EagerTensor):
    """The class that an eager tensor has while it requires a gradient."""

    __slots__ = ()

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

        functions = {each.name: cast(GraphFunction, each) for each in plan.functions}
        super().__init__(op.type, inputs, outputs, read_attrs, functions.__getitem__)
        self._tape, self._position = tape, len(tape)

    def is_overwritten(self, handle: Tensor) -> bool:
        return bool(self._written_later) and may_alias(
            resources(handle), self._written_later
        )

    @cached_property
    def _written_later(self) -> set[Hashable]:
        return {key for key, i in self._tape.last_writes.items() if i > self._position}


class Tape(list[Call]):
    """The calls that depend on some tensors or use resources, from every thread."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()
        self._requires_grad: set[Tensor] = set()
        self._watched: set[Tensor] = set()

    @cached_property
    def last_writes(self) -> dict[Hashable, int]:
        """For a finished tape, the position of the last write to each resource."""
        return {key: i for i, call in enumerate(self) for key in written_by(call)}

    def record(self, op: AnyOp, plan: Plan, operands: object, result: object) -> None:
        inputs, tracked = flatten(operands), self._requires_grad
        is_relevant = (x in tracked or x.dtype is dtypes.resource for x in inputs)
        with _lock:
            if tracked and (plan.functions or any(is_relevant)):
                outputs = [y for y in flatten(result) if isinstance(y, Tensor)]
                self.append(call := _RecordedCall(op, plan, inputs, outputs, self))
                # Another thread may read the same variables for a job of its own.
                is_ours = threading.get_ident() == self._thread or any(
                    x in self._watched and not x.dtype.is_opaque for x in inputs
                )
                self.track(differentiable_outputs(call, tracked), watch=is_ours)

    def track(self, tensors: Iterable[Tensor], *, watch: bool) -> None:
        for tensor in filter(is_differentiable, tensors):
            self._requires_grad.add(tensor)
            if watch and type(tensor) is EagerTensor:
                self._watched.add(tensor)
                tensor.__class__ = WatchedTensor

    def stop(self) -> None:
        self._requires_grad.clear()
        while self._watched:
            self._watched.pop().__class__ = EagerTensor


@contextmanager
def recording(scope: Scope, xs: Sequence[Tensor]) -> Iterator[Tape]:
    """Record the ops on `xs` that the scope's context runs, until the block ends."""
    backend, tape = cast(EagerBackend, scope.backend), Tape()
    try:
        with _lock:
            tape.track(xs, watch=True)
            backend.recorders = *backend.recorders, tape.record
        yield tape
    finally:
        with _lock:
            others = (each for each in backend.recorders if each != tape.record)
            backend.recorders = tuple(others)
            tape.stop()

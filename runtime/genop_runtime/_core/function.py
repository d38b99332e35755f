"""The value of a function attr, and a backend's library of functions."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .. import dtypes
from .._c.ownership import ImmutableCWrapper
from .._values.traversal import topological_order
from ..dtypes import DType
from ..errors import ArgumentTypeError
from .operation import Operation
from .tensor import Tensor


@dataclass(frozen=True)
class Function(ImmutableCWrapper):
    """A traced function, made by `function` and registered wherever it is used."""

    name: str
    """Its name, which ends in a hash of the body."""
    input_dtypes: tuple[DType, ...]
    """The dtypes of its arguments."""
    output_dtypes: tuple[DType, ...]
    """The dtypes of its results."""
    definition: bytes = field(repr=False, compare=False)
    """A serialized FunctionDef."""
    callees: Mapping[str, Function] = field(repr=False, compare=False)
    """The functions that the body calls, by name."""
    is_stateful: bool = field(repr=False, compare=False)
    """Whether a call has side effects, or depends on more than its arguments."""
    captures: Sequence[Tensor] = field(default=(), repr=False)
    """The outer tensors that the body uses. The definition takes them last."""
    awaited: Sequence[Operation] = field(default=(), repr=False)
    """The outer operations that the body has control dependencies on."""
    cache: dict[type, Any] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )
    """Forms derived from its definition, by class. For the runtime's own use."""
    uses_other_devices: bool = field(default=False, repr=False, compare=False)
    """Whether it or a callee places an op on a device other than the first CPU."""

    def check_call(
        self, attr: str, inputs: Sequence[object], outputs: Sequence[object]
    ) -> None:
        """Raise unless the dtypes match the op's attrs. Eagerly, a mismatch aborts."""
        if attr == "cond":  # One result, of any dtype.
            outputs = self.output_dtypes[:1] or (dtypes.bool,)
        if (self.input_dtypes, self.output_dtypes) != (tuple(inputs), tuple(outputs)):
            raise ArgumentTypeError(
                f"{attr}: expected a function from {list(inputs)} to {list(outputs)}, "
                f"got one from {list(self.input_dtypes)} to {list(self.output_dtypes)}"
            )


class FunctionLibrary(dict[str, Function]):
    """The functions registered with a graph or an eager context, by name."""

    def add(self, function: Function, install: Callable[[bytes], None]) -> None:
        """Register the function and its callees, unless they are registered."""

        def callees(caller: Function) -> list[Function]:
            return [] if self._holds(caller) else list(caller.callees.values())

        for needed in topological_order([function], callees):
            if not self._holds(needed):
                install(needed.definition)  # Raises for a new body under a known name.
                self[needed.name] = needed

    def _holds(self, function: Function) -> bool:
        known = self.get(function.name)
        return known is not None and known.definition == function.definition

"""The interface between op functions and whatever carries them out."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, NamedTuple

from typing_extensions import TypeVar

from .._values.host import Array
from ..dtypes import DType
from ..errors import AbsentError, NoNodeError
from .op import Op, Plan, Result
from .operation import Operation
from .tensor import Tensor

if TYPE_CHECKING:
    from .._graph.backend import GraphBackend
    from .._graph.graph import Graph
    from .scope import Scope

Own = TypeVar("Own", bound=Tensor, default=Any)
"""The class of a backend's tensors."""


class Placement(NamedTuple):
    """What a scope adds to each of its ops."""

    prefix: bytes = b""
    device: bytes = b""
    control_inputs: tuple[Operation, ...] = ()
    colocations: tuple[Operation, ...] = ()


class Backend(ABC, Generic[Own]):
    """Adds ops to a graph, or runs them."""

    owner: object
    """What holds its tensors: a tensor with this `owner` needs no adopting."""
    root: object
    """The owner of the outermost backend that this one is nested in."""
    depth = 0
    """How many bodies and recordings it is nested in, its own included."""
    is_eager = False

    @abstractmethod
    def execute(
        self,
        scope: Scope,
        op: Op[Result],
        plan: Plan,
        name: bytes,
        operands: Sequence[Own | list[Own]],
    ) -> Result:
        """Carry out a call whose arguments have all been checked."""

    @abstractmethod
    def constant(self, scope: Scope, array: Array, dtype: DType, name: bytes) -> Own:
        """A tensor holding a copy of `array`."""

    @abstractmethod
    def adopt(self, scope: Scope, tensor: Tensor) -> Own:
        """The tensor of this backend that stands for `tensor`, or a refusal."""

    @abstractmethod
    def after(self, placement: Placement, ops: Sequence[object]) -> Placement:
        """`placement`, for ops that must also wait for `ops`."""

    @abstractmethod
    def beside(self, placement: Placement, ops: Sequence[object]) -> Placement:
        """`placement`, for ops that must be on the device of just these `ops`."""

    def fresh_prefix(self, base: str) -> str:
        """`base`, or a variation of it that was not given out before."""
        return base

    @property
    def nodes(self) -> GraphBackend:
        """What answers questions about the nodes behind its tensors."""
        raise NoNodeError("an eager result has no graph, name or operation")

    @property
    def graph(self) -> Graph:
        raise AbsentError("an EagerScope has no graph: use rt.Scope()")

"""The interface between op functions and what executes them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, NamedTuple

from typing_extensions import TypeVar

from ..base.dtypes import DType
from ..base.errors import AbsentError, NoNodeError
from ..op_defs.op import Op, Plan, Result
from ..values.host import Array
from .operation import Operation
from .tensor import Tensor

if TYPE_CHECKING:
    from .graph import Graph
    from .graph_backend import GraphBackend
    from .scope import Scope

Own = TypeVar("Own", bound=Tensor, default=Any)
"""The class of a backend's tensors."""


class Placement(NamedTuple):
    """The name prefix, device and dependencies that a scope gives each of its ops."""

    prefix: bytes = b""
    device: bytes = b""
    control_inputs: tuple[Operation, ...] = ()
    colocations: tuple[Operation, ...] = ()


class Backend(ABC, Generic[Own]):
    """Adds ops to a graph, or runs them."""

    owner: object
    """The graph or eager context of its tensors. Others' tensors need `capture`."""
    root: object
    """The owner of the outermost backend that this one is nested in."""
    depth = 0
    """The number of function bodies it is in, counting itself."""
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
        """Add or run an op whose arguments have been validated."""

    @abstractmethod
    def constant(self, scope: Scope, array: Array, dtype: DType, name: bytes) -> Own:
        """Return a tensor holding a copy of `array`.

        Args:
            name: Empty for an op's operand, which eagerly can stay on the host.
        """

    @abstractmethod
    def capture(self, scope: Scope, tensor: Tensor) -> Own:
        """Return this backend's equivalent of `tensor`, or raise if there is none."""

    @abstractmethod
    def wait_for(self, placement: Placement, ops: Sequence[object]) -> Placement:
        """Return `placement` with control dependencies on `ops` added."""

    @abstractmethod
    def colocate(self, placement: Placement, ops: Sequence[object]) -> Placement:
        """Return `placement` with `ops` as its colocation targets."""

    def fresh_prefix(self, base: str) -> str:
        """Return `base`, with a numeric suffix if it was returned before."""
        return base

    @property
    def nodes(self) -> GraphBackend:
        """The backend that can look up its tensors' nodes. Eagerly, this raises."""
        raise NoNodeError("an eager result has no graph, name or operation")

    @property
    def graph(self) -> Graph:
        raise AbsentError("an EagerScope has no graph: use rt.Scope()")

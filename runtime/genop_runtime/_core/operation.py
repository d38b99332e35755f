"""Operation: a graph's node, and the result of an op without outputs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import protos
from .._c.ownership import ImmutableCWrapper
from .._values.host import Value
from ..errors import Error, NoNodeError

if TYPE_CHECKING:
    from .._graph.graph import Graph
    from .tensor import Tensor


class Operation(ImmutableCWrapper):
    """A node of a graph. Of an op that ran eagerly, only its `type` remains."""

    __slots__ = ("owner",)

    owner: object

    @property
    def type(self) -> str:
        """The op's name in the registry, such as "MatMul"."""
        raise self._no_node()

    @property
    def graph(self) -> Graph:
        """The graph that holds the node."""
        raise self._no_node()

    @property
    def name(self) -> str:
        """The node's name, unique in its graph."""
        raise self._no_node()

    @property
    def device(self) -> str:
        """The requested device, or "" if TensorFlow is to choose."""
        raise self._no_node()

    @property
    def inputs(self) -> list[Tensor]:
        """Its input tensors, with lists flattened."""
        raise self._no_node()

    @property
    def outputs(self) -> list[Tensor]:
        """Its output tensors, with lists flattened."""
        raise self._no_node()

    @property
    def control_inputs(self) -> list[Operation]:
        """The operations that this one waits for, sorted by name."""
        raise self._no_node()

    @property
    def control_outputs(self) -> list[Operation]:
        """The operations that wait for this one, sorted by name."""
        raise self._no_node()

    @property
    def node_def(self) -> protos.NodeDef:
        """A copy of the operation's NodeDef message."""
        raise self._no_node()

    def attr(self, name: str) -> Value:
        """Return an attr's value, in the form that op functions take.

        A string is `bytes` only if it is not UTF-8; an imported function is its name.
        """
        raise self._no_node()

    def input_list_length(self, arg: str) -> int:
        """Return the number of tensors in the input that the OpDef calls `arg`."""
        raise self._no_node()

    def output_list_length(self, arg: str) -> int:
        """Return the number of tensors in the output that the OpDef calls `arg`."""
        raise self._no_node()

    def _no_node(self) -> Error:
        return NoNodeError(f"{self.type} ran eagerly and left no node to inspect")

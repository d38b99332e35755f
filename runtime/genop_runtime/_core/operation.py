"""Operation: what both backends give for an op without outputs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import protos
from .._c.ownership import View
from .._values.host import Value
from ..errors import Error, NoNodeError

if TYPE_CHECKING:
    from .._graph.graph import Graph
    from .tensor import Tensor


class Operation(View):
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
        """The tensors that it reads, with each list spread out."""
        raise self._no_node()

    @property
    def outputs(self) -> list[Tensor]:
        """The tensors that it gives, with each list spread out."""
        raise self._no_node()

    @property
    def control_inputs(self) -> list[Operation]:
        """The operations that this one waits for, by name."""
        raise self._no_node()

    @property
    def control_outputs(self) -> list[Operation]:
        """The operations that wait for this one, by name."""
        raise self._no_node()

    @property
    def node_def(self) -> protos.NodeDef:
        """A copy of the operation's NodeDef message."""
        raise self._no_node()

    def attr(self, name: str) -> Value:
        """An attr's value, in the form in which op functions take it.

        A string is `bytes` only if it is not UTF-8; an imported function is its name.
        """
        raise self._no_node()

    def input_list_length(self, arg: str) -> int:
        """How many tensors the input that the OpDef calls `arg` has."""
        raise self._no_node()

    def output_list_length(self, arg: str) -> int:
        """How many tensors the output that the OpDef calls `arg` has."""
        raise self._no_node()

    def _no_node(self) -> Error:
        return NoNodeError(f"{self.type} ran eagerly and left no node to inspect")

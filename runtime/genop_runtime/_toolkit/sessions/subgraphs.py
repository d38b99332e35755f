"""The nodes that a step runs, and the steps that would run them wrongly."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from ..._binding import Graph, Operation, Tensor
from ..._binding.base import dtypes
from ..._binding.base.errors import UnimplementedError
from ..._binding.base.traversal import reachable
from ..._binding.c.tf_graph import Node, name_of, type_of
from ..._binding.running.steps import Step
from ..._binding.values.op_traits import CONSTANTS, LOWERING_ATTRS
from ..control_flow.dependencies import functions_of, holds_mark, op_types
from ..support.markers import REREAD


class Subgraph(Step):
    """A step that knows its nodes. It raises if their result could be wrong.

    Args:
        is_pruned: Whether the session prunes the graph before it lowers control flow.
    """

    def __init__(
        self,
        graph: Graph,
        fetches: Iterable[object],
        feeds: Iterable[object],
        targets: Iterable[object] = (),
        labels: Sequence[str] = (),
        *,
        is_pruned: bool = False,
    ) -> None:
        super().__init__(graph, fetches, feeds, targets, labels)
        self.lowered_feeds = [x.name for x in self.fed if _is_bypassed(x)]
        if self.lowered_feeds and not is_pruned:
            raise UnimplementedError(
                f"cannot feed {self.lowered_feeds[0]!r}, since its node may span "
                "devices: let other ops read an identity of it, and feed that"
            )
        operation = self._backend.operation
        no_ops = (node for node in self.nodes if type_of(node) == "NoOp")
        marks = [operation(node) for node in no_ops if REREAD in name_of(node)]
        state = self._backend.owner
        holders = [operation(node) for node in self.nodes if holds_mark(state, node)]
        self.rereads_variables = bool(marks)
        if marks or holders:
            from ..gradients.races import require_no_race

            require_no_race([*map(operation, self.nodes)], marks, holders, {*self.fed})

    @property
    def roots(self) -> list[Node]:
        """The nodes that it fetches from or targets."""
        targets = [op.node for op in self.operations]
        return targets + [x.output[0] for x in self.computed]

    @cached_property
    def nodes(self) -> list[Node]:
        """The nodes that it runs, given its feeds."""
        state, fed = self._backend.owner, {tensor.output for tensor in self.fed}

        def sources(node: Node) -> list[Node]:
            inputs = [output[0] for output in state.inputs(node) if output not in fed]
            return inputs + state.control_inputs(node)

        return list(reachable(self.roots, sources))

    @cached_property
    def op_types(self) -> set[str]:
        """The types of those nodes, and of the nodes in their functions."""
        state = self._backend.owner
        return {op_type for node in self.nodes for op_type in op_types(state, node)}

    @cached_property
    def is_sized_by_values(self) -> bool:
        """Whether its work may depend on the values in tensors, beyond their shapes."""
        state, operation = self._backend.owner, self._backend.operation
        return any(
            functions_of(state, node) or _is_sized_by_values(operation(node))
            for node in self.nodes
        )


def has_fixed_size(x: Tensor) -> bool:
    is_static = (shape := x.shape) is not None and None not in shape
    return is_static and x.dtype not in (dtypes.string, dtypes.variant)


def _is_sized_by_values(node: Operation) -> bool:
    if node.type.startswith(("Save", "WriteFile")):  # A file may be slow, or a pipe.
        return True
    if all(map(has_fixed_size, node.outputs)):
        return False
    varying = {x.dtype for x in node.inputs if x.op.type not in CONSTANTS}
    # Only a range takes its size from floats.
    return "Range" in node.type or not varying <= dtypes.FLOATING | dtypes.COMPLEX


def _is_bypassed(x: Tensor) -> bool:
    """Whether lowering rewires the consumers of `x`, which then miss a fed value."""
    attr = LOWERING_ATTRS.get(x.op.type)
    return bool(attr and x.consumers and x.op.node_def.attr[attr].b)

"""Refusing the nodes that a model's session could not place.

That session places its whole graph, so that Grappler optimizes it, and a node cannot be
removed. One without a kernel would put the model's variables out of reach.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from ..._binding import protos
from ..._binding.base.dtype import REF_OFFSET, from_code, listing
from ..._binding.base.errors import InvalidArgumentError, NotFoundError
from ..._binding.c.tf_graph import EncodedAttr, Node, Output, dtype_code
from ..._binding.graphs.state import GraphState
from ..._binding.protos.graph_defs import function_attrs, function_bodies
from ..._binding.values.op_traits import LOWERING_ATTRS
from ..c.tf_kernels import cached_op_def, kernels
from ..control_flow.function import find_function
from ..support.markers import MUST_COMPILE

_OTHER_TASK = re.compile(r"/job:(?!(localhost|\*)(/|$))|/(replica|task):(?![0*](/|$))")

_kernels = cache(kernels)


class ModelGraphState(GraphState):
    device_types: Collection[str] = ()
    """Those of the model's session. Until it has one, nothing is checked."""

    def add_node(
        self,
        op_type: bytes,
        name: bytes,
        inputs: Sequence[Output | list[Output]],
        attrs: Iterable[EncodedAttr],
        device: bytes,
        *others: Any,
    ) -> Node:
        node = protos.new("NodeDef", op=op_type, device=device)
        for key, value in (attrs := list(attrs)):
            if key != b"value":  # A constant's can be large.
                node.attr[key.decode()].ParseFromString(value)
        if not self.has_function(node.op):
            for arg, x in zip(cached_op_def(node.op).input_arg, inputs):
                for each in x if isinstance(x, list) else [x]:
                    if arg.type_attr:
                        node.attr[arg.type_attr].type = dtype_code(each) % REF_OFFSET
        self._require_placeable([node], {})
        return super().add_node(op_type, name, inputs, attrs, device, *others)

    def check_import(self, graph_def: protos.GraphDef) -> None:
        if self.device_types:
            self._require_placeable(graph_def.node, function_bodies(graph_def))

    def _require_placeable(
        self,
        nodes: Iterable[protos.NodeDef],
        bodies: Mapping[str, Iterable[protos.NodeDef]],
    ) -> None:
        """Raise unless each node has a kernel and a task. Its device may be absent."""
        pending, seen = list(nodes), set[str]()
        for node in pending:
            if _OTHER_TASK.search(node.device):
                raise InvalidArgumentError(f"a model has no task {node.device}")
            if _is_lowered(node):
                for name in {*function_attrs(node)} - seen:
                    seen.add(name)
                    pending += bodies[name] if name in bodies else self._body(name)
            elif not (node.op in bodies or self.has_function(node.op)):
                _require_kernel(node, self.device_types)

    def _body(self, name: str) -> Iterable[protos.NodeDef]:
        function: protos.FunctionDef
        function = protos.parse("FunctionDef", find_function(self, name).definition)
        return function.node_def


def _is_lowered(node: protos.NodeDef) -> bool:
    """Whether its functions' nodes will be placed with the graph's own."""
    lower = node.attr.get(LOWERING_ATTRS.get(node.op, ""))
    return bool(lower and lower.b and MUST_COMPILE not in node.attr)


def _require_kernel(node: protos.NodeDef, device_types: Collection[str]) -> None:
    defaults = {x.name: x.default_value for x in cached_op_def(node.op).attr}
    values = defaults | dict(node.attr)
    types = {k: {x.type, *x.list.type} - {0} for k, x in values.items()}
    label = values["_kernel"].s.decode() if "_kernel" in values else ""
    for kernel in _kernels(node.op):
        if kernel.device_type in (*device_types, "DEFAULT") and kernel.label == label:
            allowed = (
                (x.name, {*x.allowed_values.list.type}) for x in kernel.constraint
            )
            if all(types.get(name, set()) <= codes for name, codes in allowed if codes):
                return
    names = listing(map(from_code, sorted(set().union(*types.values()))))
    raise NotFoundError(
        f"{node.op} has no kernel for {names or 'this machine'}, and would make "
        "every run of the model fail"
    )

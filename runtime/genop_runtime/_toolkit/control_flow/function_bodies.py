"""A function's nodes as plain data, with every call replaced by its callee's nodes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from ..._binding import DType, protos
from ..._binding.base.dtype import from_code
from ..._binding.base.errors import NotFoundError
from ..._binding.protos.graph_defs import (
    data_inputs,
    functions_in,
    output_groups,
    source_node,
)
from ..._binding.values.op_traits import CALLS, STATEFUL_CALL
from ..c.tf_kernels import cached_op_def
from ..support.markers import MUST_COMPILE
from ..support.ordering import topological_order
from .function import GraphFunction


@dataclass(frozen=True, eq=False)
class BodyTensor:
    """An argument of a FunctionBody, or an output of one of its nodes."""

    dtype: DType
    node: BodyNode | None = None
    index: int = 0


@dataclass(frozen=True, eq=False)
class BodyNode:
    """A node of a FunctionBody."""

    name: str
    type: str
    attrs: Mapping[str, protos.AttrValue]
    inputs: Sequence[BodyTensor]
    find_function: Callable[[str], GraphFunction]
    control_inputs: Sequence[BodyNode | BodyTensor] = ()
    device: str = ""
    is_compiled: bool = False
    """Whether it came from a function that XLA compiles."""

    @property
    def op_def(self) -> protos.OpDef:
        return _find_op_def(self.type, self.find_function)

    @cached_property
    def functions(self) -> list[GraphFunction]:
        """The functions that its attrs name, in the OpDef's order."""
        names = (a.name for a in self.op_def.attr if "func" in a.type)
        called = functions_in(self.attrs[name] for name in names if name in self.attrs)
        return list(map(self.find_function, called))

    @property
    def must_compile(self) -> bool:
        """Whether it calls a function that XLA must compile."""
        return MUST_COMPILE in self.attrs and self.attrs[MUST_COMPILE].b


class FunctionBody:
    """Nodes in topological order, from some arguments to some results."""

    def __init__(self, input_dtypes: Iterable[DType]) -> None:
        self.arguments = [BodyTensor(d, index=i) for i, d in enumerate(input_dtypes)]
        self.nodes: list[BodyNode] = []
        self.results: list[BodyTensor] = []

    @classmethod
    def of_function(cls, function: GraphFunction) -> Self:
        """Return the body of a call of `function`, which is parsed only once."""
        if cls not in function.cache:
            body, attrs = cls(function.input_dtypes), call_attrs(function)
            call = BodyNode(
                "call", STATEFUL_CALL, attrs, body.arguments, lambda _: function
            )
            body.results = body.add(call, function.output_dtypes)
            function.cache[cls] = body
        known: Self = function.cache[cls]
        return known

    def add(self, node: BodyNode, output_dtypes: Iterable[DType]) -> list[BodyTensor]:
        """Append a node, or the nodes that it calls, and return its outputs."""
        if node.type in CALLS:
            # XLA's results can differ from the kernels', so a compiled call stays a
            # call. It is made stateful, since constant folding would bypass XLA.
            is_kept = node.must_compile
            node = replace(node, type=STATEFUL_CALL) if is_kept else self._inline(node)
        self.nodes.append(node)
        return [BodyTensor(dtype, node, i) for i, dtype in enumerate(output_dtypes)]

    def add_all(
        self,
        node_defs: Iterable[protos.NodeDef],
        tensors: dict[str, BodyTensor],
        call: BodyNode,
    ) -> dict[str, BodyNode | BodyTensor]:
        """Append the nodes that `call` runs.

        Args:
            tensors: Tensors by input name. The nodes' outputs are added to it.

        Returns:
            What a control input means, by name. Under "" is the NoOp that all side
            effects wait for.
        """
        # As in a call, no side effect may happen before the arguments are ready.
        ready = *call.control_inputs, *(x for x in call.inputs if not x.dtype.is_opaque)
        start = BodyNode(
            f"{call.name}/start", "NoOp", {}, (), call.find_function, ready
        )
        self.add(start, ())
        added: dict[str, BodyNode | BodyTensor] = {**tensors, "": start}
        by_name = {proto.name: proto for proto in node_defs}
        prefix = call.name[: call.name.rfind("/") + 1]
        is_compiled = call.is_compiled or call.must_compile

        def sources(name: str) -> list[str]:
            edges = (edge for edge in by_name[name].input if edge not in tensors)
            return [source for source in map(source_node, edges) if source in by_name]

        for name in topological_order(by_name, sources):
            proto = by_name[name]
            op_def = _find_op_def(proto.op, call.find_function)
            inputs = [tensors[edge] for edge in data_inputs(proto)]
            control_inputs = [added[edge[1:]] for edge in proto.input[len(inputs) :]]
            if op_def.is_stateful or any(arg.is_ref for arg in op_def.input_arg):
                control_inputs.append(start)
            node = BodyNode(
                *(prefix + name, proto.op, proto.attr, inputs, call.find_function),
                *(control_inputs, proto.device or call.device, is_compiled),
            )
            groups = output_groups(proto, op_def)
            codes = [code for group in groups.values() for code in group]
            outputs = self.add(node, map(from_code, codes))
            # A function names a tensor "node:output:index", and a graph "node:index".
            edges = [f"{name}:{k}:{i}" for k in groups for i in range(len(groups[k]))]
            for index, (edge, y) in enumerate(zip(edges, outputs)):
                in_graph = f"{name}:{index}" if index else name
                tensors[edge] = tensors.setdefault(in_graph, y)  # Unless it is fed.
            added[name] = self.nodes[-1] if self.nodes else node
        return added

    def _inline(self, call: BodyNode) -> BodyNode:
        """Append a callee's nodes. Return, unappended, the node to replace the call."""
        [callee] = call.functions
        definition = protos.parse("FunctionDef", callee.definition)
        signature = definition.signature
        tensors = {arg.name: x for arg, x in zip(signature.input_arg, call.inputs)}
        inside = replace(call, find_function=callee.callees.__getitem__)
        added = self.add_all(definition.node_def, tensors, inside)
        results = [tensors[definition.ret[arg.name]] for arg in signature.output_arg]
        return replace(
            call,
            type="IdentityN" if results else "NoOp",
            attrs={"T": _types(y.dtype for y in results)} if results else {},
            inputs=results,
            control_inputs=[added[n] for n in ("", *definition.control_ret.values())],
        )


def call_attrs(function: GraphFunction) -> dict[str, protos.AttrValue]:
    """Return the attrs of a call of `function`, including `_XlaMustCompile`."""
    attrs = {
        "f": protos.new("AttrValue", func={"name": function.name}),
        "Tin": _types(function.input_dtypes),
        "Tout": _types(function.output_dtypes),
    }
    own = protos.parse("FunctionDef", function.definition).attr
    return attrs | {name: own[name] for name in [MUST_COMPILE] if name in own}


def _types(items: Iterable[DType]) -> protos.AttrValue:
    return protos.new("AttrValue", list={"type": [dtype.code for dtype in items]})


def _find_op_def(
    op_type: str, find_function: Callable[[str], GraphFunction]
) -> protos.OpDef:
    try:
        return cached_op_def(op_type)
    except NotFoundError:  # TF1 calls a function by using its name as the op's.
        return protos.parse("FunctionDef", find_function(op_type).definition).signature

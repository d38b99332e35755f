"""Function bodies with their calls inlined, and which resources they read and write.

See Note [Recomputation in the backward pass].
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from .. import Call, DType, Function, Tensor, dtypes, protos
from .._values.op_traits import BRANCHES, CALLS, LOOPS, traits
from .._values.traversal import reachable, topological_order
from ..errors import UnimplementedError
from ..protos.graphs import data_inputs, functions_in, output_groups, source_node
from ..registry import op_def
from .registry import OVERRIDE


@dataclass(frozen=True, eq=False)
class BodyTensor:
    """An argument of a FunctionBody, or an output of one of its nodes."""

    dtype: DType
    node: BodyNode | None = None
    index: int = 0

    @property
    def is_handle(self) -> bool:
        return self.dtype is dtypes.resource


@dataclass(frozen=True, eq=False)
class BodyNode:
    """A node of a FunctionBody."""

    type: str
    attrs: Mapping[str, protos.AttrValue]
    inputs: list[BodyTensor]
    find_function: Callable[[str], Function]

    @cached_property
    def functions(self) -> list[Function]:
        names = (a.name for a in op_def(self.type).attr if a.name in self.attrs)
        called = functions_in(self.attrs[name] for name in names)
        return list(map(self.find_function, called))

    @cached_property
    def bodies(self) -> list[FunctionBody]:
        """The branches of an If or Case, or the cond and body of a While."""
        functions = self.functions if self.type in BRANCHES + LOOPS else []
        return list(map(FunctionBody.of_function, functions))

    @property
    def body_inputs(self) -> Sequence[BodyTensor]:
        """The inputs that it passes to its bodies: all but a branch's selector."""
        return self.inputs[self.type in BRANCHES :]

    def handles(self, of: Callable[[FunctionBody], Iterable[int]]) -> list[BodyTensor]:
        """Return its resource inputs; if it has bodies, those at indices `of(body)`."""
        if self.bodies:
            return [self.body_inputs[i] for body in self.bodies for i in of(body)]
        return [x for x in self.inputs if x.is_handle]


class FunctionBody:
    """A function's nodes in topological order, with calls inlined and no Identity."""

    def __init__(self, input_dtypes: Iterable[DType]) -> None:
        self.arguments = [BodyTensor(d, index=i) for i, d in enumerate(input_dtypes)]
        self.nodes: list[BodyNode] = []
        self.results: list[BodyTensor] = []

    @classmethod
    def of_function(cls, function: Function) -> FunctionBody:
        body = cls(function.input_dtypes)
        body.results = body._inline(function, body.arguments)
        return body

    @classmethod
    def of_call(cls, call: Call) -> FunctionBody:
        body = cls(x.dtype for x in call.inputs)
        node = BodyNode(call.type, call.attrs, body.arguments, call.find_function)
        body.results = body._add(node, [y.dtype for y in call.outputs])
        return body

    def nodes_for(self, results: Iterable[BodyTensor]) -> list[BodyNode]:
        """Return the nodes that `results` depend on through data edges, in order."""
        needed = reachable(_producers(results), lambda node: _producers(node.inputs))
        return [node for node in self.nodes if node in needed]

    def reads_for(self, results: Iterable[BodyTensor]) -> set[int]:
        """Return the indices of the resource arguments that `results` depend on.

        Raises UnimplementedError if they depend on any other state.
        """
        handles = []
        for node in self.nodes_for(results):
            if not node.bodies and not traits(node.type).is_read_only:
                stateful = (function.is_stateful for function in node.functions)
                if op_def(node.type).is_stateful or any(stateful):
                    raise UnimplementedError(
                        f"its body must be computed again, and {node.type} would not "
                        "give the same result: move that op out, and pass its result in"
                    )
            handles += node.handles(lambda body: body.reads)
        return _argument_indices(handles)

    @cached_property
    def reads(self) -> set[int]:
        return self.reads_for(self.results)

    @cached_property
    def writes(self) -> set[int]:
        """The indices of the resource arguments that it may write."""
        writers = (node for node in self.nodes if not traits(node.type).is_read_only)
        return _argument_indices(
            x for node in writers for x in node.handles(lambda b: b.writes)
        )

    @cached_property
    def variables(self) -> dict[int, DType]:
        """By index, the dtype of each variable argument that it reads."""
        reads = [
            (node.body_inputs[i], dtype)
            for node in self.nodes
            for body in node.bodies
            for i, dtype in body.variables.items()
        ] + [
            (node.inputs[0], dtypes.from_code(node.attrs["dtype"].type))
            for node in self.nodes
            if traits(node.type).is_read_only and "dtype" in node.attrs
        ]
        return {i: dtype for x, dtype in reads for i in _argument_indices([x])}

    @cached_property
    def loop_vars(self) -> list[int]:
        """For a loop's body, the indices of the arguments that are not invariant."""
        return [i for i, x in enumerate(self.arguments) if self.results[i] is not x]

    def _inline(self, function: Function, args: list[BodyTensor]) -> list[BodyTensor]:
        definition = protos.parse("FunctionDef", function.definition)
        signature = definition.signature
        nodes = {node.name: node for node in definition.node_def}
        values = {arg.name: x for arg, x in zip(signature.input_arg, args)}

        def producers(name: str) -> list[str]:  # Inputs are "node:output:index".
            return [source_node(x) for x in data_inputs(nodes[name]) if ":" in x]

        for name in topological_order(nodes, producers):
            proto, inputs = nodes[name], [values[x] for x in data_inputs(nodes[name])]
            groups = output_groups(proto, op_def(proto.op))
            names = [f"{name}:{k}:{i}" for k in groups for i in range(len(groups[k]))]
            node = BodyNode(proto.op, proto.attr, inputs, function.callees.__getitem__)
            codes = [code for group in groups.values() for code in group]
            values.update(zip(names, self._add(node, map(dtypes.from_code, codes))))
        return [values[definition.ret[arg.name]] for arg in signature.output_arg]

    def _add(self, node: BodyNode, output_dtypes: Iterable[DType]) -> list[BodyTensor]:
        if node.type in CALLS:
            return self._inline(node.functions[0], node.inputs)
        if traits(node.type).is_identity and OVERRIDE not in node.attrs:
            return list(node.inputs)
        self.nodes.append(node)
        outputs = [BodyTensor(dtype, node, i) for i, dtype in enumerate(output_dtypes)]
        if node.type in LOOPS:
            loop_vars = set(node.bodies[1].loop_vars)
            pairs = zip(node.inputs, outputs)
            return [y if y.index in loop_vars else x for x, y in pairs]
        return outputs


def written_handles(call: Call) -> set[Tensor]:
    """Return the handles of the resources that a call may write."""
    if not any(x.dtype is dtypes.resource for x in call.inputs):
        return set()
    return {call.inputs[i] for i in FunctionBody.of_call(call).writes}


def _producers(values: Iterable[BodyTensor]) -> list[BodyNode]:
    return [value.node for value in values if value.node]


def _argument_indices(handles: Iterable[BodyTensor]) -> set[int]:
    """Return the indices of the arguments that these handles may alias."""

    def handle_inputs(handle: BodyTensor) -> list[BodyTensor]:
        return [x for x in handle.node.inputs if x.is_handle] if handle.node else []

    return {x.index for x in reachable(list(handles), handle_inputs) if not x.node}

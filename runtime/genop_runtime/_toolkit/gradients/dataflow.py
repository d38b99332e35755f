"""Dataflow analysis of function bodies: what they compute, read and write.

See Note [Recomputation in the backward pass].
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from ..._binding import DType
from ..._binding.base import dtypes
from ..._binding.base.dtype import from_code
from ..._binding.base.errors import UnimplementedError
from ..._binding.base.traversal import reachable
from ..._binding.values.op_traits import ANONYMOUS, BRANCHES, CALLS, FILE_READERS, LOOPS
from ..control_flow.function_bodies import BodyNode, BodyTensor, FunctionBody
from ..support.markers import OVERRIDE
from ..support.op_kinds import IDENTITIES, READ_ONLY
from .call import Call

Resource = int | bytes
"""A resource in a body: the index of the argument, or its `shared_name`."""

BUILD_HINT = "or, for a model's signature or function, use its `build` method"


class DataflowBody(FunctionBody):
    """A body without control edges or identities. Invariants bypass their loops."""

    @classmethod
    def of_call(cls, call: Call) -> DataflowBody:
        body = cls(x.dtype for x in call.inputs)
        node = BodyNode(
            "call", call.type, call.attrs, body.arguments, call.find_function
        )
        if call.type in CALLS:
            return cls.of_function(node.functions[0])
        body.results = body.add(node, [y.dtype for y in call.outputs])
        return body

    def add(self, node: BodyNode, output_dtypes: Iterable[DType]) -> list[BodyTensor]:
        if node.type in CALLS:
            node = self._inline(node)
        if node.type in IDENTITIES and OVERRIDE not in node.attrs:
            return list(node.inputs)
        if node.control_inputs:
            node = replace(node, control_inputs=())
        outputs = super().add(node, output_dtypes)
        if node.type in LOOPS:
            var_indices = set(nested_bodies(node)[1].var_indices)
            pairs = zip(node.inputs, outputs)
            return [y if y.index in var_indices else x for x, y in pairs]
        return outputs

    def nodes_for(self, results: Iterable[BodyTensor]) -> list[BodyNode]:
        """Return the nodes that `results` depend on, in order."""
        needed = reachable(_producers(results), lambda node: _producers(node.inputs))
        return [node for node in self.nodes if node in needed]

    def reads_for(self, results: Iterable[BodyTensor]) -> set[Resource]:
        """Return the resources that `results` depend on.

        Raises UnimplementedError if computing them again could give other values.
        """
        handles = []
        for node in self.nodes_for(results):
            # XLA draws other numbers than a kernel does from the same seed.
            is_xla_random = node.is_compiled and _has_stateless_random(node)
            may_differ = is_xla_random or node.type in FILE_READERS
            if may_differ or (not nested_bodies(node) and _has_effects(node)):
                raise UnimplementedError(
                    f"its body must be computed again, and {node.type} would not give "
                    f"the same result: compute it outside and pass it in, {BUILD_HINT}"
                )
            handles += _handles(node, lambda body: body.reads)
        return body_resources(handles)

    @cached_property
    def reads(self) -> set[Resource]:
        return self.reads_for(self.results)

    @cached_property
    def writes(self) -> set[Resource]:
        """The resources that it may write."""
        writers = [n for n in self.nodes if n.functions or _has_effects(n)]
        inner = (body for node in writers for body in nested_bodies(node))
        named = {r for body in inner for r in body.writes if isinstance(r, bytes)}
        handles = (x for node in writers for x in _handles(node, lambda b: b.writes))
        return named | body_resources(handles)

    @cached_property
    def is_pure(self) -> bool:
        """Whether running it has no side effects."""
        return all(
            all(b.is_pure for b in inner) if inner else not _has_effects(node)
            for node, inner in zip(self.nodes, map(nested_bodies, self.nodes))
        )

    @cached_property
    def variable_dtypes(self) -> dict[int, DType]:
        """By index, the dtype of each variable argument that it reads."""
        reads = [
            (body_inputs(node)[i], dtype)
            for node in self.nodes
            for body in nested_bodies(node)
            for i, dtype in body.variable_dtypes.items()
        ] + [
            (node.inputs[0], from_code(node.attrs["dtype"].type))
            for node in self.nodes
            if node.type in READ_ONLY and "dtype" in node.attrs
        ]
        return {
            i: d for x, d in reads for i in body_resources([x]) if isinstance(i, int)
        }

    @cached_property
    def var_indices(self) -> list[int]:
        """For a loop's body, the indices of the arguments that are not invariant."""
        return [i for i, x in enumerate(self.arguments) if self.results[i] is not x]


def nested_bodies(node: BodyNode) -> list[DataflowBody]:
    """Return the branches of an If or Case, or the cond and body of a While."""
    functions = node.functions if node.type in BRANCHES + LOOPS else []
    return list(map(DataflowBody.of_function, functions))


def body_inputs(node: BodyNode) -> Sequence[BodyTensor]:
    """Return the inputs that a node passes to its bodies: no predicate or index."""
    return node.inputs[1:] if node.type in BRANCHES else node.inputs


def _has_effects(node: BodyNode) -> bool:
    is_stateful = node.op_def.is_stateful or any(f.is_stateful for f in node.functions)
    return is_stateful and node.type not in READ_ONLY


def _has_stateless_random(node: BodyNode) -> bool:
    """Return whether a node, or any in its bodies, is a stateless random op."""
    if inner := nested_bodies(node):
        return any(_has_stateless_random(x) for body in inner for x in body.nodes)
    return node.type.startswith("Stateless")


def _handles(
    node: BodyNode, used: Callable[[DataflowBody], Iterable[Resource]]
) -> list[BodyTensor]:
    """Return a node's resource inputs or, if it has bodies, those that they use."""
    if not (inner := nested_bodies(node)):
        return [x for x in node.inputs if x.dtype is dtypes.resource]
    inputs = body_inputs(node)
    return [inputs[i] for body in inner for i in used(body) if isinstance(i, int)]


def _producers(values: Iterable[BodyTensor]) -> list[BodyNode]:
    return [value.node for value in values if value.node]


def body_resources(handles: Iterable[BodyTensor]) -> set[Resource]:
    """Return the resources that these handles may refer to."""

    def sources(x: BodyTensor) -> list[BodyTensor]:
        return (
            [each for each in x.node.inputs if each.dtype.is_opaque] if x.node else []
        )

    found: set[Resource] = set()
    for x in reachable(list(handles), sources):
        if not x.node:
            found.add(x.index)
        elif "shared_name" in x.node.attrs:
            found.add(x.node.attrs["shared_name"].s)
    return found - {b"", ANONYMOUS}

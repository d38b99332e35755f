"""Adding the nodes of a model's signatures and functions to its graph."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice, repeat
from typing import TYPE_CHECKING, cast

from ..._binding import Graph, Operation, Scope, Tensor
from ..._binding.base import dtypes
from ..._binding.base.dtype import REF_OFFSET
from ..._binding.base.errors import (
    ArgumentTypeError,
    Error,
    InvalidArgumentError,
    UnimplementedError,
)
from ..._binding.c.tf_graph import dtype_code
from ..._binding.core.arguments import as_tensor
from ..._binding.core.deferred import UnbuiltTensor
from ..._binding.core.graph import backend_of
from ..._binding.core.scope_stack import innermost
from ..._binding.graphs.state import GraphState
from ..._binding.values.host import Value
from ..._binding.values.nests import map_structure
from ..._binding.values.op_traits import CONSTANTS, FRAME_ENTRIES, PLACEHOLDERS
from ..._binding.values.shapes import is_compatible
from .. import ops
from ..control_flow.dependencies import predecessors
from ..control_flow.function import GraphFunction, find_function
from ..control_flow.function_bodies import BodyNode, FunctionBody
from ..control_flow.inlining import Inliner
from ..formats.specs import LEAF_TYPES, Structure, TensorSpec, components_in
from ..support.op_kinds import REF_VARIABLES
from ..support.ordering import topological_order

if TYPE_CHECKING:
    from .signatures import Signature


def checked_scope(scope: Scope, graph: Graph) -> Scope:
    """Return the scope to build in, which is of the model's graph or a body in it."""
    if not isinstance(scope, Scope):
        raise ArgumentTypeError(f"expected a Scope, got {scope!r}")
    if scope.backend.is_eager:
        raise InvalidArgumentError(
            "an EagerScope has no graph to build in: call this with arrays, or use "
            "rt.Scope(model.graph)"
        )
    root = scope.backend.root
    if isinstance(root, GraphState) and root is not backend_of(graph).owner:
        raise InvalidArgumentError(
            "the scope is of another graph than the model's, which holds its state: "
            "use rt.Scope(model.graph)"
        )
    return innermost(scope)


def arguments(
    scope: Scope,
    specs: Sequence[TensorSpec],
    values: Sequence[object],
    labels: Sequence[str],
) -> list[Tensor]:
    """Convert and check arguments. What is unknown now is checked in each run."""
    scope, tensors = scope.sub_scope("arguments"), []  # Leave the nodes' names free.
    for spec, value, label in zip(specs, values, labels, strict=True):
        try:
            tensors.append(x := as_tensor(scope, value, spec.dtype))
            if spec.dtype not in (x.dtype, None):
                raise ArgumentTypeError(f"expected {spec.dtype}, got {x.dtype}")
            if not is_compatible(spec.shape, x.shape):
                raise InvalidArgumentError(
                    f"expected shape {spec.shape}, got {x.shape}"
                )
        except Error as error:
            raise error.within(label) from None
    # With a node between, a run can still feed the caller's tensor.
    return [ops.ensure_shape(scope, x, spec.shape) for x, spec in zip(tensors, specs)]


def build_function(
    scope: Scope, function: GraphFunction, inputs: Sequence[Tensor], result: Structure
) -> Value:
    body, inliner = FunctionBody.of_function(function), Inliner(scope, inputs)
    last = inliner.add_body(body)
    return _pack(result, map(inliner.tensor, body.results)) if body.results else last


def build_signature(
    scope: Scope, signature: Signature, graph: Graph, values: Callable[[], list[object]]
) -> dict[str, Tensor]:
    """Copy a signature's nodes into `scope`.

    Args:
        values: Returns a value for each component of each input. It is a callable so
            that the scope can defer its errors.
    """
    scope, outputs = checked_scope(scope, graph), dict(signature.outputs)
    try:
        scope.error_state.check()
        if not outputs:
            raise UnimplementedError(f"{signature.key} has no output to run it by")
        fed = [(k, x) for k, spec in signature.inputs.items() for x in spec.components]
        specs, labels = [x for _, x in fed], [f"{signature.key}: {k}" for k, _ in fed]
        inputs = arguments(scope, specs, values(), labels)
        originals = {graph.tensor(spec.name): x for spec, x in zip(specs, inputs)}
        ys = [graph.tensor(spec.name) for spec in components_in(outputs)]
        result = _pack(outputs, iter(_copy_subgraph(scope, originals, ys)))
    except Error as error:
        scope.error_state.raise_or_defer(error, "build")
        result = unbuilt(scope, outputs)
    return cast(dict[str, Tensor], result)


def unbuilt(scope: Scope, result: Structure) -> Value:
    """Return dummies in the structure of a result, after a deferred error."""
    return _pack(result, repeat(UnbuiltTensor(scope)))


def _copy_subgraph(
    scope: Scope, inputs: Mapping[Tensor, Tensor], outputs: Sequence[Tensor]
) -> list[Tensor]:
    """Copy the nodes between the keys of `inputs` and `outputs`, inlining calls."""

    def sources(op: Operation) -> list[Operation]:
        return [] if _is_shared(op) else predecessors(op, inputs)

    needed = topological_order((y.op for y in outputs if y not in inputs), sources)
    copied = [op for op in needed if not _is_shared(op)]
    if any(op.type in FRAME_ENTRIES for op in copied):
        raise UnimplementedError(
            "it has a TF1 loop, which cannot be copied: use its own tensors, or "
            "graph.import_graph_def"
        )
    shared = {x: x for op in needed if _is_shared(op) for x in op.outputs} | {**inputs}
    body = FunctionBody(x.dtype for x in shared)
    tensors = {x.name.removesuffix(":0"): a for x, a in zip(shared, body.arguments)}
    find = partial(find_function, backend_of(outputs[0].graph).owner)
    given = [argument for x, argument in zip(shared, body.arguments) if x in inputs]
    call = BodyNode("signature", "", {}, given, find)
    body.add_all([op.node_def for op in copied], tensors, call)
    inliner = Inliner(scope, list(shared.values()))
    inliner.add_body(body)
    return [inliner.tensor(tensors[y.name.removesuffix(":0")]) for y in outputs]


def _pack(result: Structure, tensors: Iterator[Tensor]) -> Value:
    """Put tensors in place of specs. A composite is the tuple of its components."""

    def fill(spec: object) -> object:
        if not isinstance(spec, TensorSpec):
            return spec
        parts = tuple(islice(tensors, len(spec.components)))
        return parts[0] if spec.kind == "dense" else parts

    return map_structure(fill, result, LEAF_TYPES)


def _is_shared(op: Operation) -> bool:
    """Return whether all copies use the node itself: it is a source or holds state."""
    if op.type in CONSTANTS:  # In a TF1 branch, one waits for the branch's predicate.
        return not op.control_inputs
    if op.type in PLACEHOLDERS + REF_VARIABLES:
        return True
    makes_handle = any(_is_handle(y) for y in op.outputs)
    return makes_handle and not op.inputs


def _is_handle(x: Tensor) -> bool:
    return x.dtype is dtypes.resource or dtype_code(x.output) > REF_OFFSET

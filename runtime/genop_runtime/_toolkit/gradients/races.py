"""Refusing a run in which a variable could change between a call and its gradient.

The gradient reads the variable again, and a write can be added to the graph at any
time. So a NoOp, which survives saving and editing, marks each such pair, and each new
step is checked. A body's own ops are in order, so for a mark within a body, the node
that runs it is both of the pair. See Note [Recomputation in the backward pass].
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence

from ..._binding import Operation, Scope, Tensor
from ..._binding.base import dtypes
from ..._binding.base.errors import FailedPreconditionError, UnimplementedError
from ..._binding.base.traversal import reachable
from ..._binding.core.graph import backend_of
from ..._binding.values.op_traits import BRANCHES, CALLS, LOOPS
from .. import ops
from ..control_flow.dependencies import predecessors
from ..control_flow.function import GraphFunction
from ..control_flow.function_bodies import BodyNode, BodyTensor, FunctionBody
from ..support.markers import REREAD
from ..support.ordering import topological_order
from .call import Call
from .dataflow import body_inputs, body_resources
from .forward_graph import NodeCall
from .resources import UNKNOWN, resources, written_by

_ANY = object()


def rereading(scope: Scope, call: Call) -> Scope:
    """Return the scope in which a rule can read the variables that `call` read."""
    call.rereads, y = True, call.outputs[0]
    if y.scope.backend.is_eager:
        return scope
    if backend_of(y.graph).owner.root is None:
        after: Scope = Scope(y.graph)
    elif y.owner is scope.backend.owner:
        after = scope
    else:
        raise UnimplementedError(
            "take it in the body that has the op, not in a nested one"
        )
    mark = ops.no_op(after.with_control_dependencies(y), name=REREAD)
    return scope.with_control_dependencies(mark)


def require_no_race(
    operations: Collection[Operation],
    marks: Sequence[Operation],
    holders: Sequence[Operation],
    fed: Collection[Tensor],
) -> None:
    """Raise unless each write comes before a marked call, or after its gradient.

    Args:
        holders: The nodes whose functions have marks.
    """
    sources = {op: predecessors(op, fed) for op in operations}
    pairs = [
        (mark, op) for mark in marks for op in mark.control_outputs if op in sources
    ] + [(op, op) for op in holders]
    # Each set of pairs is the bits of an int, so that one pass serves them all.
    precedes = defaultdict[Operation, int](int)
    follows = defaultdict[Operation, int](int)
    reads = defaultdict[Hashable, int](int)
    for bit, (mark, reader) in enumerate(pairs):
        precedes[mark] |= 1 << bit
        follows[reader] |= 1 << bit
        handles = _reread_within(reader) if mark is reader else reader.inputs
        for handle in (x for x in handles if x.dtype is dtypes.resource):
            for key in resources(handle):
                reads[key] |= 1 << bit
                reads[_ANY] |= 1 << bit
    ordered = topological_order(operations, sources.__getitem__)
    for op in reversed(ordered):
        for source in sources[op]:
            precedes[source] |= precedes[op]
    for op in ordered:
        earlier = 0
        for source in sources[op]:
            earlier |= follows[source]
        follows[op] |= earlier
        if unordered := reads[_ANY] & ~(precedes[op] | earlier):
            for key in _written_through(op):
                aliases = reads[_ANY if key is UNKNOWN else key] | reads[UNKNOWN]
                if unordered & aliases:
                    raise FailedPreconditionError(
                        f"{op.name!r} may change a variable that this run's gradient "
                        "reads again: make it wait for the gradient, with "
                        "with_control_dependencies, or run it apart"
                    )


def _reread_within(op: Operation) -> list[Tensor]:
    """Return the inputs that the gradients in a node's functions may read again."""
    call = NodeCall(None, op, None)
    arguments = FunctionBody(x.dtype for x in call.inputs).arguments
    node = BodyNode(op.name, op.type, call.attrs, arguments, call.find_function)
    return [call.inputs[x.index] for x in _reread_by(node)]


def _reread_by(node: BodyNode) -> Sequence[BodyTensor]:
    if _follows_mark(node):
        return node.inputs
    indices = {index for f in node.functions for index in _reread_arguments(f)}
    if indices and node.type not in (*CALLS, *BRANCHES, *LOOPS):
        return node.inputs  # Which argument an input becomes is not known.
    return [body_inputs(node)[index] for index in indices]


def _follows_mark(node: BodyNode) -> bool:
    """Whether it waits for a mark, or is of an inlined call whose start does."""
    return any(
        REREAD in x.name or (x.name.endswith("/start") and _follows_mark(x))
        for x in node.control_inputs
        if isinstance(x, BodyNode)
    )


class _Reread(frozenset[int]):
    """The indices of the arguments that a function's gradients read again."""


def _reread_arguments(function: GraphFunction) -> _Reread:
    if _Reread not in function.cache:
        nodes = FunctionBody.of_function(function).nodes
        used = (x for node in nodes for x in _reread_by(node))
        found = body_resources(x for x in used if x.dtype is dtypes.resource)
        function.cache[_Reread] = _Reread(x for x in found if isinstance(x, int))
    indices: _Reread = function.cache[_Reread]
    return indices


def _written_through(op: Operation) -> set[Hashable]:
    """Return what an op may write. An iterator runs the functions of its datasets."""

    def datasets(node: Operation) -> list[Operation]:
        return [x.op for x in node.inputs if x.dtype is dtypes.variant]

    users = op.inputs[0].consumers if "GetNext" in op.type else []
    nodes = reachable((x for x in users if x.type == "MakeIterator"), datasets)
    return set().union(*(written_by(NodeCall(None, x, None)) for x in {op, *nodes}))

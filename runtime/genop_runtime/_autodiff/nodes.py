"""Building gradient nodes of any op type inside a function, for either backend."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import islice

from .. import Function, Scope, Tensor, protos
from .._c.graphs import Output, output_count
from .._core.scope_stack import push_scope
from .._graph.views import tensors_at
from .._program.bodies import BodyBackend
from .._program.functions import call
from ..protos.graphs import functions_in
from ..registry import op_def
from .registry import OVERRIDE, Gradients


def build_in_function(s: Scope, build: Callable[[BodyBackend], Gradients]) -> Gradients:
    """Trace `build` into a new function, call that, and return its results."""
    body = BodyBackend(s)
    with push_scope(body.scope):
        results = build(body)
    if not (tensors := [body.capture(body.scope, x) for x in results if x is not None]):
        return results
    outputs = call(s, body.finish("gradient", tensors), [])
    for output, tensor in zip(outputs, tensors):
        output.set_shape(tensor.shape)
    rest = iter(outputs)
    return [None if x is None else next(rest) for x in results]


def add_node(
    body: BodyBackend,
    op_type: str,
    inputs: Sequence[Tensor],
    attrs: Mapping[str, protos.AttrValue],
    find_function: Callable[[str], Function],
) -> list[Tensor]:
    """Add a node of any op, from its flat inputs and its AttrValue messages."""
    rest = (body.capture(body.scope, x).output for x in inputs)
    grouped: list[Output | list[Output]] = []
    for arg in op_def(op_type).input_arg:
        if arg.number_attr:
            grouped.append(list(islice(rest, attrs[arg.number_attr].i)))
        elif arg.type_list_attr:
            grouped.append(list(islice(rest, len(attrs[arg.type_list_attr].list.type))))
        else:
            grouped.append(next(rest))
    # Other private attrs, such as colocation, apply only to the original graph.
    kept = {k: v for k, v in attrs.items() if k == OVERRIDE or not k.startswith("_")}
    encoded = [(name.encode(), v.SerializeToString()) for name, v in kept.items()]
    functions = list(map(find_function, functions_in(kept.values())))
    with body.owner.lock:
        name = body.owner.fresh_name(op_type.encode())
        node = body.add(
            body.scope.placement, op_type.encode(), name, grouped, encoded, functions
        )
    outputs = [(node, i) for i in range(output_count(node))]
    return tensors_at(body.graph, body.owner, outputs)

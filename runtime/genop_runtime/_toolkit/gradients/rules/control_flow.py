"""Calls and branches, and what loops share with them.

See Note [Recomputation in the backward pass].
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from itertools import islice

from ...._binding.base.errors import UnimplementedError
from ...._binding.base.traversal import reachable
from ...._binding.core.arguments import as_tensor
from ...._binding.values.op_traits import BRANCHES, CALLS
from ...control_flow.function_bodies import BodyNode, BodyTensor
from ..backward import backward_pass
from ..dataflow import BUILD_HINT, DataflowBody, nested_bodies
from ..forward_graph import ForwardGraph
from ..races import rereading
from ..recomputation import recompute, run_branch
from ..registry import (
    Gradients,
    is_differentiable,
    no_gradient,
    rule,
    rule_for,
    rule_name,
)
from ..resources import keys_of, may_alias
from ..wrapping import build_in_function
from . import Call, Scope, Tensor, dtypes, ops

GradsByIndex = Mapping[int, Tensor]
"""Gradients, by the index of an input or an output."""
BodyRule = Callable[[Scope, Call, DataflowBody, GradsByIndex], GradsByIndex]


def body_rule(*op_types: str) -> Callable[[BodyRule], None]:
    """Register a rule that builds in a function, if the call can be recomputed."""

    def register(build: BodyRule) -> None:
        @rule(*op_types)
        def _(s: Scope, call: Call, *dys: Tensor | None) -> Gradients:
            pairs = enumerate(zip(dys, call.reached))
            given = {i: dy for i, (dy, reached) in pairs if reached and dy is not None}
            inlined = DataflowBody.of_call(call)
            if _check_repeatable(call, inlined, given):
                s = rereading(s, call)

            def gradients(inner: Scope) -> Gradients:
                grads = build(inner, call, inlined, given)
                return [grads.get(i) for i in range(len(call.inputs))]

            return build_in_function(s, lambda backend: gradients(backend.scope))

    return register


@body_rule(*CALLS)
def _(s: Scope, call: Call, inlined: DataflowBody, dys: GradsByIndex) -> GradsByIndex:
    return vjp(s, inlined, call.inputs, dys, needed_inputs(call))[0]


@body_rule(*BRANCHES)
def _(s: Scope, call: Call, inlined: DataflowBody, dys: GradsByIndex) -> GradsByIndex:
    [node], (selector, *inputs) = inlined.nodes, call.inputs
    variables = inlined.variable_dtypes
    needed = [i - 1 for i in needed_inputs(call) if i]
    by_branch = (active_args(b, needed, dys, loops=False) for b in nested_bodies(node))
    active = sorted(set().union(*by_branch))
    if not active:
        return {}

    def branch_grads(body: DataflowBody, s: Scope) -> list[Tensor]:
        grads, _ = vjp(s, body, inputs, dys, active)
        return [
            grads[i] if i in grads else zeros(s, inputs[i], variables.get(i + 1))
            for i in active
        ]

    branches = [partial(branch_grads, body) for body in nested_bodies(node)]
    return dict(zip((i + 1 for i in active), run_branch(s, node, selector, branches)))


def _check_repeatable(call: Call, body: DataflowBody, reached: Iterable[int]) -> bool:
    """Raise unless the `reached` outputs can be recomputed; say if that reads state."""
    wanted = [body.results[i] for i in reached]
    if call.type not in CALLS and any(y.dtype is dtypes.resource for y in wanted):
        raise UnimplementedError("read the variable itself, not a handle it returns")
    read = body.reads_for(wanted)
    writes_them = body.writes and may_alias(
        keys_of(call, read), keys_of(call, body.writes)
    )
    handles = (call.inputs[i] for i in read if isinstance(i, int))
    if writes_them or any(map(call.is_overwritten, handles)):
        writer = "it" if writes_them else "a later op"
        raise UnimplementedError(
            f"its body must be computed again, but {writer} changes a variable that it "
            f"reads: read the variable outside and use that tensor, {BUILD_HINT}"
        )
    return bool(read)


def needed_inputs(call: Call) -> list[int]:
    return [i for i, needed in enumerate(call.needs) if needed]


def vjp(
    s: Scope,
    body: DataflowBody,
    inputs: Sequence[Tensor],
    dys: GradsByIndex,
    indices: list[int],
    products: Mapping[BodyNode, Tensor] = {},
    batched: Collection[BodyNode] = (),
) -> tuple[dict[int, Tensor], list[Tensor]]:
    """Recompute a body and return its inputs' gradients; a repeated input gets one.

    Args:
        products: The saved results of matrix products.
        batched: Those whose weights get no gradient here. For each, its left factor and
            its result's gradient are returned too.
    """
    xs = {as_tensor(s, inputs[i]): i for i in indices}
    wanted = [*(body.results[i] for i in dys), *(x for p in products for x in p.inputs)]
    tensors = iter(recompute(body, inputs, wanted, s, products))
    ys, known = list(islice(tensors, len(dys))), {}
    for node, z in products.items():
        x, w = next(tensors), next(tensors)
        factors = x, ops.identity(s, w) if node in batched else w
        known[node] = Call(
            "MatMul", factors, [z], partial(dict, node.attrs), node.find_function
        )
    # Unlike stop_gradient, this leaves the weights to higher derivatives.
    ignored = {known[node].inputs[1].op for node in batched}
    calls = ForwardGraph(s, ys, ignored, known.values()).calls(through_captures=False)
    output_grads = zip(ys, (as_tensor(s, dy) for dy in dys.values()))
    dxs = backward_pass(
        s, calls, output_grads, [*xs, *map(products.__getitem__, batched)]
    )
    terms: list[Tensor] = []
    for node, dz in zip(batched, dxs[len(xs) :]):
        terms += known[node].inputs[0], zeros(s, products[node]) if dz is None else dz
    return {i: dx for i, dx in zip(xs.values(), dxs) if dx is not None}, terms


def active_args(
    body: DataflowBody, needed: Iterable[int], reached: Iterable[int], *, loops: bool
) -> list[int]:
    """Return the arguments on a path from a needed input to a reached output."""

    def sources(value: BodyTensor) -> list[BodyTensor]:
        if (node := value.node) is None:
            return [body.results[value.index]] if loops else []
        stops_gradient = rule_for(rule_name(node.type, node.attrs)) is no_gradient
        return [] if stops_gradient else list(filter(is_differentiable, node.inputs))

    outputs = body.arguments if loops else body.results
    useful = reachable((outputs[i] for i in reached), sources)
    users = defaultdict(list)
    for value in useful:
        for source in sources(value):
            users[source].append(value)
    active = reachable(useful & {body.arguments[i] for i in needed}, users.__getitem__)
    return [
        x.index
        for x in body.arguments
        if x in active
        and (x.dtype is not dtypes.resource or x.index in body.variable_dtypes)
    ]


def zeros(s: Scope, x: Tensor, variable_dtype: dtypes.DType | None = None) -> Tensor:
    if variable_dtype is None:
        return ops.zeros_like(s, x)
    return ops.fill(s, ops.variable_shape(s, x), s.constant(0, variable_dtype))

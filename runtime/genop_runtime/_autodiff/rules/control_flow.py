"""Calls, branches and loops. See Note [Recomputation in the backward pass]."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from ... import Call, Scope, Tensor, dtypes
from ... import _ops as ops
from ..._core.binding import as_tensor
from ..._program.function_bodies import BodyTensor
from ..._program.loops import while_loop
from ..._values.op_traits import BRANCHES, CALLS, LOOPS
from ..._values.traversal import reachable
from ...errors import UnimplementedError
from ..backward import backward_pass, is_differentiable
from ..dataflow import BUILD_HINT, DataflowBody, nested_bodies
from ..forward_graph import ForwardGraph
from ..nodes import build_in_function
from ..recomputation import Loop, recompute, run_branch
from ..registry import Gradients, no_gradient, rule, rule_for, rule_name
from ..resources import keys_of, may_alias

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
            _check_repeatable(call, inlined, given)

            def gradients(inner: Scope) -> Gradients:
                grads = build(inner, call, inlined, given)
                return [grads.get(i) for i in range(len(call.inputs))]

            if call.rereads:  # It must see the writes that the call waited for.
                s = s.with_control_dependencies(*call.outputs)
            return build_in_function(s, lambda backend: gradients(backend.scope))

    return register


@body_rule(*CALLS)
def _(s: Scope, call: Call, inlined: DataflowBody, dys: GradsByIndex) -> GradsByIndex:
    return _vjp(s, inlined, call.inputs, dys, _needed_inputs(call))


@body_rule(*BRANCHES)
def _(s: Scope, call: Call, inlined: DataflowBody, dys: GradsByIndex) -> GradsByIndex:
    [node], (selector, *inputs) = inlined.nodes, call.inputs
    variables = inlined.variable_dtypes
    needed = [i - 1 for i in _needed_inputs(call) if i]
    by_branch = (_active_args(b, needed, dys, loops=False) for b in nested_bodies(node))
    active = sorted(set().union(*by_branch))
    if not active:
        return {}

    def branch_grads(body: DataflowBody, s: Scope) -> list[Tensor]:
        grads = _vjp(s, body, inputs, dys, active)
        return [
            grads[i] if i in grads else _zeros(s, inputs[i], variables.get(i + 1))
            for i in active
        ]

    branches = [partial(branch_grads, body) for body in nested_bodies(node)]
    return dict(zip((i + 1 for i in active), run_branch(s, node, selector, branches)))


@body_rule(*LOOPS)
def _(s: Scope, call: Call, inlined: DataflowBody, dys: GradsByIndex) -> GradsByIndex:
    """Rerun the loop to save each iteration's inputs, then iterate backward."""
    loop = Loop(inlined.nodes[0], call.inputs)
    if not (active := _active_args(loop.body, _needed_inputs(call), dys, loops=True)):
        return {}
    count = len(loop.initial_values)

    def forward_step(s: Scope, iterations: Tensor, *state: Tensor) -> list[Tensor]:
        values, lists = state[:count], state[count:]
        pushed = map(partial(ops.tensor_list_push_back, s), lists, values)
        return [iterations + 1, *loop.iterate(s, *values), *pushed]

    empty = [ops.empty_tensor_list(s, -1, -1, x.dtype) for x in loop.initial_values]
    iterations, *state = while_loop(
        s,
        lambda s, _, *state: loop.condition(s, *state[:count]),
        forward_step,
        [0, *loop.initial_values, *empty],
    )
    final, lists = state[:count], state[count:]

    def backward_step(s: Scope, iterations: Tensor, *dxs: Tensor) -> list[Tensor]:
        iteration = iterations - 1
        values = [
            ops.tensor_list_get_item(s, saved, iteration, -1, end.dtype)
            for saved, end in zip(lists, final)
        ]
        for value, end in zip(values, final):
            value.set_shape(end.shape)
        inputs, carried = loop.arguments(values), dict(zip(active, dxs))
        output_grads = {i: carried.pop(i) for i in loop.var_indices if i in carried}
        grads = _vjp(s, loop.body, inputs, output_grads, active)
        for i, total in carried.items():  # Sum an invariant's gradient over iterations.
            grads[i] = ops.add_n(s, [total, grads[i]]) if i in grads else total
        earlier = (grads[i] if i in grads else _zeros(s, inputs[i]) for i in active)
        return [iteration, *earlier]

    last = loop.arguments(final)
    start = [
        dys[i] if i in dys else _zeros(s, last[i], inlined.variable_dtypes.get(i))
        for i in active
    ]
    _, *dxs = while_loop(s, lambda s, n, *_: n > 0, backward_step, [iterations, *start])
    return dict(zip(active, dxs))


def _check_repeatable(call: Call, body: DataflowBody, reached: Iterable[int]) -> None:
    """Raise unless recomputing the `reached` outputs would give the same values."""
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
    call.rereads = bool(read)


def _needed_inputs(call: Call) -> list[int]:
    return [i for i, needed in enumerate(call.needs) if needed]


def _vjp(
    s: Scope,
    body: DataflowBody,
    inputs: Sequence[Tensor],
    dys: GradsByIndex,
    indices: list[int],
) -> dict[int, Tensor]:
    """Recompute a body and return its inputs' gradients; a repeated input gets one."""
    xs = {as_tensor(s, inputs[i]): i for i in indices}
    ys = recompute(body, inputs, [body.results[i] for i in dys], s)
    output_grads = zip(ys, (as_tensor(s, dy) for dy in dys.values()))
    calls = ForwardGraph(s, ys).calls(through_captures=False)
    dxs = backward_pass(s, calls, output_grads, list(xs))
    return {i: dx for i, dx in zip(xs.values(), dxs) if dx is not None}


def _active_args(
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


def _zeros(s: Scope, x: Tensor, variable_dtype: dtypes.DType | None = None) -> Tensor:
    if variable_dtype is None:
        return ops.zeros_like(s, x)
    return ops.fill(s, ops.variable_shape(s, x), s.constant(0, variable_dtype))

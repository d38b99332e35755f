"""Loops. See Note [Recomputation in the backward pass]."""

from functools import partial
from typing import cast

from ...._binding.values.op_traits import LOOPS, LOWERING_ATTRS
from ...control_flow.loops import while_loop
from ...control_flow.tracing import BodyBackend
from ..dataflow import DataflowBody
from ..recomputation import Loop
from . import Call, Scope, Tensor, dtypes, ops
from .control_flow import (
    GradsByIndex,
    active_args,
    body_rule,
    needed_inputs,
    vjp,
    zeros,
)


@body_rule(*LOOPS)
def _(s: Scope, call: Call, inlined: DataflowBody, dys: GradsByIndex) -> GradsByIndex:
    """Rerun the loop to save each iteration's inputs, then iterate backward."""
    loop = Loop(inlined.nodes[0], call.inputs)
    if not (active := active_args(loop.body, needed_inputs(call), dys, loops=True)):
        return {}
    if loop.products and LOWERING_ATTRS[call.type] in call.attrs:
        # Only then do oneDNN's kernels run them, and iterations overlap.
        cast(BodyBackend, s.backend).is_worth_lowering = True
    iterations, final, lists = _rerun(s, loop)
    weights = {node: loop.weight_index(node) for node in loop.products}
    # Such a weight's gradient is one product after the loop, not one in each iteration.
    batched = {node: i for node, i in weights.items() if i in active and i is not None}

    def backward_step(s: Scope, iterations: Tensor, *state: Tensor) -> list[Tensor]:
        saved = [
            ops.tensor_list_get_item(s, items, iterations - 1, -1, dtype)
            for items, dtype in lists
        ]
        values, products = saved[: len(final)], dict(zip(weights, saved[len(final) :]))
        for value, end in zip(values, final):
            value.set_shape(end.shape)
        inputs, carried = loop.arguments(values), dict(zip(active, state))
        output_grads = {i: carried.pop(i) for i in loop.var_indices if i in carried}
        grads, factors = vjp(
            s, loop.body, inputs, output_grads, active, products, batched
        )
        for i, total in carried.items():  # Sum an invariant's gradient over iterations.
            grads[i] = ops.add_n(s, [total, grads[i]]) if i in grads else total
        earlier = (grads[i] if i in grads else zeros(s, inputs[i]) for i in active)
        pushed = map(
            partial(ops.tensor_list_push_back, s), state[len(active) :], factors
        )
        return [iterations - 1, *earlier, *pushed]

    last = loop.arguments(final)
    start = [
        dys[i] if i in dys else zeros(s, last[i], inlined.variable_dtypes.get(i))
        for i in active
    ]
    start += (_new_list(s, x.dtype) for node in batched for x in node.inputs)
    _, *state = while_loop(
        s, lambda s, n, *_: n > 0, backward_step, [iterations, *start]
    )
    grads, factors = dict(zip(active, state)), iter(state[len(active) :])
    for i in batched.values():
        x, dz = (
            ops.tensor_list_concat_v2(
                s, next(factors), [-1, size], [], grads[i].dtype
            ).tensor
            for size in ops.unpack(s, ops.shape(s, grads[i]), 2)
        )
        grads[i] += ops.mat_mul(s, x, dz, transpose_a=True)
    return grads


def _rerun(
    s: Scope, loop: Loop
) -> tuple[Tensor, list[Tensor], list[tuple[Tensor, dtypes.DType]]]:
    """Return the number of iterations, the final values, and what each one saved.

    That is a list for each loop variable, and then for each product, with its dtype.
    """
    count = len(loop.initial_values)
    types = [x.dtype for x in loop.initial_values]
    types += (node.inputs[0].dtype for node in loop.products)

    def step(s: Scope, iterations: Tensor, *state: Tensor) -> list[Tensor]:
        results = loop.iterate(s, *state[:count])
        saved = *state[:count], *results[count:]
        pushed = map(partial(ops.tensor_list_push_back, s), state[count:], saved)
        return [iterations + 1, *results[:count], *pushed]

    iterations, *state = while_loop(
        s,
        lambda s, _, *state: loop.condition(s, *state[:count]),
        step,
        [0, *loop.initial_values, *(_new_list(s, dtype) for dtype in types)],
    )
    return iterations, state[:count], list(zip(state[count:], types))


def _new_list(s: Scope, dtype: dtypes.DType) -> Tensor:
    return ops.empty_tensor_list(s, -1, -1, dtype)

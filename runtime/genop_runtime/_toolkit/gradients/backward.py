"""The backward pass, over the calls of a graph or of an eager tape."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from ..._binding import Scope, Tensor
from ..._binding.base import dtypes
from ..._binding.base.errors import ArgumentTypeError, Error, InvalidArgumentError
from .. import ops
from .call import Call
from .cpp_gradients import cpp_gradient
from .registry import Gradients, is_differentiable, no_gradient, rule_for
from .saved_gradients import saved_gradient


def differentiable_outputs(call: Call, tracked: Collection[Tensor]) -> list[Tensor]:
    """Return the outputs of `call` that require a gradient, if `tracked` tensors do."""
    if any(x in tracked for x in call.inputs):
        if rule_for(call.rule_name) is not no_gradient:
            return list(filter(is_differentiable, call.outputs))
    return []


def backward_pass(
    scope: Scope,
    calls: Sequence[Call],
    output_grads: Iterable[tuple[Tensor, Tensor]],
    xs: Sequence[Tensor],
) -> list[Tensor | None]:
    """Return the gradient with respect to each of `xs`.

    Args:
        calls: The forward calls, in topological order.
        output_grads: Pairs of a result and the gradient with respect to it.
    """
    requires_grad, path = set(filter(is_differentiable, xs)), []
    for call in calls:
        if outputs := differentiable_outputs(call, requires_grad):
            requires_grad.update(outputs)
            path.append(call)
    grad_terms: dict[Tensor, list[Tensor]] = defaultdict(list)
    for y, dy in output_grads:
        if y in requires_grad:
            grad_terms[y].append(dy)

    def sum_grads(tensor: Tensor) -> Tensor | None:
        if len(parts := grad_terms.get(tensor, [])) > 1:
            parts[:] = [ops.add_n(scope, parts)]
        return parts[0] if parts else None

    wanted, reads_variables = set(xs), []
    for call in reversed(path):
        dys = list(map(sum_grads, call.outputs))
        if all(dy is None for dy in dys):
            continue
        call.needs = [x in requires_grad for x in call.inputs]
        for x, dx in zip(call.inputs, _apply_rule(scope, call, dys)):
            if dx is not None and x in requires_grad:
                grad_terms[x].append(dx)
                reads_variables += [dx] if call.rereads else []
        for y in set(call.outputs) - wanted:  # Eagerly, these hold memory.
            grad_terms.pop(y, None)
    grads = list(map(sum_grads, xs))
    if not reads_variables:
        return grads
    # No update may start until the rules have read their variables.
    # See Note [Recomputation in the backward pass].
    done = ops.no_op(scope.with_control_dependencies(*reads_variables))
    after = scope.with_control_dependencies(done)
    return [None if dx is None else ops.identity(after, dx) for dx in grads]


def _apply_rule(scope: Scope, call: Call, dys: Gradients) -> Gradients:
    call.reached = [dy is not None for dy in dys]
    filled = [
        (
            ops.zeros_like(scope, y)
            if dy is None and is_differentiable(y) and not y.dtype.is_opaque
            else dy
        )
        for y, dy in zip(call.outputs, dys)
    ]
    fallback = cpp_gradient if call.rule_name == call.type else saved_gradient
    try:
        dxs = (rule_for(call.rule_name) or fallback)(scope, call, *filled)
        _check_grads(call, dxs)
    except Error as error:
        raise error.within(f"the gradient of {call.type}") from None
    return dxs


def _check_grads(call: Call, dxs: object) -> None:
    """Validate a rule's results, and give each the static shape of its input."""
    if not isinstance(dxs, list | tuple) or len(dxs) != len(call.inputs):
        raise InvalidArgumentError(
            f"its rule must return a list of {len(call.inputs)}, a tensor or None for "
            f"each input, not {dxs!r}"
        )
    for index, (x, dx, needed) in enumerate(zip(call.inputs, dxs, call.needs)):
        if dx is None or not needed:
            continue
        if not isinstance(dx, Tensor) or x.dtype not in (dx.dtype, dtypes.resource):
            raise ArgumentTypeError(
                f"its rule returned {dx!r} for input {index}, a {x.dtype}"
            )
        if not x.dtype.is_opaque and dx.shape != (shape := x.shape):
            dx.set_shape(shape)

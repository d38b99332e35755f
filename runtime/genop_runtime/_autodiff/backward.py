"""The backward pass, over the calls of a graph or of a recording alike."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Protocol

from .. import _ops as ops
from .. import dtypes
from .._core.call import Call
from .._core.scope import Scope
from .._core.tensor import Tensor
from ..dtypes import DType
from ..errors import ArgumentTypeError, Error, InvalidArgumentError, NotFoundError
from .native import native_rule
from .registry import Gradients, rule_for, stops

_DIFFERENTIABLE = dtypes.FLOATING | dtypes.COMPLEX | {dtypes.resource, dtypes.variant}


class Typed(Protocol):
    @property
    def dtype(self) -> DType: ...


def is_differentiable(tensor: Typed) -> bool:
    """A variable's handle stands for its value, and a variant may hold floats."""
    return tensor.dtype in _DIFFERENTIABLE


def carried_by(call: Call, moving: Collection[Tensor]) -> list[Tensor]:
    """The outputs of `call` that move when the tensors in `moving` do."""
    if any(x in moving for x in call.inputs) and rule_for(call.rule_name) is not stops:
        return list(filter(is_differentiable, call.outputs))
    return []


def backward(
    scope: Scope,
    calls: Sequence[Call],
    seeds: Iterable[tuple[Tensor, Tensor]],
    xs: Sequence[Tensor],
) -> list[Tensor | None]:
    """The gradient with respect to each of `xs`.

    Args:
        calls: In an order in which they could run.
        seeds: Pairs of a result and the gradient with respect to it.
    """
    moving, path = set(filter(is_differentiable, xs)), []
    for call in calls:
        if outputs := carried_by(call, moving):
            moving.update(outputs)
            path.append(call)
    terms: dict[Tensor, list[Tensor]] = defaultdict(list)
    for y, seed in seeds:
        if y in moving:
            terms[y].append(seed)

    def total(tensor: Tensor) -> Tensor | None:
        if len(parts := terms.get(tensor, [])) > 1:
            parts[:] = [ops.add_n(scope, parts)]
        return parts[0] if parts else None

    wanted, rereading = set(xs), []
    for call in reversed(path):
        dys = list(map(total, call.outputs))
        if all(dy is None for dy in dys):
            continue
        call.needs = [x in moving for x in call.inputs]
        for x, dx in zip(call.inputs, _apply_rule(scope, call, dys)):
            if dx is not None and x in moving:
                terms[x].append(dx)
                rereading += [dx] if call.rereads else []
        for y in set(call.outputs) - wanted:  # Eagerly, these hold memory.
            terms.pop(y, None)
    slopes = list(map(total, xs))
    if not rereading:
        return slopes
    # No update may start while a rule has yet to read a variable.
    after = scope.with_control_dependencies(*rereading)
    return [None if dx is None else ops.identity(after, dx) for dx in slopes]


def _without_rule(scope: Scope, call: Call, *dys: Tensor | None) -> Gradients:
    if call.rule_name != call.type:
        raise NotFoundError(
            "it stands for a custom gradient, which was written in TensorFlow's "
            f'Python: give it one with @rt.register_gradient("{call.rule_name}")'
        )
    return native_rule(scope, call, *dys)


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
    try:
        dxs = (rule_for(call.rule_name) or _without_rule)(scope, call, *filled)
        _check(call, dxs)
    except Error as error:
        raise error.within(f"the gradient of {call.type}") from None
    return dxs


def _check(call: Call, dxs: object) -> None:
    """Hold a rule's results against the inputs, and give them their static shapes."""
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
                f"its rule gave {dx!r} for input {index}, a {x.dtype}"
            )
        if not x.dtype.is_opaque and dx.shape != (shape := x.shape):
            dx.set_shape(shape)

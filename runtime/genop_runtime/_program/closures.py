"""Passing a function's captured tensors through the op that is given the function."""

from collections.abc import Sequence
from typing import cast

from .._core.attrs import Attr, as_list
from .._core.binding import Operands
from .._core.function import Function
from .._core.op import AnyOp, Op, Result
from .._core.scope import Scope
from ..errors import UnimplementedError
from .bodies import closed
from .functions import forwarding


def apply(
    scope: Scope,
    op: Op[Result],
    name: str | None,
    operands: Operands,
    attrs: Sequence[object],
) -> Result:
    """Apply `op` with its functions closed, and their captures among its inputs."""
    inputs, values = list(operands), dict(zip(op.explicit, attrs, strict=True))
    given = {
        attr: cast(Sequence[Function], as_list(value) if attr.is_list else [value])
        for attr, value in values.items()
        if attr.element == "func" and value is not attr.default
    }
    functions = [function for group in given.values() for function in group]
    scope = scope.with_control_dependencies(*(x for f in functions for x in f.awaited))
    # The functions that one input feeds must all take the same captures.
    places = {
        attr: _place_for_captures(op, attr, group) for attr, group in given.items()
    }
    captures = []
    for place in set(places.values()):
        sharing = [attr for attr in given if places[attr] == place]
        captures = [
            *dict.fromkeys(x for a in sharing for f in given[a] for x in f.captures)
        ]
        if place is not None:
            inputs[place] = [*as_list(inputs[place]), *captures]  # type: ignore[list-item]
        for attr in sharing:
            returned = op.facts.loops and attr.name != "cond"
            taking = [
                (
                    closed(f)
                    if list(f.captures) == captures and not (returned and captures)
                    else forwarding(f, captures, returned=returned)
                )
                for f in given[attr]
            ]
            values[attr] = taking if attr.is_list else taking[0]
    result = scope.apply(op, name, inputs, list(values.values()))
    if op.facts.loops:
        results = as_list(result)
        return cast(Result, results[: len(results) - len(captures)])
    return result


def _place_for_captures(
    op: AnyOp, attr: Attr, functions: Sequence[Function]
) -> int | None:
    """The input whose tensors the op passes last to the attr's functions."""
    lists = {arg.name: i for i, arg in enumerate(op.inputs) if op.has_type_list(arg)}
    if op.facts.calls:
        return max(lists.values())
    # Dataset ops follow a convention.
    names = f"{attr.name}_other_arguments", f"{attr.name}_other_args", "other_arguments"
    if name := next(filter(lists.__contains__, (*names, "arguments")), None):
        return lists[name]
    if any(function.captures for function in functions):
        raise UnimplementedError(
            f"{attr.parameter}: this op has no input for the outer tensors that the "
            "function uses: pass them as arguments"
        )
    return None

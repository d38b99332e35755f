"""Passing a function's captured tensors as inputs of the op that calls it."""

from collections.abc import Sequence
from typing import cast

from ..._binding import Scope
from ..._binding.base.errors import UnimplementedError
from ..._binding.core.arguments import Operands
from ..._binding.core.tensor import Tensor, is_same
from ..._binding.op_defs.attrs import Attr, as_list
from ..._binding.op_defs.op import AnyOp, Op, Result
from ..._binding.values.op_traits import LOOPS
from ..support.op_kinds import CALL_DTYPE_ATTRS
from .calls import wrap_in_call
from .function import GraphFunction
from .tracing import lift_captures


def apply(
    scope: Scope,
    op: Op[Result],
    name: str | None,
    operands: Operands,
    attrs: Sequence[object],
) -> Result:
    """Apply `op`, with the captures of its functions appended to its inputs."""
    inputs, values = list(operands), dict(zip(op.explicit, attrs, strict=True))
    given = {
        attr: cast(Sequence[GraphFunction], as_list(value) if attr.is_list else [value])
        for attr, value in values.items()
        if attr.element == "func" and value is not attr.default
    }
    functions = [function for group in given.values() for function in group]
    scope = scope.with_control_dependencies(*(x for f in functions for x in f.awaited))
    # Functions that take their captures from one input must all take the same.
    capture_inputs = {
        attr: _capture_input(op, attr, group) for attr, group in given.items()
    }
    captures = []
    for index in set(capture_inputs.values()):
        sharing = [attr for attr in given if capture_inputs[attr] == index]
        captures = [
            *dict.fromkeys(x for a in sharing for f in given[a] for x in f.captures)
        ]
        if index is not None:
            inputs[index] = [*as_list(inputs[index]), *captures]  # type: ignore[list-item]
        for attr in sharing:
            is_loop_body = op.type in LOOPS and attr.name != "cond"
            lifted = [
                (
                    lift_captures(f)
                    if _are_same(f.captures, captures)
                    and not (is_loop_body and captures)
                    else wrap_in_call(f, captures, is_loop_body=is_loop_body)
                )
                for f in given[attr]
            ]
            values[attr] = lifted if attr.is_list else lifted[0]
    result = scope.apply(op, name, inputs, list(values.values()))
    if op.type in LOOPS:
        results = as_list(result)
        return cast(Result, results[: len(results) - len(captures)])
    return result


def _are_same(xs: Sequence[Tensor], ys: Sequence[Tensor]) -> bool:
    return len(xs) == len(ys) and all(map(is_same, xs, ys))


def _capture_input(
    op: AnyOp, attr: Attr, functions: Sequence[GraphFunction]
) -> int | None:
    """Return the index of the list input that supplies the functions' captures."""
    lists = {arg.name: i for i, arg in enumerate(op.inputs) if op.has_type_list(arg)}
    if op.type in CALL_DTYPE_ATTRS:
        return max(lists.values())
    # Dataset ops name that input by convention.
    names = f"{attr.name}_other_arguments", f"{attr.name}_other_args", "other_arguments"
    if name := next(filter(lists.__contains__, (*names, "arguments")), None):
        return lists[name]
    if any(function.captures for function in functions):
        raise UnimplementedError(
            f"{attr.parameter}: this op has no input for the outer tensors that the "
            "function uses: pass them as arguments"
        )
    return None

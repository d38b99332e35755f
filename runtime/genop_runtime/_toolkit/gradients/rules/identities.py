"""Ops that return their inputs unchanged, and ops that stop gradients."""

from ...._binding.base.errors import UnimplementedError
from ..registry import no_gradient
from . import Call, Gradients, Scope, Tensor, ops, rule
from .common import pad_with_none

# An op with no float among its inputs, or among its outputs, needs no entry.
rule("StopGradient", "OnesLike", "ZerosLike", "EditDistance")(no_gradient)
rule("Ceil", "Floor", "FloorDiv", "Rint", "Round", "TruncateDiv")(no_gradient)


@rule("Identity", "RefIdentity", "Snapshot", "ReadVariableOp")
@rule("EnsureShape", "PlaceholderWithDefault", "Print")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return pad_with_none(call, dy)


@rule("IdentityN")
def _(s: Scope, call: Call, *dys: Tensor | None) -> Gradients:
    return [dy if reached else None for dy, reached in zip(dys, call.reached)]


@rule("CheckNumerics", "CheckNumericsV2")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    check = ops.check_numerics_v2 if call.type.endswith("V2") else ops.check_numerics
    return [check(s, dy, f"in the gradient: {call.attr('message')}")]


@rule("PreventGradient")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    raise UnimplementedError(call.attr("message") or "it was prevented on purpose")

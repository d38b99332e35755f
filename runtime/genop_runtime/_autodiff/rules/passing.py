"""Ops that pass values on as they are, or that let no gradient pass."""

from ... import _ops as ops
from ..._core.call import Call
from ..._core.scope import Scope
from ..._core.tensor import Tensor
from ...errors import UnimplementedError
from ..registry import Gradients, rule, stops
from .common import first_only

# An op with no float among its inputs, or among its outputs, needs no entry.
rule("StopGradient", "OnesLike", "ZerosLike", "EditDistance")(stops)
rule("Ceil", "Floor", "FloorDiv", "Rint", "Round", "TruncateDiv")(stops)


@rule("Identity", "RefIdentity", "Snapshot", "ReadVariableOp")
@rule("EnsureShape", "PlaceholderWithDefault", "Print")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return first_only(call, dy)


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

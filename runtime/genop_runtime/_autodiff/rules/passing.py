"""Ops that pass values on as they are, or that let no gradient pass."""

from ..._core.call import Call
from ..._core.scope import Scope
from ..._core.tensor import Tensor
from ..registry import Gradients, rule, stops

rule("Floor", "OnesLike", "StopGradient", "ZerosLike")(stops)


@rule("Identity", "ReadVariableOp")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [dy]

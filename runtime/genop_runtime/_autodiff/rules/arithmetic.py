"""Elementwise ops of several inputs."""

from ..._core.call import Call
from ..._core.scope import Scope
from ..._core.tensor import Tensor
from ..registry import Gradients, rule
from .common import conj, unbroadcast


@rule("Add", "AddV2")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    return unbroadcast(s, call, lambda: dz, lambda: dz)


@rule("Mul")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    x, y = call.inputs
    return unbroadcast(s, call, lambda: dz * conj(s, y), lambda: dz * conj(s, x))


@rule("Square")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [dy * (2 * conj(s, call.inputs[0]))]


@rule("AddN")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [dy] * len(call.inputs)

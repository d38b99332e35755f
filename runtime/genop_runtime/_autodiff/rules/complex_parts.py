"""Ops that put complex numbers together or take them apart."""

from ... import _ops as ops
from ..._core.call import Call
from ..._core.scope import Scope
from ..._core.tensor import Tensor
from ..registry import Gradients, rule
from .common import cast, conj, unbroadcast


@rule("Complex")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    part = call.inputs[0].dtype
    return unbroadcast(
        s, call, lambda: ops.real(s, dz, Tout=part), lambda: ops.imag(s, dz, Tout=part)
    )


@rule("Conj")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [ops.conj(s, dy)]


@rule("Real")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [cast(s, dy, call.inputs[0].dtype)]


@rule("Imag")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [ops.complex(s, 0, dy, Tout=call.inputs[0].dtype)]


@rule("ComplexAbs")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    [x] = call.inputs
    return [cast(s, dy, x.dtype) * ops.sign(s, x)]


@rule("Angle")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    [x] = call.inputs
    return [ops.complex(s, 0, dy, Tout=x.dtype) / conj(s, x)]

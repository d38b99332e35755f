"""Ops that build complex numbers or extract their parts."""

from . import Call, Gradients, Scope, Tensor, ops, rule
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

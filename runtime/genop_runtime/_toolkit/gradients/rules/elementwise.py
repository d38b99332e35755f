"""Elementwise ops of one input, and the fused kernels of their gradients."""

from . import Call, Gradients, Scope, Tensor, ops, rule
from .common import cast, conj, is_complex, register_derivatives

register_derivatives(
    {
        "Abs": lambda s, x, y: ops.sign(s, x),
        "Square": lambda s, x, y: 2 * x,
        "Exp": lambda s, x, y: y,
        "Expm1": lambda s, x, y: ops.exp(s, x),
        "Log": lambda s, x, y: 1 / x,
        "Log1p": lambda s, x, y: 1 / (1 + x),
        "Sin": lambda s, x, y: ops.cos(s, x),
        "Cos": lambda s, x, y: -ops.sin(s, x),
        "Tan": lambda s, x, y: 1 / ops.square(s, ops.cos(s, x)),
        "Asin": lambda s, x, y: 1 / ops.sqrt(s, 1 - x * x),
        "Acos": lambda s, x, y: -1 / ops.sqrt(s, 1 - x * x),
        "Atan": lambda s, x, y: 1 / (1 + x * x),
        "Sinh": lambda s, x, y: ops.cosh(s, x),
        "Cosh": lambda s, x, y: ops.sinh(s, x),
        "Asinh": lambda s, x, y: 1 / ops.cosh(s, y),
        "Acosh": lambda s, x, y: 1 / ops.sinh(s, y),
        "Atanh": lambda s, x, y: 1 / (1 - x * x),
    }
)


@rule("Neg")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [-dy]


@rule("Sign")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    [x], [y] = call.inputs, call.outputs
    if not is_complex(x):
        return [ops.zeros_like(s, x)]
    return [ops.div_no_nan(s, dy - y * y * conj(s, dy), 2 * cast(s, abs(x), x.dtype))]


@rule("Cast", "Real")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [cast(s, dy, call.inputs[0].dtype)]


@rule("Tanh", "Sigmoid")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    fused = ops.tanh_grad if call.type == "Tanh" else ops.sigmoid_grad
    return [fused(s, conj(s, call.outputs[0]), dy)]


@rule("TanhGrad")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    y, dy = (conj(s, each) for each in call.inputs)
    return [dz * dy * (-2 * y), ops.tanh_grad(s, y, dz)]


@rule("SigmoidGrad")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    y, dy = (conj(s, each) for each in call.inputs)
    return [dz * dy * (1 - 2 * y), ops.sigmoid_grad(s, y, dz)]


# Unlike those above, the kernels below conjugate y themselves.


@rule("Reciprocal", "Inv")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [ops.reciprocal_grad(s, call.outputs[0], dy)]


@rule("ReciprocalGrad", "InvGrad")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    y, dy = conj(s, call.inputs[0]), call.inputs[1]
    return [conj(s, dz) * dy * (-2 * y), ops.reciprocal_grad(s, y, dz)]


@rule("Sqrt")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [ops.sqrt_grad(s, call.outputs[0], dy)]


@rule("SqrtGrad")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    y, z = conj(s, call.inputs[0]), call.outputs[0]
    return [-conj(s, dz) / y * z, ops.sqrt_grad(s, y, dz)]


@rule("Rsqrt")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [ops.rsqrt_grad(s, call.outputs[0], dy)]


@rule("RsqrtGrad")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    y, dy = conj(s, call.inputs[0]), call.inputs[1]
    return [conj(s, dz) * dy * (-1.5 * y * y), ops.rsqrt_grad(s, y, dz)]

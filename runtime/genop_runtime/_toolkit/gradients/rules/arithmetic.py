"""Elementwise ops of several inputs."""

from . import Call, Gradients, Scope, Tensor, ops, rule
from .common import conj, if_needed, is_complex, real_part, unbroadcast


@rule("Add", "AddV2")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    return unbroadcast(s, call, lambda: dz, lambda: dz)


@rule("AddN", "AccumulateNV2")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    return [dz] * len(call.inputs)


@rule("Sub")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    return unbroadcast(s, call, lambda: dz, lambda: -dz)


@rule("Mul")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    x, y = call.inputs
    return unbroadcast(s, call, lambda: dz * conj(s, y), lambda: dz * conj(s, x))


@rule("MulNoNan")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    x, y = call.inputs
    return unbroadcast(
        s,
        call,
        lambda: ops.mul_no_nan(s, dz, conj(s, y)),
        lambda: ops.mul_no_nan(s, conj(s, x), dz),
    )


@rule("Div", "RealDiv", "DivNoNan")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    y, z = conj(s, call.inputs[1]), call.outputs[0]
    divide = ops.div_no_nan if call.type == "DivNoNan" else ops.real_div
    return unbroadcast(
        s, call, lambda: divide(s, dz, y), lambda: -dz * divide(s, conj(s, z), y)
    )


@rule("Xdivy")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    x, y = (conj(s, each) for each in call.inputs)

    def grad_x() -> Tensor:
        is_zero_by_zero = ops.equal(s, x, 0) & ops.equal(s, y, 0)
        return ops.xdivy(s, ops.select_v2(s, is_zero_by_zero, 0, dz), y)

    return unbroadcast(
        s, call, grad_x, lambda: -dz * ops.xdivy(s, ops.xdivy(s, x, y), y)
    )


@rule("Xlogy", "Xlog1py")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    (x, y), is_plain = call.inputs, call.type == "Xlogy"
    return unbroadcast(
        s,
        call,
        lambda: dz * conj(s, ops.log(s, y) if is_plain else ops.log1p(s, y)),
        lambda: dz * conj(s, ops.xdivy(s, x, y if is_plain else y + 1)),
    )


@rule("FloorMod", "Mod", "TruncateMod")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    quotient = ops.floor_div if call.type == "FloorMod" else ops.truncate_div
    return unbroadcast(s, call, lambda: dz, lambda: -dz * quotient(s, *call.inputs))


@rule("Pow")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    (x, y), [z] = call.inputs, call.outputs

    def grad_x() -> Tensor:
        # 0 ** -1 is inf, which a later derivative would multiply by 0.
        base = ops.select_v2(s, ops.equal(s, y, 0) & ops.equal(s, x, 0), 1, x)
        return ops.mul_no_nan(s, conj(s, ops.mul_no_nan(s, base ** (y - 1), y)), dz)

    def grad_y() -> Tensor:
        has_log = ops.not_equal(s, x, 0) if is_complex(x) else x > 0
        return dz * conj(s, z * ops.log(s, ops.select_v2(s, has_log, x, 1)))

    return unbroadcast(s, call, grad_x, grad_y)


@rule("SquaredDifference")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    x, y = call.inputs
    dx = 2 * real_part(s, dz) * (x - y)  # The op is |x - y|², even if complex.
    return unbroadcast(s, call, lambda: dx, lambda: -dx)


@rule("Atan2")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    y, x = call.inputs
    size = ops.stop_gradient(s, ops.maximum(s, abs(x), abs(y)))  # Squares overflow.
    x, y = x / size, y / size
    scaled = dz / size / (x * x + y * y)
    return unbroadcast(s, call, lambda: scaled * x, lambda: -scaled * y)


@rule("NextAfter")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    return unbroadcast(s, call, lambda: dz, lambda: ops.zeros_like(s, dz))


@rule("Maximum", "Minimum")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    x, y = call.inputs
    is_x, zeros = x >= y if call.type == "Maximum" else x <= y, ops.zeros_like(s, dz)
    return unbroadcast(
        s,
        call,
        lambda: ops.select(s, is_x, dz, zeros),
        lambda: ops.select(s, is_x, zeros, dz),
    )


@rule("ClipByValue")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    x, low, high = call.inputs
    is_low, is_high = ops.minimum(s, x, high) < low, x > high  # If both, low wins.
    zeros = ops.zeros_like(s, dz)
    return unbroadcast(
        s,
        call,
        lambda: ops.select(s, is_low | is_high, zeros, dz),
        lambda: ops.select(s, is_low, dz, zeros),
        lambda: ops.select(s, is_high & ~is_low, dz, zeros),
    )


@rule("Select")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    is_x, zeros = call.inputs[0], ops.zeros_like(s, dz)
    return if_needed(
        call,
        None,
        lambda: ops.select(s, is_x, dz, zeros),
        lambda: ops.select(s, is_x, zeros, dz),
    )


@rule("SelectV2")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    is_x = call.inputs[0]
    return unbroadcast(
        s,
        call,
        None,
        lambda: ops.select_v2(s, is_x, dz, 0),
        lambda: ops.select_v2(s, is_x, 0, dz),
    )

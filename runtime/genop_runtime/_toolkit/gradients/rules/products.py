"""Matrix products, and the cross product."""

from collections.abc import Callable

from . import Call, Gradients, Scope, Tensor, ops, rule
from .common import cast, conj, sum_to


def _matmul_grads(
    s: Scope,
    call: Call,
    dz: Tensor,
    flips: tuple[bool, bool],
    matmul: Callable[[Tensor, Tensor, bool, bool], Tensor],
    prepare: Callable[[Tensor], Tensor],
) -> Gradients:
    """Return the gradients of `matmul(a, b, *flips)`; a flip transposes a factor."""
    (flip_a, flip_b), da, db = flips, None, None
    if call.needs[0]:
        b = prepare(cast(s, call.inputs[1], dz.dtype))
        da = matmul(b, dz, flip_b, True) if flip_a else matmul(dz, b, False, not flip_b)
    if call.needs[1]:
        a = prepare(cast(s, call.inputs[0], dz.dtype))
        db = matmul(dz, a, True, flip_a) if flip_b else matmul(a, dz, not flip_a, False)
    pairs = zip((da, db), call.inputs)
    return [None if dx is None else cast(s, dx, x.dtype) for dx, x in pairs]


@rule("MatMul", "SparseMatMul")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    def matmul(a: Tensor, b: Tensor, flip_a: bool, flip_b: bool) -> Tensor:
        return ops.mat_mul(s, a, b, transpose_a=flip_a, transpose_b=flip_b)

    flips = call.attr("transpose_a"), call.attr("transpose_b")
    return _matmul_grads(s, call, dz, flips, matmul, lambda x: conj(s, x))


@rule("BatchMatMul", "BatchMatMulV2", "BatchMatMulV3")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    def matmul(a: Tensor, b: Tensor, flip_a: bool, flip_b: bool) -> Tensor:
        return ops.batch_mat_mul_v2(s, a, b, adj_x=flip_a, adj_y=flip_b)

    flips = call.attr("adj_x"), call.attr("adj_y")
    pairs = zip(_matmul_grads(s, call, dz, flips, matmul, lambda x: x), call.inputs)
    return [None if dx is None else sum_to(s, dx, x) for dx, x in pairs]


@rule("Cross")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    a, b = call.inputs
    return [ops.cross(s, b, dz), ops.cross(s, dz, a)]

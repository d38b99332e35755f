"""Matrix products, and the cross product."""

from collections.abc import Callable

from ... import _ops as ops
from ..._core.call import Call
from ..._core.scope import Scope
from ..._core.tensor import Tensor
from ..registry import Gradients, rule
from .common import cast, conj, sum_to


def _factors(
    s: Scope,
    call: Call,
    dz: Tensor,
    flips: tuple[bool, bool],
    times: Callable[[Tensor, Tensor, bool, bool], Tensor],
    prepare: Callable[[Tensor], Tensor],
) -> Gradients:
    """The gradients of `times(a, b, *flips)`, where a flip transposes its factor."""
    (flip_a, flip_b), da, db = flips, None, None
    if call.needs[0]:
        b = prepare(cast(s, call.inputs[1], dz.dtype))
        da = times(b, dz, flip_b, True) if flip_a else times(dz, b, False, not flip_b)
    if call.needs[1]:
        a = prepare(cast(s, call.inputs[0], dz.dtype))
        db = times(dz, a, True, flip_a) if flip_b else times(a, dz, not flip_a, False)
    pairs = zip((da, db), call.inputs)
    return [None if dx is None else cast(s, dx, x.dtype) for dx, x in pairs]


@rule("MatMul", "SparseMatMul")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    def times(a: Tensor, b: Tensor, flip_a: bool, flip_b: bool) -> Tensor:
        return ops.mat_mul(s, a, b, transpose_a=flip_a, transpose_b=flip_b)

    flips = call.attr("transpose_a"), call.attr("transpose_b")
    return _factors(s, call, dz, flips, times, lambda x: conj(s, x))


@rule("BatchMatMul", "BatchMatMulV2", "BatchMatMulV3")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    def times(a: Tensor, b: Tensor, flip_a: bool, flip_b: bool) -> Tensor:
        return ops.batch_mat_mul_v2(s, a, b, adj_x=flip_a, adj_y=flip_b)

    flips = call.attr("adj_x"), call.attr("adj_y")
    pairs = zip(_factors(s, call, dz, flips, times, lambda x: x), call.inputs)
    return [None if dx is None else sum_to(s, dx, x) for dx, x in pairs]


@rule("Cross")
def _(s: Scope, call: Call, dz: Tensor) -> Gradients:
    a, b = call.inputs
    return [ops.cross(s, b, dz), ops.cross(s, dz, a)]

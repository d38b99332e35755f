"""Ops on the diagonals of tensors and of batches of matrices."""

from ...._binding.values.host import Value
from . import Call, Gradients, Scope, Tensor, dtypes, ops, rule
from .common import pad_with_none, shape_of
from .index_maps import falses_like, fill_value_grad, flat_indices, scatter_grad


@rule("Diag", "DiagPart")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [ops.diag_part(s, dy) if call.type == "Diag" else ops.diag(s, dy)]


@rule("MatrixBandPart")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    _, lower, upper = call.inputs
    return [ops.matrix_band_part(s, dy, lower, upper), None, None]


@rule("MatrixDiag", "MatrixDiagV2", "MatrixDiagV3")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    dx = _band(s, call, dy)
    if call.type == "MatrixDiag" or not call.needs[4]:
        return pad_with_none(call, dx)
    x, k, rows, columns, fill_value = call.inputs
    outside = ops.matrix_diag_v3(s, falses_like(s, x), k, rows, columns, True)
    return [dx, None, None, None, fill_value_grad(s, outside, dy, fill_value)]


@rule("MatrixDiagPart", "MatrixDiagPartV2", "MatrixDiagPartV3")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    # MatrixSetDiag would be simpler, but its shape function rejects unknown sizes.
    shape = shape_of(s, call.inputs[0])
    sources = _band(s, call, flat_indices(s, shape), -1)
    dx = scatter_grad(s, dy, sources, shape)
    if call.type == "MatrixDiagPart" or not call.needs[2]:
        return pad_with_none(call, dx)
    return [dx, None, fill_value_grad(s, sources < 0, dy, call.inputs[2])]


@rule("MatrixSetDiag", "MatrixSetDiagV2", "MatrixSetDiagV3")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    zeros, (k, align) = ops.zeros_like(s, call.inputs[1]), _layout(call)
    rest = ops.matrix_set_diag_v3(s, dy, zeros, k, align=align)
    return [rest, _band(s, call, dy), None][: len(call.inputs)]


def _band(s: Scope, call: Call, matrices: Tensor, fill_value: int = 0) -> Tensor:
    k, align = _layout(call)
    return ops.matrix_diag_part_v3(s, matrices, k, fill_value, align=align)


def _layout(call: Call) -> tuple[Tensor | int, Value]:
    """Return a call's diagonals and their alignment, as the V3 ops take them."""
    k = next((x for x in call.inputs if x.dtype is dtypes.int32), 0)
    return k, call.attr("align") if "align" in call.attrs else "LEFT_LEFT"

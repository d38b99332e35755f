"""Ops on the diagonals of tensors and of batches of matrices."""

from ... import _ops as ops
from ... import dtypes
from ..._core.call import Call
from ..._core.scope import Scope
from ..._core.tensor import Tensor
from ..._values.host import Value
from ..registry import Gradients, rule
from .common import first_only, shape_of
from .places import falses_like, numbered, of_filler, send_back


@rule("Diag")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [ops.diag_part(s, dy)]


@rule("DiagPart")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    return [ops.diag(s, dy)]


@rule("MatrixBandPart")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    _, lower, upper = call.inputs
    return [ops.matrix_band_part(s, dy, lower, upper), None, None]


@rule("MatrixDiag", "MatrixDiagV2", "MatrixDiagV3")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    dx = _band(s, call, dy)
    if call.type == "MatrixDiag" or not call.needs[4]:
        return first_only(call, dx)
    x, k, rows, columns, filler = call.inputs
    outside = ops.matrix_diag_v3(s, falses_like(s, x), k, rows, columns, True)
    return [dx, None, None, None, of_filler(s, outside, dy, filler)]


@rule("MatrixDiagPart", "MatrixDiagPartV2", "MatrixDiagPartV3")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    # Not by MatrixSetDiag, whose shape function refuses a band of unknown sizes.
    shape = shape_of(s, call.inputs[0])
    origins = _band(s, call, numbered(s, shape), -1)
    dx = send_back(s, dy, origins, shape)
    if call.type == "MatrixDiagPart" or not call.needs[2]:
        return first_only(call, dx)
    return [dx, None, of_filler(s, origins < 0, dy, call.inputs[2])]


@rule("MatrixSetDiag", "MatrixSetDiagV2", "MatrixSetDiagV3")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    zeros, (k, align) = ops.zeros_like(s, call.inputs[1]), _layout(call)
    rest = ops.matrix_set_diag_v3(s, dy, zeros, k, align=align)
    return [rest, _band(s, call, dy), None][: len(call.inputs)]


def _band(s: Scope, call: Call, matrices: Tensor, filler: int = 0) -> Tensor:
    k, align = _layout(call)
    return ops.matrix_diag_part_v3(s, matrices, k, filler, align=align)


def _layout(call: Call) -> tuple[Tensor | int, Value]:
    """Which diagonals a call works on, and how it aligns them, in V3's terms."""
    k = next((x for x in call.inputs if x.dtype is dtypes.int32), 0)
    return k, call.attr("align") if "align" in call.attrs else "LEFT_LEFT"

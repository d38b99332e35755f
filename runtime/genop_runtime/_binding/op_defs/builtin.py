"""The ops behind operators, declared here since generated code depends on this."""

from typing import Any

from ..base import dtypes as d
from ..base.dtype import Number, Real
from .attrs import Attr
from .op import Arg, Op
from .package import FORMAT, Package

_PACKAGE = Package(__file__, format=FORMAT, tensorflow=None)
_SIGNED = d.Int8 | d.Int16 | d.Int32 | d.Int64
_INTEGER = _SIGNED | d.UInt8 | d.UInt16 | d.UInt32 | d.UInt64
_SIGNED_REAL = _SIGNED | d.Float16 | d.BFloat16 | d.Float32 | d.Float64
_SIGNED_NUMBER = _SIGNED_REAL | d.Complex64 | d.Complex128
_T, _BOOL = Attr("T", "type"), Arg("z", d.bool)


def _op(name: str, inputs: list[Arg], output: Arg, *attrs: Attr) -> Op[Any]:
    return Op(_PACKAGE, name, inputs=inputs, outputs=[output], attrs=attrs)


def _elementwise(
    name: str, allowed: object, inputs: str = "xy", *, compares: bool = False
) -> Op[Any]:
    output = _BOOL if compares else Arg("z", "T")
    return _op(
        name, [Arg(x, "T") for x in inputs], output, Attr("T", "type", allowed=allowed)
    )


def _logical(name: str, inputs: str = "xy") -> Op[Any]:
    return _op(name, [Arg(x, d.bool) for x in inputs], _BOOL)


JOIN = _elementwise("Add", d.String)
ADD = _elementwise("AddV2", Number)
SUBTRACT = _elementwise("Sub", Number)
MULTIPLY = _elementwise("Mul", Number)
DIVIDE = _elementwise("RealDiv", Number)
FLOOR_DIVIDE = _elementwise("FloorDiv", Real)
REMAINDER = _elementwise("FloorMod", Real)
POWER = _elementwise("Pow", _SIGNED_NUMBER)
MINIMUM = _elementwise("Minimum", Real)
MAT_MUL = _elementwise("MatMul", Number, "ab")
BATCH_MAT_MUL = _elementwise("BatchMatMulV2", Number)
NEGATIVE = _elementwise("Neg", _SIGNED_NUMBER, "x")
ABSOLUTE = _elementwise("Abs", _SIGNED_REAL, "x")
EQUAL = _elementwise("Equal", None, compares=True)
NOT_EQUAL = _elementwise("NotEqual", None, compares=True)
LESS = _elementwise("Less", Real, compares=True)
LESS_EQUAL = _elementwise("LessEqual", Real, compares=True)
GREATER = _elementwise("Greater", Real, compares=True)
GREATER_EQUAL = _elementwise("GreaterEqual", Real, compares=True)
LEFT_SHIFT = _elementwise("LeftShift", _INTEGER)
RIGHT_SHIFT = _elementwise("RightShift", _INTEGER)
AND = _elementwise("BitwiseAnd", _INTEGER)
OR = _elementwise("BitwiseOr", _INTEGER)
XOR = _elementwise("BitwiseXor", _INTEGER)
INVERT = _elementwise("Invert", _INTEGER, "x")
ON_BOOLS = {
    AND: _logical("LogicalAnd"),
    OR: _logical("LogicalOr"),
    XOR: NOT_EQUAL,
    INVERT: _logical("LogicalNot", "x"),
}

COMPLEX_ABS = _op(
    "ComplexAbs", [Arg("x", "T")], Arg("y", "Tout"), _T, Attr("Tout", "type")
)
CAST = _op(
    "Cast",
    [Arg("x", "SrcT")],
    Arg("y", "DstT"),
    Attr("SrcT", "type"),
    Attr("DstT", "type"),
)
PACK = _op("Pack", [Arg("values", "T", "N")], Arg("output", "T"), Attr("N", "int"), _T)
UNPACK = _op(
    "Unpack", [Arg("value", "T")], Arg("output", "T", "num"), Attr("num", "int"), _T
)
SLICE_MASKS = "begin", "end", "ellipsis", "new_axis", "shrink_axis"
STRIDED_SLICE = _op(
    "StridedSlice",
    [Arg("input", "T"), *(Arg(x, "Index") for x in ("begin", "end", "strides"))],
    Arg("output", "T"),
    *(_T, Attr("Index", "type")),
    *(Attr(f"{mask}_mask", "int", default=0) for mask in SLICE_MASKS),
)

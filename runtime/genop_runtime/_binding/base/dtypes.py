# Generated from genop.proto by `make bindings`. Do not edit.
"""Element types: one class each for annotations, and its one instance for values."""

from typing import Any

import numpy as np

from .dtype import DType, Number, Real

__all__ = [
    "Float16",
    "BFloat16",
    "Float32",
    "Float64",
    "Int8",
    "Int16",
    "Int32",
    "Int64",
    "UInt8",
    "UInt16",
    "UInt32",
    "UInt64",
    "Complex64",
    "Complex128",
    "Bool",
    "String",
    "QInt8",
    "QInt16",
    "QInt32",
    "QUInt8",
    "QUInt16",
    "Float8E5M2",
    "Float8E4M3FN",
    "Float8E4M3FNUZ",
    "Float8E4M3B11FNUZ",
    "Float8E5M2FNUZ",
    "Float4E2M1FN",
    "Int4",
    "UInt4",
    "Int2",
    "UInt2",
    "Resource",
    "Variant",
    "DType",
    "float16",
    "bfloat16",
    "float32",
    "float64",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "complex64",
    "complex128",
    "bool",
    "string",
    "qint8",
    "qint16",
    "qint32",
    "quint8",
    "quint16",
    "float8_e5m2",
    "float8_e4m3fn",
    "float8_e4m3fnuz",
    "float8_e4m3b11fnuz",
    "float8_e5m2fnuz",
    "float4_e2m1fn",
    "int4",
    "uint4",
    "int2",
    "uint2",
    "resource",
    "variant",
    "double",
    "half",
]


class Float16(Real[np.float16, float]):
    """An IEEE float of 16 bits."""


class BFloat16(Real[Any, float]):
    """A float of 16 bits, with the range of float32."""


class Float32(Real[np.float32, float]):
    """An IEEE float of 32 bits."""


class Float64(Real[np.float64, float]):
    """An IEEE float of 64 bits."""


class Int8(Real[np.int8, int]):
    """A signed integer of 8 bits."""


class Int16(Real[np.int16, int]):
    """A signed integer of 16 bits."""


class Int32(Real[np.int32, int]):
    """A signed integer of 32 bits."""


class Int64(Real[np.int64, int]):
    """A signed integer of 64 bits."""


class UInt8(Real[np.uint8, int]):
    """An unsigned integer of 8 bits."""


class UInt16(Real[np.uint16, int]):
    """An unsigned integer of 16 bits."""


class UInt32(Real[np.uint32, int]):
    """An unsigned integer of 32 bits."""


class UInt64(Real[np.uint64, int]):
    """An unsigned integer of 64 bits."""


class Complex64(Number[np.complex64, complex]):
    """A complex number of 64 bits, half of them for each part."""


class Complex128(Number[np.complex128, complex]):
    """A complex number of 128 bits, half of them for each part."""


class Bool(DType[np.bool_]):
    """True or false."""


class String(DType[np.object_]):
    """Bytes of any length."""


class QInt8(DType[np.int8]):
    """A quantized signed integer of 8 bits."""


class QInt16(DType[np.int16]):
    """A quantized signed integer of 16 bits."""


class QInt32(DType[np.int32]):
    """A quantized signed integer of 32 bits."""


class QUInt8(DType[np.uint8]):
    """A quantized unsigned integer of 8 bits."""


class QUInt16(DType[np.uint16]):
    """A quantized unsigned integer of 16 bits."""


class Float8E5M2(DType[Any]):
    """A float of 8 bits, with 5 exponent bits."""


class Float8E4M3FN(DType[Any]):
    """A float of 8 bits, with 4 exponent bits, no infinity."""


class Float8E4M3FNUZ(DType[Any]):
    """A float of 8 bits, with 4 exponent bits, no infinity or -0."""


class Float8E4M3B11FNUZ(DType[Any]):
    """A float of 8 bits, with 4 exponent bits, a bias of 11, no infinity or -0."""


class Float8E5M2FNUZ(DType[Any]):
    """A float of 8 bits, with 5 exponent bits, no infinity or -0."""


class Float4E2M1FN(DType[Any]):
    """A float of 4 bits, with 2 exponent bits, no infinity."""


class Int4(DType[Any]):
    """A signed integer of 4 bits."""


class UInt4(DType[Any]):
    """An unsigned integer of 4 bits."""


class Int2(DType[Any]):
    """A signed integer of 2 bits."""


class UInt2(DType[Any]):
    """An unsigned integer of 2 bits."""


class Resource(DType[Any]):
    """An opaque handle to state, such as a variable or a table."""


class Variant(DType[Any]):
    """An opaque C++ value, such as a dataset or a tensor list."""


float16 = Float16("float16", 19)
bfloat16 = BFloat16("bfloat16", 14)
float32 = Float32("float32", 1)
float64 = Float64("float64", 2)
int8 = Int8("int8", 6)
int16 = Int16("int16", 5)
int32 = Int32("int32", 3)
int64 = Int64("int64", 9)
uint8 = UInt8("uint8", 4)
uint16 = UInt16("uint16", 17)
uint32 = UInt32("uint32", 22)
uint64 = UInt64("uint64", 23)
complex64 = Complex64("complex64", 8)
complex128 = Complex128("complex128", 18)
bool = Bool("bool", 10)
string = String("string", 7)
qint8 = QInt8("qint8", 11)
qint16 = QInt16("qint16", 15)
qint32 = QInt32("qint32", 13)
quint8 = QUInt8("quint8", 12)
quint16 = QUInt16("quint16", 16)
float8_e5m2 = Float8E5M2("float8_e5m2", 24)
float8_e4m3fn = Float8E4M3FN("float8_e4m3fn", 25)
float8_e4m3fnuz = Float8E4M3FNUZ("float8_e4m3fnuz", 26)
float8_e4m3b11fnuz = Float8E4M3B11FNUZ("float8_e4m3b11fnuz", 27)
float8_e5m2fnuz = Float8E5M2FNUZ("float8_e5m2fnuz", 28)
float4_e2m1fn = Float4E2M1FN("float4_e2m1fn", 33)
int4 = Int4("int4", 29)
uint4 = UInt4("uint4", 30)
int2 = Int2("int2", 31)
uint2 = UInt2("uint2", 32)
resource = Resource("resource", 20)
variant = Variant("variant", 21)
half = float16
double = float64
FLOATING = frozenset[DType](
    [
        float16,
        bfloat16,
        float32,
        float64,
        float8_e5m2,
        float8_e4m3fn,
        float8_e4m3fnuz,
        float8_e4m3b11fnuz,
        float8_e5m2fnuz,
        float4_e2m1fn,
    ]
)
COMPLEX = frozenset[DType]([complex64, complex128])
INTEGER = frozenset[DType](
    [int8, int16, int32, int64, uint8, uint16, uint32, uint64, int4, uint4, int2, uint2]
)
QUANTIZED = frozenset[DType]([qint8, qint16, qint32, quint8, quint16])

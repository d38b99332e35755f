"""Element types: one class each for annotations, and its one instance for values."""

from collections.abc import Iterable
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np

from .errors import ArgumentTypeError, UnimplementedError

BY_CODE: "dict[int, DType]" = {}
BY_NAME: "dict[str, DType]" = {}
REF_OFFSET = 100


class DType:
    """The element type of a tensor, such as `float32`."""

    def __init__(self, name: str, code: int) -> None:
        self.name = name
        """Its name, which is also its attribute of this package."""
        self.code = code
        """Its number in TensorFlow's DataType."""
        self.is_opaque = name in ("resource", "variant")
        """Whether it is resource or variant, whose tensors have no NumPy value."""
        BY_CODE[code] = BY_NAME[name] = self

    @cached_property
    def numpy(self) -> np.dtype[Any]:
        """The NumPy dtype of host values. Quantized types use plain integers."""
        if self.is_opaque:
            raise ArgumentTypeError(f"a {self} tensor is opaque: it has no host value")
        name = "object" if self.name == "string" else self.name.removeprefix("q")
        if name not in np.sctypeDict:
            import_module("ml_dtypes")  # Registers bfloat16 and others with NumPy.
        if name not in np.sctypeDict:
            raise UnimplementedError(f"{self} needs a newer release of ml_dtypes")
        return np.dtype(name)

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> str:
        return self.name


def from_code(code: int) -> DType:
    """Return the dtype with this DataType number; for a ref, its base dtype."""
    try:
        return BY_CODE[code % REF_OFFSET]
    except KeyError:
        raise UnimplementedError(f"dtype number {code} is unknown to genop") from None


def listing(dtypes: Iterable[DType]) -> str:
    return ", ".join(dtype.name for dtype in dtypes)


def checked_dtype(value: object) -> DType:
    if not isinstance(value, DType):
        raise ArgumentTypeError(f"expected a dtype such as rt.float32, got {value!r}")
    return value


class Float16(DType):
    """IEEE half precision."""


class BFloat16(DType):
    """A 16-bit float with the range of float32."""


class Float32(DType):
    """IEEE single precision."""


class Float64(DType):
    """IEEE double precision."""


class Int8(DType):
    """A signed integer of 8 bits."""


class Int16(DType):
    """A signed integer of 16 bits."""


class Int32(DType):
    """A signed integer of 32 bits."""


class Int64(DType):
    """A signed integer of 64 bits."""


class UInt8(DType):
    """An unsigned integer of 8 bits."""


class UInt16(DType):
    """An unsigned integer of 16 bits."""


class UInt32(DType):
    """An unsigned integer of 32 bits."""


class UInt64(DType):
    """An unsigned integer of 64 bits."""


class Complex64(DType):
    """A complex number of two float32 parts."""


class Complex128(DType):
    """A complex number of two float64 parts."""


class Bool(DType):
    """True or false."""


class String(DType):
    """Bytes of any length."""


class QInt8(DType):
    """A quantized signed integer of 8 bits."""


class QInt16(DType):
    """A quantized signed integer of 16 bits."""


class QInt32(DType):
    """A quantized signed integer of 32 bits."""


class QUInt8(DType):
    """A quantized unsigned integer of 8 bits."""


class QUInt16(DType):
    """A quantized unsigned integer of 16 bits."""


class Float8E5M2(DType):
    """An 8-bit float with 5 exponent bits."""


class Float8E4M3FN(DType):
    """An 8-bit float with 4 exponent bits and no infinity."""


class Float8E4M3FNUZ(DType):
    """An 8-bit float with 4 exponent bits, no infinity and no negative zero."""


class Float8E4M3B11FNUZ(DType):
    """As Float8E4M3FNUZ, with an exponent bias of 11."""


class Float8E5M2FNUZ(DType):
    """An 8-bit float with 5 exponent bits, no infinity and no negative zero."""


class Float4E2M1FN(DType):
    """A 4-bit float with 2 exponent bits, and no infinity or NaN."""


class Int4(DType):
    """A signed integer of 4 bits."""


class UInt4(DType):
    """An unsigned integer of 4 bits."""


class Int2(DType):
    """A signed integer of 2 bits."""


class UInt2(DType):
    """An unsigned integer of 2 bits."""


class Resource(DType):
    """An opaque handle to state, such as a variable or a table."""


class Variant(DType):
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

FLOATING, COMPLEX, INTEGER, QUANTIZED = (
    frozenset(dtype for name, dtype in BY_NAME.items() if name.startswith(prefixes))
    for prefixes in [("float", "bfloat"), ("complex",), ("int", "uint"), ("q",)]
)

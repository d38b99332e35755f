"""The sets of dtypes that operators take, as type variables."""

from typing import Any, TypeAlias

from typing_extensions import TypeVar

from .. import dtypes as d

_Float: TypeAlias = d.Float16 | d.BFloat16 | d.Float32 | d.Float64
_Complex: TypeAlias = d.Complex64 | d.Complex128
_Signed: TypeAlias = d.Int8 | d.Int16 | d.Int32 | d.Int64
_Integer: TypeAlias = _Signed | d.UInt8 | d.UInt16 | d.UInt32 | d.UInt64
_Numeric: TypeAlias = _Float | _Complex | _Integer

T = TypeVar("T", bound=d.DType, default=Any)
Numeric = TypeVar("Numeric", bound=_Numeric, default=Any)
NumericOrString = TypeVar("NumericOrString", bound=_Numeric | d.String, default=Any)
Real = TypeVar("Real", bound=_Float | _Integer, default=Any)
Integer = TypeVar("Integer", bound=_Integer, default=Any)
IntegerOrBool = TypeVar("IntegerOrBool", bound=_Integer | d.Bool, default=Any)
FloatOrComplex = TypeVar("FloatOrComplex", bound=_Float | _Complex, default=Any)
FloatOrSigned = TypeVar("FloatOrSigned", bound=_Float | _Signed, default=Any)
Negatable = TypeVar("Negatable", bound=_Float | _Complex | _Signed, default=Any)

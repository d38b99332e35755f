"""Host values: turning Python's and NumPy's data into arrays of a given dtype."""

import reprlib
import struct
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from . import dtypes
from .dtypes import DType
from .errors import ArgumentTypeError, Error, InvalidArgumentError

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
# Not ArrayLike, which a Tensor matches, nor a recursive Sequence, which a str matches.
Host: TypeAlias = (
    bool | int | float | complex | Array | np.generic | list[Any] | tuple[Any, ...]
)
AnyHost: TypeAlias = Host | str | bytes

_MAX_NESTING = 64
_LISTS = list, tuple
_PYTHON_TYPES = {bool, int, float, complex, str, bytes}
_PLAIN_TYPES = {*_PYTHON_TYPES, *_LISTS, np.ndarray}
# The dtypes of Python's own values, by kind; each can hold the ones before it.
_PYTHON_DTYPES: dict[str, DType] = {
    "b": dtypes.bool,
    "i": dtypes.int32,
    "f": dtypes.float32,
    "c": dtypes.complex64,
}
_KINDS = "".join(_PYTHON_DTYPES)
# struct checks and converts one number many times faster than NumPy does.
_PACKERS = {
    dtypes.float32: struct.Struct("=f").pack,
    dtypes.float64: struct.Struct("=d").pack,
    dtypes.int32: struct.Struct("=i").pack,
    dtypes.int64: struct.Struct("=q").pack,
}


def to_array(value: Any, dtype: DType) -> Array:
    """`value` as an array of `dtype`. Floats may be rounded; nothing else is lost."""
    if type(value) in (int, float) and dtype in _PACKERS:
        try:
            return np.ndarray((), dtype.numpy, _PACKERS[dtype](value))
        except (struct.error, OverflowError):
            pass  # The general path decides, and explains.
    if dtype is dtypes.string:
        return _to_strings(_as_array(value))
    target = dtype.numpy
    array = _as_array(value)
    if array.dtype == target:
        return array
    if array.dtype.kind == "O" and array.size:
        raise ArgumentTypeError(f"expected {dtype}, got the text {_show(value)}")
    if array.dtype.kind == "f" and target.kind in "iu" and isinstance(value, _LISTS):
        # NumPy rounds a list such as [2**63 + 1, 1] to floats.
        array = np.array(value, dtype=object)
    return _cast(array, dtype)


def infer_dtype(values: Sequence[Any], preferred: DType | None = None) -> DType:
    """The one dtype for host values that have no tensor beside them.

    Arrays keep their own. Python's values take `preferred` if it is of a kind that
    can hold them.
    """
    arrays = [_as_array(value) for value in values]
    kinds = [_kind(array.dtype) for array in arrays if array.size]
    if "O" in kinds:
        return dtypes.string
    if own := {name for value in values for name in _own_dtypes(value)}:
        if len(own) > 1:
            raise ArgumentTypeError(
                f"expected one dtype, got {' and '.join(sorted(own))}"
            )
        if (name := own.pop()) not in dtypes.BY_NAME:
            raise ArgumentTypeError(f"TensorFlow has no dtype for {name}")
        return dtypes.BY_NAME[name]
    widest = max(kinds, key=_KINDS.index, default="")
    if preferred and not preferred.is_opaque:
        if not widest or _kind(preferred.numpy) in _KINDS[_KINDS.index(widest) :]:
            return preferred
    return _PYTHON_DTYPES[widest or "f"]


def _own_dtypes(value: Any) -> set[str]:
    """The dtypes of the arrays and NumPy scalars within `value`."""
    if isinstance(value, _LISTS):
        if set(map(type, value)) <= _PYTHON_TYPES:
            return set()
        return {name for item in value for name in _own_dtypes(item)}
    if isinstance(value, np.generic) or not isinstance(value, (*_PYTHON_TYPES, range)):
        dtype = _as_array(value).dtype
        return {"string" if dtype.kind == "O" else dtype.name}
    return set()


def _first_leaf(value: object) -> object:
    for _ in range(_MAX_NESTING):
        if not (isinstance(value, list | tuple) and value):
            return value
        value = value[0]
    raise InvalidArgumentError(f"lists are nested more than {_MAX_NESTING} deep")


def _kind(dtype: np.dtype[Any]) -> str:
    """Bool, integer, float or complex, as a letter of `_KINDS`; "O" for text."""
    if dtype.kind in f"{_KINDS}O":
        return dtype.kind
    return "i" if dtype.kind == "u" or "int" in dtype.name else "f"


def _as_array(value: Any) -> Array:
    """An array of numbers, or an object array that should hold text."""
    parts = value if isinstance(value, _LISTS) else [value]
    if not set(map(type, parts)) <= _PLAIN_TYPES and any(map(_is_masked, parts)):
        raise InvalidArgumentError("a masked array must be filled first")
    # NumPy's own string dtypes drop trailing NULs.
    is_text = isinstance(_first_leaf(value), str | bytes)
    try:
        array = np.asarray(value, dtype=object if is_text else None)
        if array.dtype.kind == "O" and array.size:
            if not isinstance(array.flat[0], str | bytes):
                array = np.array(array.tolist())
                if array.dtype.kind not in "biufc":
                    raise _unconvertible(value)
    except Error:
        raise
    except ValueError:
        raise InvalidArgumentError(f"{_show(value)} is ragged") from None
    if array.dtype.kind in "SUT":
        return np.array(value, dtype=object)
    if array.dtype.kind in "mM" or array.dtype.type is np.void:
        raise ArgumentTypeError(f"TensorFlow has no dtype for {array.dtype}")
    return array


def _is_masked(value: Any) -> bool:
    return hasattr(value, "mask") and bool(np.ma.is_masked(value))


def _unconvertible(value: object) -> Error:
    return ArgumentTypeError(
        f"expected numbers of at most 64 bits, or text, got {_show(value)}"
    )


def _to_strings(array: Array) -> Array:
    """An object array of bytes; `str` becomes UTF-8."""
    items = array.ravel().tolist()
    if array.dtype.kind == "O" and set(map(type, items)) <= {bytes}:
        return array
    strings = np.empty(len(items), dtype=object)
    strings[:] = list(map(to_bytes, items))
    return strings.reshape(array.shape)


def to_bytes(value: object) -> bytes:
    if isinstance(value, str):
        try:
            return value.encode()
        except UnicodeEncodeError:
            raise InvalidArgumentError(f"{_show(value)} is not Unicode") from None
    if isinstance(value, bytes):
        return bytes(value)
    ragged = ": the lists are ragged" if isinstance(value, list | tuple) else ""
    raise ArgumentTypeError(f"expected str or bytes, got {_show(value)}{ragged}")


def _cast(array: Array, dtype: DType) -> Array:
    target = dtype.numpy
    if array.dtype.isbuiltin == 2:  # One of ml_dtypes, which cannot cast to each other.
        array = array.astype(np.float32)
    source = array
    if array.dtype.kind == "c" and target.kind != "c":
        _require(array.imag == 0, array, dtype)
        source = array.real
    with np.errstate(all="ignore"):
        try:
            result = source.astype(target)
        except (OverflowError, ValueError):
            raise _misfit(array.tolist(), dtype) from None
        if _kind(target) in "bi":
            exact = result.astype(np.int8) if target.isbuiltin == 2 else result
            _require(exact == source, array, dtype)
        elif target.isbuiltin == 2:  # Some of these saturate, or have no infinity.
            wide = result.astype(np.float64)
            close = np.isclose(wide, source, rtol=0.25, atol=0.5, equal_nan=True)
            _require(close, array, dtype)
        elif np.count_nonzero(np.isinf(result)):
            _require(np.isinf(result) == np.isinf(source), array, dtype)
    return result


def _require(fits: Any, array: Array, dtype: DType) -> None:
    if np.count_nonzero(fits) != array.size:
        raise _misfit(array.item(int(np.argmin(fits))), dtype)


def _misfit(value: object, dtype: DType) -> Error:
    return InvalidArgumentError(f"{_show(value)} does not fit in {dtype}")


_show = reprlib.repr

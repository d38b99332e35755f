"""Converting host values (Python and NumPy data) to arrays of a given dtype."""

import os
import reprlib
import struct
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from numbers import Integral
from operator import countOf
from typing import Any, TypeAlias

import numpy as np

from ..base import dtypes
from ..base.dtype import BY_NAME
from ..base.dtypes import DType
from ..base.errors import ArgumentTypeError, Error, InvalidArgumentError
from ..base.extension import with_c_implementation

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
# Not ArrayLike, which a Tensor matches, nor a recursive Sequence, which a str matches.
HostList: TypeAlias = list[Any] | tuple[Any, ...]
Host: TypeAlias = bool | int | float | complex | Array | np.generic | HostList
Text: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
AnyHost: TypeAlias = Host | Text
Value: TypeAlias = Any
"""A value whose type depends on the data, such as a fetched result or an attr."""

_MAX_NESTING = 64
_LISTS = list, tuple
_TEXT = str, bytes, os.PathLike
_PYTHON_TYPES = {bool, int, float, complex, str, bytes}
_FLAT_SEQUENCES = str, bytes, bytearray, memoryview, range
_EXACT_IN_FLOAT64 = 2**53
# The default dtype of each kind of Python number; each can hold the ones before it.
_PYTHON_DTYPES: dict[str, DType] = {
    "b": dtypes.bool,
    "i": dtypes.int32,
    "f": dtypes.float32,
    "c": dtypes.complex64,
}
_KINDS = "".join(_PYTHON_DTYPES)
# struct checks and converts one number many times faster than NumPy does.
_PACKERS: dict[DType, Callable[[object], bytes]] = {
    dtypes.float32: struct.Struct("=f").pack,
    dtypes.float64: struct.Struct("=d").pack,
    dtypes.int32: struct.Struct("=i").pack,
    dtypes.int64: struct.Struct("=q").pack,
}
_COMMON: list[DType] = [*_PACKERS, dtypes.bool, dtypes.uint8]
_COMMON_DTYPES = {dtype: dtype.numpy for dtype in _COMMON}
_INDICES = dtypes.int32, dtypes.int64


def to_array(value: object, dtype: DType) -> Array:
    """Convert `value` to `dtype`. Floats may be rounded; any other loss raises."""
    if type(value) is np.ndarray:
        if value.dtype is _COMMON_DTYPES.get(dtype):
            return value
    elif (type(value) is int or type(value) is float) and dtype in _PACKERS:
        try:
            return _scalar(_PACKERS[dtype](value), dtype)
        except (struct.error, OverflowError):
            pass  # The general path below converts it or raises.
    elif isinstance(value, _LISTS) and dtype in _INDICES and _are_ints(value):
        try:
            packed = struct.pack(f"{len(value)}{dtype.numpy.char}", *value)
            return np.ndarray(len(value), dtype.numpy, packed)
        except struct.error:
            pass
    if dtype is dtypes.string:
        return _to_strings(_as_array(value))
    target = dtype.numpy
    array = _as_array(value)
    if array.dtype == target:
        return array
    if not array.size:
        return np.empty(array.shape, target)
    if array.dtype.kind == "O":
        raise ArgumentTypeError(f"expected {dtype}, got the text {_show(value)}")
    if target.kind in "iu" and _may_be_rounded(array, value):
        _require(array.imag == 0, array, dtype)
        items = [np.real(number) for number in np.array(value, dtype=object).flat]
        array = np.array(items, dtype=object).reshape(array.shape)
    return _cast(array, dtype)


def infer_dtype(values: Sequence[object], preferred: DType | None = None) -> DType:
    """Return the common dtype of host values, when no tensor determines it.

    Arrays keep their own dtype. Python values take `preferred` if its kind (bool,
    integer, float or complex) can hold them.
    """
    arrays = [_as_array(value) for value in values]
    kinds = [_kind(array.dtype) for array in arrays if array.size]
    if "O" in kinds:
        return dtypes.string
    if names := {name for value in values for name in _numpy_dtype_names(value)}:
        if len(names) > 1:
            raise ArgumentTypeError(
                f"expected one dtype, got {' and '.join(sorted(names))}"
            )
        if (name := names.pop()) not in BY_NAME:
            raise ArgumentTypeError(f"TensorFlow has no dtype for {name}")
        return BY_NAME[name]
    widest = max(kinds, key=_KINDS.index, default="")
    if preferred and not preferred.is_opaque:
        if not widest or _kind(preferred.numpy) in _KINDS[_KINDS.index(widest) :]:
            return preferred
    return _PYTHON_DTYPES[widest or "f"]


def nested_objects(value: object) -> Iterator[object]:
    """Yield the items of nested sequences, other than Python's own scalars."""
    level = [value]
    for _ in range(_MAX_NESTING + 1):
        if (kinds := set(map(type, level))) <= _PYTHON_TYPES:
            return
        sequences = {kind for kind in kinds if _is_sequence(kind)}
        if others := kinds - sequences - _PYTHON_TYPES:
            yield from (item for item in level if type(item) in others)
        # By identity, or a list that holds itself twice would double each level.
        inner = {id(item): item for item in level if type(item) in sequences}
        level = list(chain.from_iterable(inner.values()))  # type: ignore[arg-type]
    if inner:
        raise InvalidArgumentError(f"lists are nested more than {_MAX_NESTING} deep")


@lru_cache(maxsize=256)
def _scalar(packed: bytes, dtype: DType) -> Array:
    """Return a scalar array. It is read-only, so that all calls can share it."""
    return np.ndarray((), dtype.numpy, packed)


def _are_ints(items: HostList) -> bool:
    return {int}.issuperset(map(type, items))


def _is_sequence(kind: type) -> bool:
    return issubclass(kind, Sequence) and not issubclass(kind, _FLAT_SEQUENCES)


def _numpy_dtype_names(value: object) -> set[str]:
    """Return the dtype names of the arrays and NumPy scalars in `value`."""
    names = (
        item.dtype if isinstance(item, np.generic) else _as_array(item).dtype
        for item in nested_objects(value)
        if isinstance(item, np.generic) or not isinstance(item, (*_PYTHON_TYPES, range))
    )
    return {"string" if dtype.kind in "OSU" else dtype.name for dtype in set(names)}


def _first_leaf(value: object) -> object:
    while isinstance(value, _LISTS) and value:
        value = value[0]
    return value


def _kind(dtype: np.dtype[np.generic]) -> str:
    """Return the letter in `_KINDS` for a NumPy dtype, or "O" for text."""
    if dtype.kind in f"{_KINDS}O":
        return dtype.kind
    return "i" if dtype.kind == "u" or "int" in dtype.name else "f"


def _as_array(value: object) -> Array:
    """Convert to a numeric array, or to an object array if `value` is text."""
    if type(value) is not np.ndarray:
        _reject_masked(value)
    # NumPy's own string dtypes drop trailing NULs.
    is_text = isinstance(_first_leaf(value), _TEXT)
    try:
        array = np.asarray(value, dtype=object if is_text else None)
        if array.dtype.kind == "O" and array.size:
            if not isinstance(array.flat[0], _TEXT):
                array = _objects_to_numbers(array)
    except Error:
        raise
    except ValueError:
        raise InvalidArgumentError(f"{_show(value)} is ragged") from None
    if array.dtype.kind in "SUT":
        return np.array(value, dtype=object)
    if array.dtype.kind in "mM" or array.dtype.type is np.void:
        raise ArgumentTypeError(f"TensorFlow has no dtype for {array.dtype}")
    if _may_be_rounded(array, value):
        items = np.array(value, dtype=object)
        if all(isinstance(item, Integral) and int(item) >= 0 for item in items.flat):
            return items.astype(np.uint64)
    return array


def _objects_to_numbers(objects: Array) -> Array:
    _reject_masked(items := objects.tolist())
    if (array := np.array(items)).dtype.kind not in "biufc":
        raise _unconvertible(items)
    return array


def _may_be_rounded(array: Array, value: object) -> bool:
    """Whether NumPy may have converted integers to floats, as for [2**63, 1]."""
    if array.dtype.char not in "dD" or not array.ndim:
        return False
    if isinstance(value, np.ndarray) and value.dtype.kind != "O":
        return False
    return bool(np.count_nonzero(np.abs(array) >= _EXACT_IN_FLOAT64))


def _reject_masked(value: object) -> None:
    for item in nested_objects(value):
        if hasattr(item, "mask") and np.ma.is_masked(item):
            raise InvalidArgumentError("a masked array must be filled first")


def _unconvertible(value: object) -> Error:
    return ArgumentTypeError(
        f"expected numbers of at most 64 bits, or text, got {_show(value)}"
    )


def _to_strings(array: Array) -> Array:
    """Convert to an object array of bytes, encoding `str` as UTF-8."""
    items = array.ravel()
    if array.dtype.kind == "O" and are_bytes(items):
        return array
    strings = np.empty(len(items), dtype=object)
    strings[:] = list(map(to_bytes, items.tolist()))
    return strings.reshape(array.shape)


@with_c_implementation
def are_bytes(items: Array, /) -> bool:
    """Whether every item of a flat, contiguous object array is `bytes`."""
    return countOf(map(type, items.tolist()), bytes) == len(items)


def to_bytes(value: object) -> bytes:
    if isinstance(value, str):
        try:
            return value.encode()
        except UnicodeEncodeError:
            raise InvalidArgumentError(f"{_show(value)} is not Unicode") from None
    if isinstance(value, bytes):
        return bytes(value)
    if isinstance(value, os.PathLike):
        return os.fsencode(value)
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
            raise _does_not_fit(array.tolist(), dtype) from None
        if _kind(target) in "bi":
            exact = result.astype(np.int8) if target.isbuiltin == 2 else result
            if source.dtype.kind == "f" and target.kind in "iu":
                # Some CPUs saturate, and as a float the greatest integer rounds up.
                limit = np.float64(np.iinfo(target).max + 1)
                _require(source.astype(np.float64) < limit, array, dtype)
            _require(exact == source, array, dtype)
        elif target.isbuiltin == 2:  # Some of these saturate, or have no infinity.
            wide = result.astype(np.float64)
            close = np.isclose(wide, source, rtol=0.25, atol=0.5, equal_nan=True)
            _require(close, array, dtype)
        elif np.count_nonzero(np.isinf(result)):
            _require(np.isinf(result) == np.isinf(source), array, dtype)
    return result


def _require(fits: Array | np.bool_, array: Array, dtype: DType) -> None:
    if np.count_nonzero(fits) != array.size:
        raise _does_not_fit(array.item(int(np.argmin(fits))), dtype)


def _does_not_fit(value: object, dtype: DType) -> Error:
    return InvalidArgumentError(f"{_show(value)} does not fit in {dtype}")


_show = reprlib.repr

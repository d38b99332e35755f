"""Writing a model's outputs for the command line: JSON, or a NumPy archive."""

import base64
import io
import json
import math
import zipfile
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

import genop_runtime as rt
from genop_runtime._binding.base import dtypes
from genop_runtime._binding.base.dtype import BY_NAME
from genop_runtime._toolkit.formats.specs import as_dict

from ..messages import GenopError


def name_outputs(result: object) -> Mapping[str, object]:
    """Return a function's result by output name, as its signature would name it."""
    if isinstance(result := as_dict(result), dict):
        return result
    items = result if isinstance(result, list | tuple) else [result]
    return {} if result is None else {f"output_{n}": x for n, x in enumerate(items)}


def to_json(outputs: Mapping[str, object]) -> str:
    return json.dumps(_to_json_value(outputs), allow_nan=False, default=str)


def to_npz(outputs: Mapping[str, object]) -> bytes:
    """Return an .npz file. `np.savez`'s own parameters would clash with some keys."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for key, array in _flatten_arrays(outputs, ""):
            if f"{key}.npy" in archive.namelist():
                raise GenopError(f"two outputs would both be saved as {key!r}")
            with archive.open(f"{key}.npy", "w", force_zip64=True) as file:
                np.lib.format.write_array(file, array, allow_pickle=False)
    return buffer.getvalue()


def _to_json_value(value: object) -> object:
    match as_dict(value):
        case dict(fields):
            return {key: _to_json_value(item) for key, item in fields.items()}
        case list(items) | tuple(items):
            return [*map(_to_json_value, items)]
        case rt.Ragged() as rows:
            return _to_json_value(rows.to_list())
        case rt.Sparse():
            return _to_json_value(vars(value))
        case np.ndarray() | np.generic():
            array = _to_builtin_dtype(np.asarray(value))
            is_finite = array.dtype.kind in "biuf" and np.isfinite(array).all()
            return array.tolist() if is_finite else _to_json_value(array.tolist())
        case bytes(data):
            return _decode_bytes(data)
        case complex() as number:
            return _to_json_value({"real": number.real, "imag": number.imag})
        case float(number) if not math.isfinite(number):
            return json.dumps(number)  # JSON lacks these numbers, so write a string.
    return value


def _decode_bytes(data: bytes) -> object:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return {"b64": base64.b64encode(data).decode()}


def _flatten_arrays(value: object, key: str) -> Iterator[tuple[str, NDArray[Any]]]:
    value = vars(value) if isinstance(value, rt.Ragged | rt.Sparse) else as_dict(value)
    if isinstance(value, list | tuple):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _flatten_arrays(item, f"{key}.{name}" if key else name)
    elif value is not None:
        array = np.asarray(value, object if isinstance(value, bytes) else None)
        if array.dtype == object:  # An object array would need a pickle.
            if any(item.endswith(b"\0") for item in array.flat):
                raise GenopError(
                    f"{key} has text that ends in NUL, which NumPy's files drop: "
                    "leave out --out, and read the JSON"
                )
            array = array.astype(bytes)
        yield key, _to_builtin_dtype(array)


def _to_builtin_dtype(array: NDArray[Any]) -> NDArray[Any]:
    """Convert an array of one of ml_dtypes' dtypes to one of NumPy's own."""
    if array.dtype.type.__module__ == "numpy":
        return array
    is_integer = BY_NAME[array.dtype.name] in dtypes.INTEGER
    return array.astype(np.int8 if is_integer else np.float32)

"""A model's outputs for the command line: JSON, or a NumPy archive."""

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
from genop_runtime import dtypes
from genop_runtime.protos.specs import as_dict

from ..messages import GenopError


def named(result: object) -> Mapping[str, object]:
    """A function's result as outputs, named as in a signature of that function."""
    if isinstance(result := as_dict(result), dict):
        return result
    items = result if isinstance(result, list | tuple) else [result]
    return {} if result is None else {f"output_{n}": x for n, x in enumerate(items)}


def to_json(outputs: Mapping[str, object]) -> str:
    return json.dumps(_plain(outputs), allow_nan=False, default=str)


def to_npz(outputs: Mapping[str, object]) -> bytes:
    """Not through `np.savez`, whose own parameters would clash with some keys."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for key, array in _arrays(outputs, ""):
            if f"{key}.npy" in archive.namelist():
                raise GenopError(f"two outputs would both be saved as {key!r}")
            with archive.open(f"{key}.npy", "w", force_zip64=True) as file:
                np.lib.format.write_array(file, array, allow_pickle=False)
    return buffer.getvalue()


def _plain(value: object) -> object:
    match as_dict(value):
        case dict(fields):
            return {key: _plain(item) for key, item in fields.items()}
        case list(items) | tuple(items):
            return [*map(_plain, items)]
        case rt.Ragged() as rows:
            return _plain(rows.to_list())
        case rt.Sparse():
            return _plain(vars(value))
        case np.ndarray() | np.generic():
            array = _widened(np.asarray(value))
            is_plain = array.dtype.kind in "biuf" and np.isfinite(array).all()
            return array.tolist() if is_plain else _plain(array.tolist())
        case bytes(data):
            return _text(data)
        case complex() as number:
            return _plain({"real": number.real, "imag": number.imag})
        case float(number) if not math.isfinite(number):
            return json.dumps(number)  # JSON has no such number, so its name is text.
    return value


def _text(data: bytes) -> object:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return {"b64": base64.b64encode(data).decode()}


def _arrays(value: object, key: str) -> Iterator[tuple[str, NDArray[Any]]]:
    value = vars(value) if isinstance(value, rt.Ragged | rt.Sparse) else as_dict(value)
    if isinstance(value, list | tuple):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _arrays(item, f"{key}.{name}" if key else name)
    elif value is not None:
        array = np.asarray(value, object if isinstance(value, bytes) else None)
        if array.dtype == object:  # Which only a pickle could hold.
            if any(item.endswith(b"\0") for item in array.flat):
                raise GenopError(
                    f"{key} has text that ends in NUL, which NumPy's files drop: "
                    "leave out --out, and read the JSON"
                )
            array = array.astype(bytes)
        yield key, _widened(array)


def _widened(array: NDArray[Any]) -> NDArray[Any]:
    """With one of NumPy's own dtypes in place of one of ml_dtypes."""
    if array.dtype.type.__module__ == "numpy":
        return array
    is_integer = dtypes.BY_NAME[array.dtype.name] in dtypes.INTEGER
    return array.astype(np.int8 if is_integer else np.float32)

"""Parsing a model's inputs from the command line: JSON, or a file's content."""

import base64
import json
import math
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, BinaryIO

import numpy as np

import genop_runtime as rt

from ..files import local_path, read_bytes, read_text
from ..messages import GenopError, one_line
from .model_files import MAX_MODEL_BYTES

# The JSON objects that encode other values, by their keys.
_OBJECTS: Mapping[frozenset[str], Callable[..., object]] = {
    frozenset({"b64"}): lambda b64: base64.b64decode(b64, validate=True),
    frozenset({"real", "imag"}): complex,
    frozenset({"values", "row_splits"}): rt.Ragged,
    frozenset({"indices", "values", "dense_shape"}): rt.Sparse,
}
_BAD_VALUE = GenopError, rt.Error, TypeError, ValueError, OverflowError, RecursionError
_MEMBER = re.compile(r"(.*\.npz)(?:\[(.*)\])?", re.IGNORECASE | re.DOTALL)


def parse_inputs(inputs: Sequence[str], examples: Sequence[str]) -> dict[str, object]:
    """Parse `--input` and `--example` flags, each `KEY=JSON` or `KEY=@FILE`."""
    found: dict[str, object] = {}
    flags = [("--input", x) for x in inputs] + [("--example", x) for x in examples]
    for flag, assignment in flags:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise GenopError(f"{flag} {key}: expected KEY=JSON or KEY=@FILE")
        if key in found:
            raise GenopError(f"{flag} {key}: it is given twice")
        try:
            value = _read(text[1:], key) if text.startswith("@") else _parse(text)
            found[key] = _encode_examples(value) if flag == "--example" else value
        except _BAD_VALUE as error:
            raise GenopError(one_line(f"{flag} {key}: {error}")) from None
    return found


def _parse(text: str) -> object:
    try:
        return json.loads(text, object_hook=_decode_object, parse_float=_parse_float)
    except json.JSONDecodeError as error:
        raise GenopError(
            f"not JSON ({error}); text needs double quotes, and a file's name an @"
        ) from None


def _parse_float(text: str) -> float:
    if math.isinf(number := float(text)):
        raise GenopError(f"{text[:40]} does not fit in float64")
    return number


def _decode_object(fields: dict[str, object]) -> object:
    make = _OBJECTS.get(frozenset(fields))
    return make(**fields) if make else fields


def _encode_examples(value: Any) -> object:
    records = value if isinstance(value, list) else [value]
    encoded = [*map(rt.encode_example, records)]
    return encoded if isinstance(value, list) else encoded[0]


def _read(name: str, key: str) -> object:
    archive = _MEMBER.fullmatch(name)
    path = local_path(archive[1] if archive else name)
    if path.suffix.lower() == ".json":
        return _parse(read_text(path, MAX_MODEL_BYTES))
    if not archive and path.suffix.lower() != ".npy":
        return read_bytes(path, MAX_MODEL_BYTES)
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            if archive:
                return _read_npz_array(file, archive[2], key)
            return np.lib.format.read_array(file)  # This rejects pickles.
    except Exception as error:  # Each decompressor and parser has its own classes.
        why = getattr(error, "strerror", None) or str(error) or "it is truncated"
        raise GenopError(f"cannot read {path}: {why}") from None


def _read_npz_array(file: BinaryIO, chosen: str | None, key: str) -> object:
    """Return the `chosen` array, or else the only one, or else the one named `key`."""
    with np.lib.npyio.NpzFile(file) as archive:
        names = archive.files
        if (name := chosen or (names[0] if len(names) == 1 else key)) not in names:
            raise GenopError(
                f"it has no array {name!r}: write @FILE[NAME] with one of {names}"
            )
        if not isinstance(array := archive[name], np.ndarray):
            raise GenopError(f"its member {name!r} is not an array")
        return array

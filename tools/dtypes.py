"""Write the runtime's module of dtypes from TensorFlow's DataType enum."""

import re
from collections.abc import Iterator, Mapping

_HEADER = '''# Generated from genop.proto by `make bindings`. Do not edit.
"""Element types: one class each for annotations, and its one instance for values."""

from typing import Any

import numpy as np

from .dtype import DType, Number, Real
'''
_ALIASES = {"half": "float16", "float": "float32", "double": "float64"}
_DESCRIPTIONS = {
    r"float(\d+)": r"An IEEE float of \1 bits.",
    r"bfloat16": "A float of 16 bits, with the range of float32.",
    r"float(\d)_e(\d)m\d(.*)": r"A float of \1 bits, with \2 exponent bits\3.",
    r"int(\d+)": r"A signed integer of \1 bits.",
    r"uint(\d+)": r"An unsigned integer of \1 bits.",
    r"qint(\d+)": r"A quantized signed integer of \1 bits.",
    r"quint(\d+)": r"A quantized unsigned integer of \1 bits.",
    r"complex(\d+)": r"A complex number of \1 bits, half of them for each part.",
    "bool": "True or false.",
    "string": "Bytes of any length.",
    "resource": "An opaque handle to state, such as a variable or a table.",
    "variant": "An opaque C++ value, such as a dataset or a tensor list.",
}
_SUFFIXES = {"b11": ", a bias of 11", "fn": ", no infinity", "uz": " or -0"}
_BASES = {
    r"(float\d+)": r"Real[np.\1, float]",
    r"bfloat16": "Real[Any, float]",
    r"(u?int(8|\d\d))": r"Real[np.\1, int]",
    r"(complex\d+)": r"Number[np.\1, complex]",
    r"q(.*)": r"DType[np.\1]",
    "bool": "DType[np.bool_]",
    "string": "DType[np.object_]",
    ".*": "DType[Any]",
}
_SETS = {
    "FLOATING": "b?float",
    "COMPLEX": "complex",
    "INTEGER": "u?int",
    "QUANTIZED": "q",
}


def module(enum: Mapping[str, int]) -> Iterator[str]:
    """Yield the lines of the module, given the enum's numbers by name."""
    spelled = {k.removeprefix("DT_").lower(): n for k, n in enum.items() if 0 < n < 100}
    codes = {_ALIASES.get(name, name): code for name, code in spelled.items()}
    codes = dict(sorted(codes.items(), key=lambda item: _order(item[0])))
    yield _HEADER
    yield f"__all__ = {[*map(_class_name, codes), 'DType', *codes, 'double', 'half']}"
    for name in codes:
        text = _lookup(_DESCRIPTIONS, name)
        text = re.sub("b11|fn|uz", lambda part: _SUFFIXES[part[0]], text)
        yield f'class {_class_name(name)}({_lookup(_BASES, name)}):\n    """{text}"""'
    yield from (f"{x} = {_class_name(x)}({x!r}, {code})" for x, code in codes.items())
    yield "half = float16\ndouble = float64"
    for name, prefix in _SETS.items():
        members = ", ".join(x for x in codes if re.match(prefix, x))
        yield f"{name} = frozenset[DType]([{members}])"


def _class_name(name: str) -> str:
    prefix, word, rest = re.split("(int|float|complex|^[a-z]+$)", name, maxsplit=1)
    return prefix.upper() + word.title() + rest.upper().replace("_", "")


def _lookup(table: Mapping[str, str], name: str) -> str:
    matches = ((re.fullmatch(pattern, name), text) for pattern, text in table.items())
    return next(match.expand(text) for match, text in matches if match)


def _order(name: str) -> tuple[int, int]:
    """Put the common dtypes first, since errors list them in this order."""
    kinds = (
        r"float16",
        r"b?float\d+",
        r"int(8|\d\d)",
        r"uint(8|\d\d)",
        r"complex\d+",
        "bool",
        "string",
        r"qint\d+",
        r"quint\d+",
        "float8.*",
        "float4.*",
        r"u?int\d",
        ".*",
    )
    kind = next(n for n, pattern in enumerate(kinds) if re.fullmatch(pattern, name))
    bits = re.fullmatch(r"\D+(8|\d\d+)", name)
    return kind, int(bits[1]) if bits else 0

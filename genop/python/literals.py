"""Values as Python source. Text from an OpDef reaches the output only through here."""

import math
import re
from typing import Any

from genop_runtime import DType

from ..model import Attr, TensorValue
from .namespace import Namespace

_UNUSUAL = re.compile(r'[^\n -\[\]-~]|"(?=""|\Z)')  # Plain ASCII needs no look.


def literal(value: Any, names: Namespace) -> str:
    match value:
        case DType():
            return names.dtype(value.name)
        case TensorValue():
            parts = (literal(p, names) for p in (value.dtype, value.shape, value.items))
            return f"{names['frozen_array']}({', '.join(parts)})"
        case tuple():
            items = ", ".join(literal(item, names) for item in value)
            return f"({items},)" if len(value) == 1 else f"({items})"
        case float() if not math.isfinite(value):
            return f'{names["float"]}("{value}")'
        case complex():
            real, imag = literal(value.real, names), literal(value.imag, names)
            return f"{names['complex']}({real}, {imag})"
    return repr(value)


def default(attr: Attr, value: Any, names: Namespace) -> str:
    """A default as source. None stands for a function that only TensorFlow has."""
    return "None" if is_foreign_function(attr, value) else literal(value, names)


def is_foreign_function(attr: Attr, value: Any) -> bool:
    return attr.element == "func" and value != ()


def docstring(text: str) -> str:
    """`text` as a triple-quoted string."""
    closing = "\n" if "\n" in text else ""
    return f'"""{_UNUSUAL.sub(_escape, text)}{closing}"""'


def _escape(match: re.Match[str]) -> str:
    if (character := match[0]) in '"\\':
        return f"\\{character}"
    if character.isprintable():
        return character
    return character.encode("unicode_escape").decode()

"""Values as Python source. Text from an OpDef reaches the output only through here."""

import math
import re
from collections.abc import Sequence

from genop_runtime import DType

from ...ops.model import Attr, TensorValue
from .namespace import Namespace

_UNUSUAL = re.compile(r'[^\n -\[\]-~]|"(?=""|\Z)')  # Plain ASCII needs no look.


def literal(value: object, names: Namespace) -> str:
    match value:
        case DType():
            return names.dtype(value)
        case TensorValue():
            parts = (literal(p, names) for p in (value.dtype, value.shape, value.items))
            return f"{names['frozen_array']}({', '.join(parts)})"
        case tuple():
            return tuple_of([literal(item, names) for item in value])
        case float() if not math.isfinite(value):
            return f'{names["float"]}("{value}")'
        case complex():
            real, imag = literal(value.real, names), literal(value.imag, names)
            return f"{names['complex']}({real}, {imag})"
    return repr(value)


def tuple_of(items: Sequence[str]) -> str:
    return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"


def arguments(*positional: str, **keywords: str | None) -> tuple[str, ...]:
    """Return a call's arguments, without the keywords that have no value."""
    return *positional, *(f"{key}={value}" for key, value in keywords.items() if value)


def default(attr: Attr, value: object, names: Namespace) -> str:
    """Return a default as source, or "None" for a function that TensorFlow defines."""
    return "None" if is_foreign_function(attr, value) else literal(value, names)


def is_foreign_function(attr: Attr, value: object) -> bool:
    return attr.element == "func" and value != ()


def docstring(text: str) -> str:
    """Return `text` as a triple-quoted string."""
    closing = "\n" if "\n" in text else ""
    return f'"""{_UNUSUAL.sub(_escape, text)}{closing}"""'


def _escape(match: re.Match[str]) -> str:
    if (character := match[0]) in '"\\':
        return f"\\{character}"
    if character.isprintable():
        return character
    return character.encode("unicode_escape").decode()

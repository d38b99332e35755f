"""Values as Python source. Text from an OpDef reaches the output only through here."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence

from genop_runtime import DType

from ...ops.model import Attr, TensorValue
from .layout import bracketed, prefixed
from .namespace import Namespace

_UNUSUAL = re.compile(r'[^\n -\[\]-~]|\A"|"(?=""|\Z)')  # Plain ASCII needs no look.


def literal(value: object, names: Namespace) -> str:
    match value:
        case DType():
            return names.dtype(value)
        case TensorValue():
            parts = (literal(p, names) for p in (value.dtype, value.shape, value.items))
            return call(names["frozen_array"], parts)
        case tuple():
            return tuple_of([literal(item, names) for item in value])
        case float() if not math.isfinite(value):
            return f'{names["float"]}("{value}")'
        case float():
            return repr(value).replace("e+", "e")
        case str() | bytes():
            return quoted(value)
        case complex():
            real, imag = literal(value.real, names), literal(value.imag, names)
            return f"{names['complex']}({real}, {imag})"
    return repr(value)


def tuple_of(items: Sequence[str]) -> str:
    return f"({items[0]},)" if len(items) == 1 else bracketed(items, "(", ")")


def call(function: str, arguments: Iterable[str]) -> str:
    return bracketed(arguments, f"{function}(", ")")


def dict_of(sources: Mapping[str, str]) -> str:
    entries = (prefixed(f"{quoted(key)}: ", value) for key, value in sources.items())
    return bracketed(entries, "{", "}")


def quoted(text: str | bytes) -> str:
    """Return a literal in double quotes, unless single ones need fewer escapes."""
    source = repr(text)
    if source.endswith('"') or source.count('"') > source.count("'") - 2:
        return source
    prefix, _, body = source[:-1].partition("'")
    return prefix + '"' + body.replace("\\'", "'").replace('"', '\\"') + '"'


def arguments(*positional: str, **keywords: str | None) -> tuple[str, ...]:
    """Return a call's arguments, without the keywords that have no value."""
    return *positional, *(prefixed(f"{k}=", v) for k, v in keywords.items() if v)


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

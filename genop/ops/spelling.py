"""Converting names between snake, camel and Pascal case."""

import keyword
import re
from functools import cache

_BOUNDARY = re.compile(
    r"""
      (?<=[a-z])(?=[A-Z])              # Mat|Mul
    | (?<=[A-Z0-9])(?=[A-Z][a-z])      # CTC|Loss, Conv2D|Backprop
    | (?<=[A-Z])(?=V[0-9])             # TopK|V2
    | (?<=[0-9])(?=[A-CE-Z])           # Relu6|V2, but not Conv2|D
    | [>.]
    """,
    re.VERBOSE,
)


@cache
def snake_case(name: str) -> str:
    return _BOUNDARY.sub("_", name).lower()


@cache
def pascal_case(name: str) -> str:
    """Return a name in Pascal case. Capitals stay, so `Conv2D` is unchanged."""
    return "".join(word[0].upper() + word[1:] for word in _words(name))


def camel_case(name: str) -> str:
    first, *rest = _words(name) or [""]
    return first.lower() + pascal_case("_".join(rest))


def function_name(op_type: str) -> str:
    """Return the name of an op's Python function, which commands accept too."""
    name = snake_case(op_type)
    return f"{name}_" if keyword.iskeyword(name) else name


def _words(name: str) -> list[str]:
    return [word for word in _BOUNDARY.sub("_", name).split("_") if word]

"""Python identifiers for ops and their parts."""

import keyword
import zlib
from collections.abc import Collection, Sequence

_OWN_PARAMETERS = ("scope", "name")
_LONGEST_CONSTANT = 70


def class_name(op_type: str, suffix: str) -> str:
    return op_type.replace(">", "") + suffix


def constant_name(function: str) -> str:
    """Return the name of the constant that declares a function's op.

    It is kept short, since formatters disagree on how to break a line after a long one.
    """
    if len(function) > _LONGEST_CONSTANT:
        function = f"{function[:50]}_{zlib.crc32(function.encode()):08x}"
    return f"_{function.upper()}"


def module_name(op_type: str) -> str:
    """Return an op's module, by its initial, so that a new op changes only one."""
    return f"_{op_type[0].lower()}"


def parameter_names(names: Sequence[str]) -> list[str]:
    return _escape(names, _OWN_PARAMETERS)


def field_names(names: Sequence[str]) -> list[str]:
    return _escape(names, ("mro",))  # namedtuple cannot make a class with this field.


def _escape(names: Sequence[str], reserved: Collection[str]) -> list[str]:
    """Add underscores to the names that need them, until they clash with no other."""
    taken, escaped = set(names), []
    for name in names:
        if keyword.iskeyword(name) or name in reserved:
            while name in taken:
                name += "_"
            taken.add(name)
        escaped.append(name)
    return escaped

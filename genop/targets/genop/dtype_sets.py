"""Short names for sets of dtypes, since type checkers print them in their errors.

A name depends on no other op, so it is the same in every package. It is the first of
these that is short enough:

1. The set in words: `FloatOrComplexExceptBFloat16`.
2. The same with abbreviated dtypes and no conjunctions: `FloatI32I64ExceptBF16`.
3. A category that holds the set, with letters from a hash: `SomeReal_kqzvab`.
"""

import hashlib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from string import ascii_lowercase

from genop_runtime import DType
from genop_runtime._binding.base.dtype import BY_NAME

_MAX_LENGTH = 28


def _category(*prefixes: str) -> frozenset[DType]:
    return frozenset(d for d in BY_NAME.values() if d.name.startswith(prefixes))


_FLOAT = _category("float16", "bfloat16", "float32", "float64")
_SIGNED = _category("int8", "int16", "int32", "int64")
_UNSIGNED = _category("uint8", "uint16", "uint32", "uint64")
_CATEGORIES = {  # Largest first.
    "Numeric": _FLOAT | _SIGNED | _UNSIGNED | _category("complex"),
    "Real": _FLOAT | _SIGNED | _UNSIGNED,
    "Integer": _SIGNED | _UNSIGNED,
    "Float": _FLOAT,
    "Signed": _SIGNED,
    "Unsigned": _UNSIGNED,
    "Complex": _category("complex"),
    "Quantized": _category("q"),
    "Float8": _category("float8"),
}
# What an abbreviation drops. `Float8` alone is a category, which keeps its name.
_LONGHAND = re.compile(
    r"Or|And|(?<=U)Int|(?<=I)nt(?=\d)|(?<=C)omplex(?=\d)|(?<=F)loat(?=[1-7]|8E)"
)


@dataclass(frozen=True, order=True)
class TypeVariable:
    name: str
    bound: str


@dataclass(frozen=True, order=True)
class DTypeSet:
    name: str
    members: tuple[str, ...]
    """The dtypes' class names."""

    @property
    def alias(self) -> str:
        """The name of the union of the members."""
        return f"{self.name}Type" if self.members else "DType"


@cache
def dtype_set(allowed: tuple[DType, ...]) -> DTypeSet:
    """Return the named set of two or more dtypes, or of all if `allowed` is empty."""
    return DTypeSet(next(_names(allowed, "")), tuple(map(class_of, allowed)))


def type_variable(
    allowed: tuple[DType, ...], user: str, taken: Collection[TypeVariable]
) -> TypeVariable:
    """Return a variable over a set of dtypes, other than those that its op has taken.

    The first has the set's name. A later one adds that of `user`, the input or attr
    that it types, as in `Quantized_filter`, or else its last word.
    """
    dtypes = dtype_set(allowed)
    if (first := TypeVariable(dtypes.name, dtypes.alias)) not in taken:
        return first
    names = _names(allowed, f"_{user}", f"_{user.rpartition('_')[2]}")
    variables = (TypeVariable(name, dtypes.alias) for name in names)
    return next(each for each in variables if each not in taken)


def class_of(dtype: DType) -> str:
    return type(dtype).__name__


def _names(allowed: tuple[DType, ...], *suffixes: str) -> Iterator[str]:
    """Yield names for a set without end, the most readable first."""
    members = frozenset(allowed or BY_NAME.values())
    words = _in_words(members) if allowed else "T"
    for suffix in suffixes:
        for name in words + suffix, _LONGHAND.sub("", words) + suffix:
            # A last digit would read as the variable's number.
            if len(name) <= _MAX_LENGTH and not suffix[-1:].isdigit():
                yield name
    holders = (name for name, each in reversed(_CATEGORIES.items()) if members <= each)
    category, digest = next(holders, "DType"), (words + suffixes[0]).encode()
    while digest := hashlib.sha256(digest).digest():
        yield f"Some{category}_{''.join(ascii_lowercase[b % 26] for b in digest[:6])}"


def _in_words(members: frozenset[DType]) -> str:
    names = ["Or".join(_cover(members))]
    for name, category in _CATEGORIES.items():
        if (lacking := category - members) and len(lacking) * 2 < len(category):
            whole = "Or".join([name, *_cover(members - category)])
            names.append(f"{whole}Except{'And'.join(_cover(lacking))}")
    return min(names, key=len)


def _cover(members: frozenset[DType]) -> list[str]:
    """Return the names of the categories that `members` includes, then of the rest."""
    parts = []
    for name, category in _CATEGORIES.items():
        if category <= members:
            parts.append(name)
            members -= category
    return parts + [class_of(d) for d in BY_NAME.values() if d in members]

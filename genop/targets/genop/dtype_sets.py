"""Readable names for sets of dtypes, since type checkers print them in their errors.

A name depends on its set alone, so it is the same in every package.
"""

from dataclasses import dataclass
from functools import cache

from genop_runtime import DType, dtypes


def _category(*prefixes: str) -> frozenset[DType]:
    return frozenset(d for d in dtypes.BY_NAME.values() if d.name.startswith(prefixes))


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

    def variable(self, number: int) -> TypeVariable:
        """Return the set's nth type variable. Independent attrs need one each."""
        return TypeVariable(
            self.name + (f"_{number}" if number > 1 else ""), self.alias
        )


@cache
def dtype_set(allowed: tuple[DType, ...]) -> DTypeSet:
    """Return the named set of two or more dtypes, or of all if `allowed` is empty."""
    if not allowed:
        return DTypeSet("T", ())
    members = frozenset(allowed)
    names = ["Or".join(_cover(members))]
    for name, category in _CATEGORIES.items():
        if (lacking := category - members) and len(lacking) * 2 < len(category):
            whole = "Or".join([name, *_cover(members - category)])
            names.append(f"{whole}Except{'And'.join(_cover(lacking))}")
    return DTypeSet(min(names, key=len), tuple(map(class_of, allowed)))


def class_of(dtype: DType) -> str:
    return type(dtype).__name__


def _cover(members: frozenset[DType]) -> list[str]:
    """Return the names of the categories that `members` includes, then of the rest."""
    parts = []
    for name, category in _CATEGORIES.items():
        if category <= members:
            parts.append(name)
            members -= category
    return parts + [class_of(d) for d in dtypes.BY_NAME.values() if d in members]

"""Telling names for sets of dtypes, since type checkers print them in their errors.

A name depends on its set alone, so it is the same in every package.
"""

from dataclasses import dataclass
from functools import cache

from genop_runtime import DType, dtypes


def _family(*prefixes: str) -> frozenset[DType]:
    return frozenset(d for d in dtypes.BY_NAME.values() if d.name.startswith(prefixes))


_FLOAT = _family("float16", "bfloat16", "float32", "float64")
_SIGNED = _family("int8", "int16", "int32", "int64")
_UNSIGNED = _family("uint8", "uint16", "uint32", "uint64")
_FAMILIES = {  # Largest first.
    "Numeric": _FLOAT | _SIGNED | _UNSIGNED | _family("complex"),
    "Real": _FLOAT | _SIGNED | _UNSIGNED,
    "Integer": _SIGNED | _UNSIGNED,
    "Float": _FLOAT,
    "Signed": _SIGNED,
    "Unsigned": _UNSIGNED,
    "Complex": _family("complex"),
    "Quantized": _family("q"),
    "Float8": _family("float8"),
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
        """Independent attrs over one set need a variable each."""
        return TypeVariable(
            self.name + (f"_{number}" if number > 1 else ""), self.alias
        )


@cache
def dtype_set(allowed: tuple[DType, ...]) -> DTypeSet:
    """The named set of two or more dtypes; none at all stands for every dtype."""
    if not allowed:
        return DTypeSet("T", ())
    members = frozenset(allowed)
    names = ["Or".join(_cover(members))]
    for name, family in _FAMILIES.items():
        if (lacking := family - members) and len(lacking) * 2 < len(family):
            whole = "Or".join([name, *_cover(members - family)])
            names.append(f"{whole}Except{'And'.join(_cover(lacking))}")
    return DTypeSet(min(names, key=len), tuple(map(class_of, allowed)))


def class_of(dtype: DType) -> str:
    return type(dtype).__name__


def _cover(members: frozenset[DType]) -> list[str]:
    """The families that fit whole, then the remaining dtypes."""
    parts = []
    for name, family in _FAMILIES.items():
        if family <= members:
            parts.append(name)
            members -= family
    return parts + [class_of(d) for d in dtypes.BY_NAME.values() if d in members]

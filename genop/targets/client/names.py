"""Python names for a model's keys, which may be any text."""

import keyword
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from itertools import count

from genop_runtime import DType

from ..python.namespace import Namespace


class ClientNamespace(Namespace):
    RUNTIME = "numpy"
    IMPORTS = {  # noqa: RUF012
        "builtins": "bool bytes complex float int str tuple",
        "collections.abc": "Sequence",
        "typing": "Any Literal NamedTuple TypedDict",
        "numpy.typing": "NDArray",
        "genop_runtime": "Ragged Sparse",
        "genop_runtime.clients": (
            "DEFAULT Bools Client Complexes Floats Integers Only Strings"
        ),
        "._interface": "INTERFACE",
    }

    def dtype(self, dtype: DType) -> str:
        """Return NumPy's scalar type, or Any for one that only ml_dtypes has."""
        if dtype.is_opaque or dtype.numpy.type.__module__ != "numpy":
            return self["Any"]
        name = {"bool": "bool_", "object": "object_"}.get(dtype.numpy.name)
        return f"{self._use('', 'np')}.{name or dtype.numpy.name}"


def python_names(
    keys: Iterable[str], noun: str, reserved: Collection[str] = ()
) -> dict[str, str]:
    """Return a unique name for each key. `noun` prefixes one such as "0"."""
    return distinct({key: identifier(key, noun) for key in keys}, reserved)


def distinct(wanted: Mapping[str, str], reserved: Collection[str]) -> dict[str, str]:
    """Make names unique and unreserved. A key that is a valid name keeps it."""
    names = {
        key: f"{name}_" if keyword.iskeyword(name) or name in reserved else name
        for key, name in wanted.items()
    }
    own = {key for key, name in names.items() if key == name and key not in reserved}
    taken = {*reserved, *own}
    return {k: k if k in own else claim(name, taken) for k, name in names.items()}


def identifier(key: str, noun: str) -> str:
    """Convert a key to an identifier.

    It never has a leading underscore, which named tuples reject and classes mangle.
    """
    text = unicodedata.normalize("NFKC", key)  # As Python does to its names.
    text = "".join(c if f"_{c}".isidentifier() else " " for c in text)
    name = unicodedata.normalize("NFKC", re.sub(" +", "_", text.strip()).lstrip("_"))
    return name if name.isidentifier() else f"{noun}_{name}".rstrip("_")


def claim(name: str, taken: set[str]) -> str:
    """Return `name`, with a number if it is taken, and add the result to `taken`."""
    if name in taken:
        name = next(free for n in count(2) if (free := f"{name}_{n}") not in taken)
    taken.add(name)
    return name

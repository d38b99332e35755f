"""The global names that a generated module uses, and the imports that they need."""

import copy
from collections.abc import Collection
from dataclasses import dataclass

from .dtype_sets import DTypeSet, TypeVariable

# In the order of their import statements. All other names are genop_runtime's.
_HOMES = {
    "builtins": "bool bytes complex float int list str",
    "collections.abc": "Sequence",
    "typing": "Any Generic Literal NamedTuple TypedDict overload",
    "typing_extensions": "deprecated",
    "genop_runtime": "",
    "genop_runtime.wrappers": (
        "AnyHost AnyIn Arg Attr In Op ShapeLike StringIn deprecated_alias frozen_array"
    ),
    "._package": "PACKAGE",
    "._types": "",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}


@dataclass(frozen=True)
class Import:
    module: str
    names: tuple[str, ...]
    """Each is `name` or `name as alias`."""


class Namespace:
    """Spells global names, around those that ops have taken.

    In a module with an op called `List`, `list` means that op's function, so the
    builtin goes by an alias. No op's name starts with an underscore.
    """

    def __init__(self, taken: Collection[str] = ()) -> None:
        self._taken = frozenset(taken)
        self._used: set[tuple[str, str, str]] = set()
        self.sets: set[DTypeSet] = set()
        self.variables: set[TypeVariable] = set()

    def within(self, fields: Collection[str]) -> "Namespace":
        """The view from a class body, where its fields hide globals too."""
        inner = copy.copy(self)
        inner._taken = self._taken.union(fields)
        return inner

    def __getitem__(self, name: str) -> str:
        return self._spell(_HOME_OF.get(name, "genop_runtime"), name)

    def dtype(self, name: str) -> str:
        return f"{self._spell('', 'rt')}.{name}"

    def union(self, dtypes: DTypeSet) -> str:
        if not dtypes.members:
            return self[dtypes.alias]
        self.sets.add(dtypes)
        return self._spell("._types", dtypes.alias)

    def variable(self, dtypes: DTypeSet, number: int) -> str:
        self.sets.update([dtypes] if dtypes.members else [])
        self.variables.add(variable := dtypes.variable(number))
        return self._spell("._types", variable.name)

    @property
    def runtime_alias(self) -> str | None:
        """What `genop_runtime` itself is imported as, if it is needed."""
        return next((spelled for home, _, spelled in self._used if not home), None)

    def imports(self) -> tuple[Import, ...]:
        names: dict[str, list[str]] = {home: [] for home in _HOMES}
        for home, name, spelled in sorted(self._used):
            if home and (home != "builtins" or spelled != name):
                names[home].append(name if spelled == name else f"{name} as {spelled}")
        return tuple(Import(home, tuple(used)) for home, used in names.items() if used)

    def _spell(self, home: str, name: str) -> str:
        spelled = f"_{name}_alias" if name in self._taken else name
        self._used.add((home, name, spelled))
        return spelled

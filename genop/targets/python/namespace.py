"""The global names that a generated module uses, and the imports that they need."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import ClassVar, Self

from genop_runtime import DType

from .view import Import

STANDARD_IMPORTS = {
    "builtins": "bool complex float int list str",
    "collections.abc": "Callable Sequence",
    "typing": "Any Generic Literal NamedTuple TypedDict overload",
    "typing_extensions": "deprecated",
}


class Namespace(ABC):
    """Resolves the global names that a module uses, and records their imports.

    In a module with an op called `List`, `list` means that op's function, so the
    builtin goes by an alias. No op's name starts with an underscore.
    """

    IMPORTS: ClassVar[Mapping[str, str]]
    """The names in each module, in the order of the import statements."""
    RUNTIME: ClassVar[str]
    """The module of all other names."""

    def __init__(self, taken: Collection[str] = ()) -> None:
        self._taken = frozenset(taken)
        self._used: set[tuple[str, str, str]] = set()
        self._module_of = {
            name: module
            for module, names in self.IMPORTS.items()
            for name in names.split()
        }

    def within(self, fields: Collection[str]) -> Self:
        """Return the namespace of a class or function whose `fields` hide globals."""
        inner = copy.copy(self)
        inner._taken = self._taken.union(fields)
        return inner

    def __getitem__(self, name: str) -> str:
        return self._use(self._module_of.get(name, self.RUNTIME), name)

    @abstractmethod
    def dtype(self, dtype: DType) -> str:
        """Return an expression for a dtype."""

    @property
    def runtime_alias(self) -> str | None:
        """What the runtime itself is imported as, if it is needed."""
        return next((local for module, _, local in self._used if not module), None)

    def imports(self) -> tuple[Import, ...]:
        names: dict[str, list[str]] = {module: [] for module in self.IMPORTS}
        for module, name, local in sorted(self._used):
            if module and (module != "builtins" or local != name):
                names[module].append(name if local == name else f"{name} as {local}")
        return tuple(
            Import(module, tuple(used)) for module, used in names.items() if used
        )

    def _use(self, module: str, name: str) -> str:
        """Record an import, and return the name or the alias to use for it.

        An empty `module` stands for the runtime's module itself.
        """
        local = f"_{name}_alias" if name in self._taken else name
        self._used.add((module, name, local))
        return local

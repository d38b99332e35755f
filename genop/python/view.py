"""What templates see. Unless it says otherwise, a string here is Python source."""

from dataclasses import dataclass

from ..model import Op
from .dtype_sets import DTypeSet, TypeVariable
from .namespace import Import


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: str
    default: str | None = None

    def __str__(self) -> str:
        default = f" = {self.default}" if self.default else ""
        return f"{self.name}: {self.annotation}{default}"


@dataclass(frozen=True)
class Signature:
    decorators: tuple[str, ...]
    positional: tuple[Parameter, ...]
    keyword_only: tuple[Parameter, ...]
    returns: str


@dataclass(frozen=True)
class Field:
    name: str
    annotation: str
    hides_method: bool = False
    """It is called `count` or `index`, as a tuple's methods are."""


@dataclass(frozen=True)
class Class:
    name: str
    bases: str
    fields: tuple[Field, ...]


@dataclass(frozen=True)
class Declaration:
    """The constant that describes an op to the runtime."""

    name: str
    annotation: str
    constructor: str
    arguments: tuple[str, ...]


@dataclass(frozen=True)
class Alias:
    name: str
    value: str


@dataclass(frozen=True)
class Function:
    op: Op
    name: str
    signature: Signature
    overloads: tuple[Signature, ...]
    doc: str
    """Plain text."""
    docstring: str
    declaration: Declaration
    call_arguments: tuple[str, ...]
    """What the body passes to `scope.apply`."""
    attrs_class: Class | None
    result_class: Class | None
    aliases: tuple[Alias, ...]

    @property
    def exports(self) -> tuple[str, ...]:
        parts = self, self.attrs_class, self.result_class, *self.aliases
        return tuple(part.name for part in parts if part)


@dataclass(frozen=True)
class Module:
    name: str
    runtime_alias: str | None
    imports: tuple[Import, ...]
    functions: tuple[Function, ...]

    @property
    def exports(self) -> list[str]:
        return sorted(name for function in self.functions for name in function.exports)


@dataclass(frozen=True)
class Package:
    format: int
    tensorflow: str | None
    """The version as plain text, if it is known."""
    modules: tuple[Module, ...]
    dtype_sets: tuple[DTypeSet, ...]
    type_variables: tuple[TypeVariable, ...]

    @property
    def functions(self) -> list[Function]:
        return [function for module in self.modules for function in module.functions]

    @property
    def hidden(self) -> list[str]:
        """The names that work but are not listed by `dir()`."""
        hidden = (f for f in self.functions if f.op.visibility == "HIDDEN")
        return sorted(name for function in hidden for name in function.exports)

    @property
    def dtype_classes(self) -> list[str]:
        """The runtime's classes that the sets and variables mention."""
        members = {name for dtypes in self.dtype_sets for name in dtypes.members}
        return sorted(members | {v.bound for v in self.type_variables} & {"DType"})

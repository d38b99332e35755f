"""What templates see. Unless it says otherwise, a string here is Python source."""

from dataclasses import dataclass

from ...ops.model import Op


@dataclass(frozen=True)
class Import:
    module: str
    names: tuple[str, ...]
    """Each is `name` or `name as alias`."""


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

    @property
    def parameters(self) -> list[str]:
        return [*map(str, self.positional), "*", *map(str, self.keyword_only)]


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
    """The module-level constant that declares a function's op."""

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
    """The arguments of the body's one call."""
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
    runtime: str
    runtime_alias: str | None
    imports: tuple[Import, ...]
    functions: tuple[Function, ...]

    @property
    def exports(self) -> list[str]:
        return sorted(name for function in self.functions for name in function.exports)


@dataclass(frozen=True)
class Package:
    tensorflow: str | None
    """The version as plain text, if it is known."""
    modules: tuple[Module, ...]

    @property
    def functions(self) -> list[Function]:
        return [function for module in self.modules for function in module.functions]

    @property
    def libraries(self) -> list[str]:
        """The op libraries' paths from the package, as plain text."""
        return sorted({f.op.library for f in self.functions if f.op.library})

    @property
    def listed(self) -> list[str]:
        return sorted({n for m in self.modules for n in m.exports} - {*self.hidden})

    @property
    def hidden(self) -> list[str]:
        """The names that work but are not listed by `dir()`."""
        hidden = (f for f in self.functions if f.op.visibility == "HIDDEN")
        return sorted(name for function in hidden for name in function.exports)

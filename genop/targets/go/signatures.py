"""One op as a Go function, with the names and the signature that users know."""

from collections.abc import Iterable
from dataclasses import dataclass

from ... import Arg, Attr, Op
from ...filters import pascal
from .comments import function_comment, option_comment

_TYPES = {
    "string": "string",
    "int": "int64",
    "float": "float32",
    "bool": "bool",
    "type": "tf.DataType",
    "shape": "tf.Shape",
    "tensor": "tf.Tensor",
}
# Go's keywords, and the names that a wrapper's body needs.
_RESERVED = frozenset("""
    break case chan const continue default defer else fallthrough for func go goto if
    import interface map package range return select struct switch type var
    attrs err error int makeOutputList next nil op optionalAttr scope tf
""".split())


@dataclass(frozen=True)
class Variable:
    """A parameter or a result."""

    name: str
    type: str

    def __str__(self) -> str:
        return f"{self.name} {self.type}"


@dataclass(frozen=True)
class Option:
    """The function that sets an optional attr."""

    attr: Attr
    name: str
    type: str
    value: str
    """What it stores, given its parameter `value`."""
    comment: str


@dataclass(frozen=True)
class Function:
    op: Op
    name: str
    comment: str
    parameters: list[Variable]
    results: list[Variable]
    inputs: list[str]
    """The items of the OpSpec's `Input`."""
    attrs: dict[str, str]
    """The value of each required attr."""
    options: list[Option]
    option_type: str
    optional: str
    """The name of the variadic parameter."""

    @property
    def returns_list(self) -> bool:
        return any(arg.is_list for arg in self.op.outputs)


def function(op: Op) -> Function:
    name = op.name.replace(">", "")
    option_type = f"{name}Attr"
    required = [attr for attr in op.explicit_attrs if not attr.has_default]
    options = [
        _option(name + pascal(attr.api_name), attr)
        for attr in op.explicit_attrs
        if attr.has_default and attr.element != "func"
    ]
    members: list[Arg | Attr] = [*op.ordered_inputs, *required]
    wanted = [each.api_name for each in (*members, *op.outputs)]
    *names, optional, operation = identifiers([*wanted, "optional", "o"])
    arguments = {member.name: each for member, each in zip(members, names)}
    outputs = names[len(members) :]
    parameters = [Variable(arguments[each.name], go_type(each)) for each in members]
    if options:
        parameters.append(Variable(optional, f"...{option_type}"))
    results = [*map(Variable, outputs, map(go_type, op.outputs))]
    setters = {option.attr.name: option.name for option in options}
    return Function(
        op=op,
        name=name,
        comment=function_comment(op, name, arguments, setters, outputs),
        parameters=[Variable("scope", "*Scope"), *parameters],
        results=results or [Variable(operation, "*tf.Operation")],
        inputs=[_value(arg, arguments[arg.name]) for arg in op.inputs],
        attrs={attr.name: _value(attr, arguments[attr.name]) for attr in required},
        options=options,
        option_type=option_type,
        optional=optional,
    )


def identifiers(names: Iterable[str]) -> list[str]:
    """Add underscores to each name until neither Go nor an earlier name has it."""
    result: list[str] = []
    for name in names:
        while name in _RESERVED or name in result:
            name += "_"
        result.append(name)
    return result


def go_type(member: Arg | Attr) -> str:
    if isinstance(member, Arg):
        return "[]tf.Output" if member.is_list else "tf.Output"
    if member.kind == "list(tensor)":
        return "[]*tf.Tensor"
    return "[]" * member.is_list + _TYPES[member.element]


def _value(member: Arg | Attr, name: str) -> str:
    """Return a parameter as the binding's OpSpec takes it."""
    if isinstance(member, Arg):
        return f"tf.OutputList({name})" if member.is_list else name
    return f"&{name}" if member.kind == "tensor" else name


def _option(name: str, attr: Attr) -> Option:
    comment = option_comment(name, attr)
    return Option(attr, name, go_type(attr), _value(attr, "value"), comment)

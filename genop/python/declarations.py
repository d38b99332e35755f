"""How generated code describes an op to the runtime, and calls it."""

from collections.abc import Iterable, Mapping, Sequence

from ..model import NO_DEFAULT, Arg, Attr, Op
from . import literals
from .annotations import Annotator
from .names import function_name
from .namespace import Namespace
from .view import Declaration


def declare(
    op: Op,
    names: Namespace,
    parameters: Mapping[str, str],
    fields: Sequence[str],
    result_class: str | None,
    returns: str,
) -> Declaration:
    outputs = zip(op.outputs, fields, strict=True)
    arguments = _arguments(
        names["PACKAGE"],
        repr(op.name),
        inputs=_list(_arg(arg, parameters[arg.name], names) for arg in op.inputs),
        outputs=_list(_arg(arg, field, names) for arg, field in outputs),
        attrs=_list(
            _attr(op, a, parameters.get(a.name, a.name), names) for a in op.attrs
        ),
        result=result_class,
        library=op.library and repr(op.library),
    )
    constant = f"_{function_name(op.name).upper()}"
    return Declaration(constant, f"{names['Op']}[{returns}]", names["Op"], arguments)


def call_arguments(
    op: Op, declaration: Declaration, parameters: Mapping[str, str]
) -> tuple[str, ...]:
    """The arguments of `Scope.apply`."""
    inputs = _tuple([parameters[arg.name] for arg in op.inputs])
    attrs = [parameters[attr.name] for attr in op.explicit_attrs]
    return declaration.name, "name", inputs, *([_tuple(attrs)] if attrs else [])


def _arg(arg: Arg, name: str, names: Namespace) -> str:
    arguments = _arguments(
        repr(name),
        literals.literal(arg.dtype or arg.type_attr or arg.type_list_attr, names),
        length=arg.number_attr and repr(arg.number_attr),
        ref="True" if arg.is_ref else None,
    )
    return f"{names['Arg']}({', '.join(arguments)})"


def _attr(op: Op, attr: Attr, parameter: str, names: Namespace) -> str:
    default = allowed = None
    if attr.default is not NO_DEFAULT:
        default = literals.default(attr, attr.default, names)
    if attr.allowed and attr.element == "type":
        allowed = Annotator(op, names).union(attr)
    elif attr.allowed:
        allowed = literals.literal(attr.allowed, names)
    arguments = _arguments(
        repr(attr.name),
        repr(attr.kind),
        default=default,
        allowed=allowed,
        minimum=None if attr.minimum is None else repr(attr.minimum),
        parameter=None if parameter == attr.name else repr(parameter),
    )
    return f"{names['Attr']}({', '.join(arguments)})"


def _arguments(*positional: str, **keywords: str | None) -> tuple[str, ...]:
    return *positional, *(f"{key}={value}" for key, value in keywords.items() if value)


def _list(items: Iterable[str]) -> str | None:
    return f"[{text}]" if (text := ", ".join(items)) else None


def _tuple(items: Sequence[str]) -> str:
    return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"

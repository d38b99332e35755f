"""The `wrappers.Op` constant with which generated code declares each op."""

from collections.abc import Iterable, Mapping, Sequence

from ...ops.model import Arg, Attr, Op
from ..python import literals
from ..python.layout import bracketed
from ..python.literals import quoted
from .annotations import GenericAnnotator
from .namespace import RuntimeNamespace


def op_arguments(
    op: Op,
    names: RuntimeNamespace,
    parameters: Mapping[str, str],
    fields: Sequence[str],
    result_class: str | None,
) -> tuple[str, ...]:
    """Return the arguments of `wrappers.Op`."""
    outputs = zip(op.outputs, fields, strict=True)
    return literals.arguments(
        names["PACKAGE"],
        quoted(op.name),
        inputs=_list(_arg(arg, parameters[arg.name], names) for arg in op.inputs),
        outputs=_list(_arg(arg, field, names) for arg, field in outputs),
        attrs=_list(
            _attr(op, a, parameters.get(a.name, a.name), names) for a in op.attrs
        ),
        result=result_class,
        library=op.library and quoted(op.library),
    )


def _arg(arg: Arg, name: str, names: RuntimeNamespace) -> str:
    arguments = literals.arguments(
        quoted(name),
        literals.literal(arg.dtype or arg.type_attr or arg.type_list_attr, names),
        length=arg.number_attr and quoted(arg.number_attr),
        ref="True" if arg.is_ref else None,
    )
    return literals.call(names["Arg"], arguments)


def _attr(op: Op, attr: Attr, parameter: str, names: RuntimeNamespace) -> str:
    default = allowed = None
    if attr.has_default:
        default = literals.default(attr, attr.default, names)
    if attr.allowed and attr.element == "type":
        allowed = GenericAnnotator(op, names).union(attr)
    elif attr.allowed:
        allowed = literals.literal(attr.allowed, names)
    arguments = literals.arguments(
        quoted(attr.name),
        quoted(attr.kind),
        default=default,
        allowed=allowed,
        minimum=None if attr.minimum is None else str(attr.minimum),
        parameter=None if parameter == attr.name else quoted(parameter),
    )
    return literals.call(names["Attr"], arguments)


def _list(items: Iterable[str]) -> str | None:
    return bracketed(listed, "[", "]") if (listed := list(items)) else None

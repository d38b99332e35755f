"""A function's documentation: the op's prose, and what its OpDef says of each part."""

import json
import textwrap
from collections.abc import Mapping, Sequence
from functools import lru_cache

from genop_runtime.dtypes import listing

from ...ops.model import Arg, Attr, Op, TensorValue
from .literals import is_foreign_function

_WIDTH = 72


def documentation(
    op: Op, parameters: Mapping[str, str], fields: Sequence[str], takes_scope: bool
) -> str:
    """The docstring's text.

    Args:
        parameters: Each input's and explicit attr's Python name, in signature order.
        fields: Each output's Python name.
    """
    members = {member.name: member for member in op.members}
    arguments = [
        *(["scope: Where to build or run the op."] if takes_scope else []),
        *(
            _entry(op, shown, members[name], parameters)
            for name, shown in parameters.items()
        ),
        f'name: The operation\'s name; by default "{op.name}".',
    ]
    results = [
        _entry(op, *pair, parameters) for pair in zip(fields, op.outputs, strict=True)
    ]
    sections = [
        op.summary.strip() or f"The {op.name} op.",
        op.description.strip("\n"),
        op.deprecation and f"Deprecated: {op.deprecation}",
        _section("Args", arguments),
        _section("Returns", results or ["The operation."]),
    ]
    return "\n\n".join(filter(None, sections))


def _section(title: str, entries: Sequence[str]) -> str:
    return "\n".join([f"{title}:", *entries]).replace("\n", "\n    ")


def _entry(op: Op, name: str, member: Arg | Attr, parameters: Mapping[str, str]) -> str:
    if isinstance(member, Attr):
        facts = _attr_facts(member)
    else:
        facts = arg_facts(op, member, parameters)
    if description := member.description.strip():
        text = f"{name}: {description}\n{_wrap(facts)}".rstrip()
    else:
        text = _wrap(f"{name}: {facts}")
    return text.replace("\n", "\n    ")


@lru_cache(maxsize=4096)
def _wrap(text: str) -> str:
    if len(text) <= _WIDTH:
        return text
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)


def arg_facts(op: Op, arg: Arg, parameters: Mapping[str, str]) -> str:
    noun = "ref tensor" if arg.is_ref else "tensor"
    if not arg.is_list:
        return f"A {noun} {_dtype_facts(op, arg, parameters)}."
    attr = op.attr[arg.number_attr or arg.type_list_attr]
    if arg.number_attr and attr.name in parameters:
        length = f"`{parameters[attr.name]}` "
    else:
        length = f"at least {attr.minimum} " if attr.minimum else ""
    plural = "" if length == "at least 1 " else "s"
    return f"A list of {length}{noun}{plural} {_dtype_facts(op, arg, parameters)}."


def _dtype_facts(op: Op, arg: Arg, parameters: Mapping[str, str]) -> str:
    if arg.dtype:
        return f"of {arg.dtype}"
    attr = op.attr[arg.type_attr or arg.type_list_attr]
    dtypes = "dtypes" if attr.is_list else "dtype"
    if attr.name in parameters:
        return f"of the {dtypes} in `{parameters[attr.name]}`"
    first = next(a for a in op.inputs if attr.name in (a.type_attr, a.type_list_attr))
    if first is not arg:
        return f"with the {dtypes} of `{parameters[first.name]}`"
    return f"of one of: {listing(attr.dtypes)}" if attr.allowed else f"of any {dtypes}"


def _attr_facts(attr: Attr) -> str:
    kind = [] if attr.description else [f"`{attr.kind}`."]
    fallback = [f"Defaults to {default(attr)}."] if attr.is_optional else []
    return " ".join([*kind, *limits(attr), *fallback])


def limits(attr: Attr) -> list[str]:
    """A sentence for each constraint on an attr."""
    facts = []
    if attr.allowed:
        choices = ", ".join(map(_show, attr.allowed))
        facts.append(f"{'Each one' if attr.is_list else 'One'} of: {choices}.")
    if attr.minimum is not None and (attr.minimum or not attr.is_list):
        facts.append(f"{'Length at' if attr.is_list else 'At'} least {attr.minimum}.")
    return facts


def default(attr: Attr) -> str:
    if not attr.is_optional:
        return ""
    if is_foreign_function(attr, attr.api_default):
        return "the op's own function"
    return _show(attr.api_default)


def _show(value: object) -> str:
    if isinstance(value, TensorValue):
        return f"{_show(value.items)} as {value.dtype}"
    if isinstance(value, tuple):
        return f"[{', '.join(map(_show, value))}]"
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return repr(value)

"""A function's documentation: the op's prose, and what its OpDef says of each part."""

import json
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

from genop_runtime import DType

from ...ops.model import Arg, Attr, Op, TensorValue
from ...prose.record import Prose
from .literals import is_foreign_function

_WIDTH = 72
_INDENT = "    "
# For each kind of attr: one value, and several.
_KINDS = {
    "string": ("A string", "strings"),
    "int": ("An int", "ints"),
    "float": ("A float", "floats"),
    "bool": ("A bool", "bools"),
    "type": ("A dtype", "dtypes"),
    "shape": ("A shape", "shapes"),
    "tensor": ("An array", "arrays"),
    "func": ("A function", "functions"),
}
_NOUNS = {"resource": "resource handle", "variant": "variant tensor"}
# In other code, a word such as `in` is more likely to be the keyword.
_MENTION = re.compile(r"(?<=`)\w+(?=[`\[.])")
_ELEMENTS = {"string": "strings", "bool": "bools"}


def with_python_names(
    op: Op, parameters: Mapping[str, str], fields: Sequence[str]
) -> Op:
    """Return `op` with outputs and prose that use Python's escapes, as `lambda_`."""
    pairs = [(arg.api_name, field) for arg, field in zip(op.outputs, fields)]
    pairs += ((m.api_name, parameters.get(m.name, m.api_name)) for m in op.members)
    if not (escaped := {old: new for old, new in pairs if old != new}):
        return op
    outputs = (replace(arg, api_name=field) for arg, field in zip(op.outputs, fields))
    prose = Prose.of(op).map(partial(_MENTION.sub, lambda m: escaped.get(m[0], m[0])))
    return prose.applied_to(replace(op, outputs=tuple(outputs)))


def documentation(
    op: Op, parameters: Mapping[str, str], fields: Sequence[str], takes_scope: bool
) -> str:
    """Return the docstring's text.

    Args:
        parameters: Each input's and explicit attr's Python name, in signature order.
        fields: Each output's Python name.
    """
    op = with_python_names(op, parameters, fields)
    members = {member.name: member for member in op.members}
    arguments = ["scope: Where to build or run the op."] if takes_scope else []
    arguments += [_entry(op, n, members[m], parameters) for m, n in parameters.items()]
    arguments.append(f'name: The operation\'s name; by default "{op.name}".')
    results = [_entry(op, n, arg, parameters) for n, arg in zip(fields, op.outputs)]
    sections = [
        op.summary.strip() or f"The {op.name} op.",
        op.description.strip("\n"),
        op.deprecation and f"Deprecated: {op.deprecation}",
        _section("Args", arguments),
        _section("Returns", results or ["The operation."]),
    ]
    text = "\n\n".join(filter(None, sections))
    return "\n".join([line.rstrip(" \t") for line in text.split("\n")])


def _section(title: str, entries: Sequence[str]) -> str:
    return "\n".join([f"{title}:", *entries]).replace("\n", f"\n{_INDENT}")


def _entry(op: Op, name: str, member: Arg | Attr, parameters: Mapping[str, str]) -> str:
    description = member.description.strip()
    if isinstance(member, Attr):
        kind = _limits(member) if description else [attr_facts(op, member)]
        fallback = [f"Defaults to {default(member)}."] if member.is_optional else []
        facts = " ".join(kind + fallback)
    else:
        facts = arg_facts(op, member, parameters)
    if not description:
        text = _wrap(f"{name}: {facts}")
    else:  # After code or a list, the facts need a paragraph of their own.
        gap = "\n\n" if "\n\n" in description else "\n"
        text = f"{name}: {description}{gap}{_wrap(facts)}".rstrip()
    return text.replace("\n", f"\n{_INDENT}")


@cache
def _wrap(text: str) -> str:
    if len(text) <= _WIDTH:
        return text
    return textwrap.fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False)


def arg_facts(op: Op, arg: Arg, parameters: Mapping[str, str]) -> str:
    """Return a sentence on the type of an input or output."""
    if arg.dtype and arg.dtype.name in _NOUNS and not arg.is_ref:
        noun, dtypes = _NOUNS[arg.dtype.name], ""
    else:
        noun = "ref tensor" if arg.is_ref else "tensor"
        dtypes = f" {_dtype_facts(op, arg, parameters)}"
    if not arg.is_list:
        return f"A {noun}{dtypes}."
    attr = op.attr[arg.number_attr or arg.type_list_attr]
    if arg.number_attr and attr.name in parameters:
        return f"A list of `{parameters[attr.name]}` {noun}s{dtypes}."
    return f"{_list_of(f'{noun}s', attr.minimum)}{dtypes}."


def _list_of(items: str, minimum: int | None) -> str:
    if minimum == 1:
        return f"A non-empty list of {items}"
    return f"A list of at least {minimum} {items}" if minimum else f"A list of {items}"


def _dtype_facts(op: Op, arg: Arg, parameters: Mapping[str, str]) -> str:
    if arg.dtype:
        return f"of {_ELEMENTS.get(arg.dtype.name, arg.dtype.name)}"
    attr = op.attr[arg.type_attr or arg.type_list_attr]
    dtypes = "dtypes" if attr.is_list else "dtype"
    if attr.name in parameters:
        return f"of the {dtypes} given by `{parameters[attr.name]}`"
    first = next(a for a in op.inputs if attr.name in (a.type_attr, a.type_list_attr))
    if first is not arg:
        return f"with the {dtypes} of `{parameters[first.name]}`"
    return f"of {_dtype_choices(attr.dtypes)}" if attr.allowed else f"of any {dtypes}"


@cache
def _dtype_choices(dtypes: tuple[DType, ...]) -> str:
    return _series([dtype.name for dtype in dtypes], "or")


def attr_facts(op: Op, attr: Attr) -> str:
    """Return sentences on an attr's type, its limits and the outputs that it shapes."""
    one, several = _KINDS[attr.element]
    if attr.is_list:
        kind, rest = _list_of(several, attr.minimum), _choices(attr)
    else:
        kind, rest = one, _limits(attr)
    outputs = [
        f"`{arg.api_name}`"
        for arg in op.outputs
        if attr.name in (arg.type_attr, arg.type_list_attr, arg.number_attr)
    ]
    if outputs and attr.is_list:
        kind += f", one for each tensor in {_series(outputs, 'and')}"
    elif outputs and attr.element == "type":
        kind = f"The dtype of {_series(outputs, 'and')}"
    elif outputs:
        kind = f"The number of tensors in {_series(outputs, 'and')}"
    return " ".join([f"{kind}.", *rest])


def _limits(attr: Attr) -> list[str]:
    """Return a sentence for each constraint on an attr."""
    facts = _choices(attr)
    if attr.is_list and attr.minimum == 1:
        facts.append("Must not be empty.")
    elif attr.is_list and attr.minimum:
        facts.append(f"At least {attr.minimum} items.")
    elif not attr.is_list and attr.minimum is not None:
        facts.append(f"At least {attr.minimum}.")
    return facts


def _choices(attr: Attr) -> list[str]:
    if not attr.allowed:
        return []
    choices = _series(map(_show, attr.allowed), "or")
    return [f"{'Each must' if attr.is_list else 'Must'} be {choices}."]


def default(attr: Attr) -> str:
    if not attr.is_optional:
        return ""
    if is_foreign_function(attr, attr.api_default):
        return "the op's own function"
    if attr.element == "shape" and attr.api_default is None:
        return "None, for an unknown rank"
    return _show(attr.api_default)


def _series(items: Iterable[str], conjunction: str) -> str:
    *others, last = items
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def _show(value: object) -> str:
    if isinstance(value, TensorValue):
        return f"{_show(value.items)} as {value.dtype}"
    if isinstance(value, tuple):
        return f"[{', '.join(map(_show, value))}]"
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return repr(value)

"""Doc comments that name Go's types, laid out as gofmt would leave them."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from genop_runtime import DType

from ... import Arg, Attr, Op, TensorValue
from ...filters import Block, blocks, comment, quote

_CONSTANTS = {"float16": "Half", "float32": "Float", "float64": "Double"} | {
    name: name.replace("_", "").capitalize() for name in """
        bfloat16 bool complex64 complex128 float8_e4m3fn float8_e5m2 int4 int8 int16
        int32 int64 qint8 qint16 qint32 quint8 quint16 string uint4 uint8 uint16 uint32
        uint64
    """.split()
}
"""The binding's constant for each dtype that has one."""
_HANDLES = {"resource": "resource handles", "variant": "variants"}
_GO_NAMES = _CONSTANTS | {"DType": "DataType"}
_GO_NAMES |= {name: name for name in ("Graph", "Operation", "Session", "Tensor")}
_PYTHON_TYPE = re.compile(rf"\btf\.([A-Z]\w*|(?:{'|'.join(_CONSTANTS)})\b)")
_WIDTH = 72


def function_comment(
    op: Op,
    name: str,
    arguments: Mapping[str, str],
    options: Mapping[str, str],
    results: Sequence[str],
) -> str:
    """Return the comment of an op's function.

    Args:
        arguments: The Go name of each input and required attr, by the OpDef's.
        options: The function that sets each optional attr, likewise.
        results: The Go name of each output.
    """
    members = {member.name: member for member in op.members}
    names = {**arguments, **options}

    def row(label: str, member: Arg | Attr) -> tuple[str, str]:
        facts = (
            _limits(member) if isinstance(member, Attr) else _holds(op, member, names)
        )
        return label, f"{_with_go_types(member.description)}\n{facts}".strip()

    sections = [
        prose(op.summary.strip()) or f"{name} adds the operation of that name.",
        prose(op.description),
        _table("Arguments", (row(n, members[m]) for m, n in arguments.items())),
        _table(
            "Options", ((n, _text(members[m].description)) for m, n in options.items())
        ),
        _table("Returns", map(row, results, op.outputs)),
        "" if results else "Returns the created operation.",
        f"Deprecated: {op.deprecation}" if op.deprecation else "",
    ]
    return _comment(sections)


def option_comment(name: str, attr: Attr) -> str:
    return f"// {name} sets the optional {attr.api_name} attribute.\n//\n{_about(attr)}"


@cache  # Many ops share an attr.
def _about(attr: Attr) -> str:
    default = f"Defaults to {literal(attr.default, attr.element, attr.is_list)}."
    return _comment([prose(attr.description), f"{_limits(attr)}\n{default}".strip()])


def dtype_name(dtype: DType) -> str:
    constant = _CONSTANTS.get(dtype.name)
    return f"tf.{constant}" if constant else f"tf.DataType({dtype.code})"


def literal(value: object, element: str, is_list: bool = False) -> str:
    """Return the value of an attr, in Go's terms."""
    match value:
        case tuple() if is_list or element == "shape":
            kind = element if is_list else "int"
            sizes = (-1 if each is None and not is_list else each for each in value)
            return f"[{', '.join(literal(each, kind) for each in sizes)}]"
        case None:
            return "a shape of unknown rank"
        case TensorValue():
            return f"{literal(value.items, 'item', True)} as {dtype_name(value.dtype)}"
        case DType():
            return dtype_name(value)
        case bool():
            return str(value).lower()
        case str():
            return quote(value)
        case bytes():
            return '"{}"'.format("".join(f"\\x{byte:02x}" for byte in value))
    return str(value)


def prose(text: str) -> str:
    """Return paragraphs, lists and code in the syntax of Go's doc comments."""
    found = blocks(text) if text else ()
    parts = []
    for index, block in enumerate(found):
        if block.kind == "code":
            parts.append("\t" + block.text.replace("\n", "\n\t"))
        elif block.kind == "paragraph":
            parts.append(_paragraph(_text(block.text), is_last=block is found[-1]))
        else:
            around = found[max(index - 1, 0) : index + 2]
            parts.append(_list(block, any(each.kind == "code" for each in around)))
    return "\n\n".join(parts)


def _paragraph(text: str, is_last: bool) -> str:
    """gofmt would make a heading of a lone line without punctuation."""
    is_title = text[0].isupper() and text[-1].isalnum() and not {"\n", ":"} & {*text}
    return text + ("." if is_last else ":") * is_title


def _list(block: Block, is_beside_code: bool) -> str:
    """Go has no marks such as `(a)`, and would take code beside a list for an item."""
    items = [(mark, _text(text)) for mark, text in block.items]
    if is_beside_code or block.text[0] == "(":
        return "\n".join(f"{mark} {text}" for mark, text in items)
    return "\n".join(
        f"{f' {mark}' if mark[0].isdigit() else '  -'} {text}".replace("\n", "\n    ")
        for mark, text in items
    )


def _text(text: str) -> str:
    """gofmt would make a curly quote of two single ones."""
    return _with_go_types(text).replace("''", '""')


def _with_go_types(text: str) -> str:
    """Give Python's types their names in Go, or no `tf.` if they have none."""

    def rename(match: re.Match[str]) -> str:
        return f"tf.{_GO_NAMES[match[1]]}" if match[1] in _GO_NAMES else match[1]

    return _PYTHON_TYPE.sub(rename, text.strip()) if "tf." in text else text.strip()


def _table(title: str, rows: Iterable[tuple[str, str]]) -> str:
    lines = [f"\t{name}: {text}".replace("\n", "\n\t  ") for name, text in rows if text]
    return "\n".join([f"{title}:\n", *lines]) if lines else ""


def _comment(sections: Iterable[str]) -> str:
    """gofmt would make a build constraint of a line that starts with +build."""
    return comment("\n\n".join(filter(None, sections)).replace("+build", "`+build`"))


def _holds(op: Op, arg: Arg, names: Mapping[str, str]) -> str:
    """Return a sentence on the dtype of an input or output, which Go cannot check."""
    if arg.dtype:
        return f"Holds {_HANDLES.get(arg.dtype.name) or dtype_name(arg.dtype)}."
    attr = op.attr[arg.type_attr or arg.type_list_attr]
    types = "types" if attr.is_list else "type"
    if attr.name in names:
        return f"Holds the {types} that {names[attr.name]} sets."
    first = next(a for a in op.inputs if attr.name in (a.type_attr, a.type_list_attr))
    if first is not arg:
        return f"Holds the same {types} as {names[first.name]}."
    return _choices("Holds", attr.allowed) or f"Holds any {types}."


def _limits(attr: Attr) -> str:
    """Return a line for each limit on an attr."""
    lines = [_choices("Each must be" if attr.is_list else "Must be", attr.allowed)]
    if attr.is_list and attr.minimum:
        lines.append(f"Its length is at least {attr.minimum}.")
    elif not attr.is_list and attr.minimum is not None:
        lines.append(f"At least {attr.minimum}.")
    if attr.kind == "tensor":
        lines.append("Keep the original *tf.Tensor alive until the operation is added.")
    return "\n".join(filter(None, lines))


@cache
def _choices(opening: str, allowed: tuple[DType | str | bytes, ...]) -> str:
    if not allowed:
        return ""
    *others, last = (literal(value, "item") for value in allowed)
    series = f"{', '.join(others)} or {last}" if others else last
    return textwrap.fill(
        f"{opening} {series}.", _WIDTH, break_long_words=False, break_on_hyphens=False
    )

"""`--target markdown`: a reference, with an index and a page for each op."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..catalog import Catalog
from ..emit.draft import Draft
from ..emit.manifest import NOTICE
from ..ops.model import Arg, Attr, Op
from ..options import Options
from .context import renderer
from .genop import LazyView
from .genop.functions import ScopedFunction
from .genop.namespace import RuntimeNamespace
from .python import docs
from .python.package import aliases_of
from .python.view import Signature
from .tensorflow import TensorFlowFunction, TensorFlowNamespace

_HEADER = f"<!-- {NOTICE} -->\n\n"
_CODE = re.compile(r"(?<!`)`([^`]+)`(?!`)")
_MARKUP = re.compile(r"[\\`*\[\]|~$#{}]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_MARK = re.compile(r"^(\d*)((?<=\d)[.)](?= |$)|(?<!\d)[-+=](?![\w.]))")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_FENCED = re.compile(r"^ *```[\w+]* *\n(.*?)\n *``` *$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Row:
    """An input, attr or output. The fields are plain text."""

    name: str
    type: str
    default: str
    description: str


@dataclass(frozen=True)
class Page:
    op: Op
    name: str
    file: str
    scoped: Signature
    unscoped: Signature
    arguments: tuple[Row, ...]
    results: tuple[Row, ...]
    aliases: tuple[str, ...]
    from_wheel: bool


def draft(catalog: Catalog, options: Options) -> Draft:
    aliases = aliases_of(catalog.ops)
    listed = (op for op in catalog.ops if op.visibility != "HIDDEN")
    pages = [
        _page(op, [*aliases[op.name]], op.name in catalog.from_wheel) for op in listed
    ]
    pages.sort(key=lambda page: page.name)
    filters = {"inline": inline, "prose": prose, "fenced": fenced}
    views = {"pages": pages, "package": LazyView(catalog)}
    templates = renderer(catalog, ["markdown"], options.templates, views, filters)
    result = Draft(catalog.source.tensorflow)
    result.add("index.md", (_HEADER + templates.fill("index.md.jinja")).encode())
    for page in pages:
        text = templates.fill("page.md.jinja", page=page)
        result.add(page.file, (_HEADER + text).encode())
    for path, text in templates.extras("op", catalog.ops):
        result.add(path, text.encode())
    templates.note_unused()
    return result


def _page(op: Op, aliases: Sequence[str], from_wheel: bool) -> Page:
    function = ScopedFunction(op, RuntimeNamespace())
    members = {member.name: member for member in op.members}

    def row(name: str, member: Arg | Attr) -> Row:
        if isinstance(member, Arg):
            facts = docs.arg_facts(op, member, function.parameters)
            return Row(name, facts, "", member.description)
        facts = " ".join([f"`{member.kind}`.", *docs.limits(member)])
        return Row(name, facts, docs.default(member), member.description)

    return Page(
        op=op,
        name=function.name,
        file="index_.md" if function.name == "index" else f"{function.name}.md",
        scoped=function.signature(),
        unscoped=TensorFlowFunction(op, TensorFlowNamespace()).signature(),
        arguments=tuple(row(n, members[m]) for m, n in function.parameters.items()),
        results=tuple(map(row, function.fields, op.outputs)),
        aliases=tuple(aliases),
        from_wheel=from_wheel,
    )


def inline(text: str) -> str:
    """Text on one line, fit for a table. Of Markdown, only `code` keeps a meaning."""
    parts = _CODE.split(_printable(" ".join(text.split())))
    line = "".join(
        _code(part) if number % 2 else _escape(part)
        for number, part in enumerate(parts)
    )
    return _BLOCK_MARK.sub(r"\1\\\2", line)


def prose(text: str) -> str:
    """Paragraphs of text. Examples, fenced or indented, keep their layout."""
    blocks = []
    for number, part in enumerate(_FENCED.split(text.replace("\r\n", "\n"))):
        if number % 2:
            blocks.append(fenced(part))
            continue
        for paragraph in filter(str.strip, re.split(r"\n\s*\n", part)):
            paragraph = paragraph.strip("\n")
            if paragraph.startswith(("    ", ">>>")):
                blocks.append(fenced(paragraph))
            else:  # Each item of a list keeps its own line.
                items = re.split(r"\n(?= *(?:[-*]|\d+\.) )", paragraph)
                blocks.append("\\\n".join(filter(None, map(inline, items))))
    return "\n\n".join(blocks)


def fenced(text: str, language: str = "") -> str:
    """A code block, with a fence longer than any in `text`."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return "\n".join([fence + language, *map(_printable, text.split("\n")), fence])


def _code(text: str) -> str:
    # A bar ends a table's cell even inside backticks.
    return f"<code>{_escape(text)}</code>" if set(text) & set("|<") else f"`{text}`"


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text).translate(_ENTITIES)


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() or c == "\t" else ascii(c)[1:-1] for c in text)

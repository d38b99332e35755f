"""`--target markdown`: a reference, with an index and a page for each op."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...catalog import Catalog
from ...emit.draft import Draft
from ...emit.manifest import NOTICE
from ...emit.render import Filters, Renderer
from ...ops.model import Arg, Attr, Op
from ...options import Options
from ..genop import LazyView
from ..genop.functions import ScopedFunction
from ..genop.namespace import RuntimeNamespace
from ..python import docs
from ..python.package import aliases_of
from ..python.view import Signature
from ..tensorflow import TensorFlowFunction, TensorFlowNamespace
from .escaping import fenced, inline, prose

_HEADER = f"<!-- {NOTICE} -->\n\n"
_FILTERS: Filters = {"inline": inline, "prose": prose, "fenced": fenced}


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


def draft(catalog: Catalog, options: Options, renderer: Renderer) -> Draft:
    aliases = aliases_of(catalog.ops)
    listed = (op for op in catalog.ops if op.visibility != "HIDDEN")
    pages = [
        _page(op, [*aliases[op.name]], op.name in catalog.from_wheel) for op in listed
    ]
    pages.sort(key=lambda page: page.name)
    views = {"pages": pages, "package": LazyView(catalog)}
    templates = renderer.extended(["markdown"], views, _FILTERS)
    result = Draft(catalog.source.tensorflow)
    result.add("index.md", (_HEADER + templates.fill("index.md.jinja")).encode())
    for page in pages:
        text = templates.fill("page.md.jinja", page=page)
        result.add(page.file, (_HEADER + text).encode())
    for path, text in templates.extras("op", catalog.ops):
        result.add(path, text.encode())
    return result


def _page(op: Op, aliases: Sequence[str], from_wheel: bool) -> Page:
    function = ScopedFunction(op, RuntimeNamespace())
    op = docs.with_python_names(op, function.parameters, function.fields)
    members = {member.name: member for member in op.members}

    def row(name: str, member: Arg | Attr) -> Row:
        if isinstance(member, Arg):
            facts = docs.arg_facts(op, member, function.parameters)
            return Row(name, facts, "", member.description)
        facts = docs.attr_facts(op, member)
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

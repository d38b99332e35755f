"""`--target markdown`: a reference, with an index and a page for each op."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...catalog import Catalog
from ...emit.render import BUILT_IN
from ...manifest import NOTICE
from ...ops.model import Arg, Attr, Op
from ...prose.blocks import Block
from ..genop.namespace import RuntimeNamespace
from ..genop.scoped_function import ScopedFunction
from ..interface import Files, Render, Target, View
from ..python import docs
from ..python.package import aliases_of
from ..python.view import Signature
from ..tensorflow import TensorFlowFunction, TensorFlowNamespace
from .escaping import cell, fenced, inline, prose

_HEADER = f"<!-- {NOTICE} -->\n\n"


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
    model_written: bool


def _view(catalog: Catalog) -> View:
    aliases = aliases_of(catalog.ops)
    listed = (op for op in catalog.ops if op.visibility != "HIDDEN")
    pages = [_page(op, [*aliases[op.name]], catalog) for op in listed]
    return {"pages": sorted(pages, key=lambda page: page.name)}


def _files(catalog: Catalog, view: View, render: Render) -> Files:
    yield "index.md", _HEADER + render("index.md.jinja")
    for page in view["pages"]:
        yield page.file, _HEADER + render("page.md.jinja", page=page)


def _page(op: Op, aliases: Sequence[str], catalog: Catalog) -> Page:
    function = ScopedFunction(op, RuntimeNamespace())
    op = docs.with_python_names(op, function.parameters, function.fields)
    op = replace(op, summary=Block("paragraph", op.summary).heading or op.summary)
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
        from_wheel=op.name in catalog.from_wheel,
        model_written=op.name in catalog.model_written,
    )


TARGET = Target(
    templates=BUILT_IN / "markdown",
    filters={"inline": inline, "cell": cell, "prose": prose, "fenced": fenced},
    view=_view,
    files=_files,
    out="generated/reference",
)

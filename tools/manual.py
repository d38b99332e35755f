"""MkDocs hooks: they add the pages that are built, and render formulas."""

import html
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from latex2mathml.converter import convert
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

import genop_runtime as rt

ROOT = Path(__file__).parent.parent
OP_PAGES = ROOT / "build" / "op_pages"
"""Where `make docs` has `--target markdown` write."""
_LINK = re.compile(r"(?<=\]\()(?!https:)[^)#]+")
_OP_SECTION = re.compile(r"^## (Signature|Arguments|Results)$", re.M)
_OP_TITLE = re.compile(r"\A<!--.*?(# `\w+`)(.*?^The op `(.+?)`)", re.M | re.S)
_MATH = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.S)
_REFERENCE = {
    "core": ("core", "Scopes and tensors"),
    "graphs": ("graphs", "Graphs and sessions"),
    "sessions": ("graphs", "Graphs and sessions"),
    "variables": ("programs", "Variables and control flow"),
    "control_flow": ("programs", "Variables and control flow"),
    "gradients": ("gradients", "Differentiation"),
    "models": ("models", "Models and checkpoints"),
    "checkpoints": ("models", "Models and checkpoints"),
    "formats": ("models", "Models and checkpoints"),
    "dtype": ("dtypes", "Dtypes"),
    "errors": ("errors", "Error classes"),
}
"""The page and the title for each layer's public names; the rest go with the core."""
_LANGUAGES = {".cc": "cpp", ".c": "c", ".py": "python", ".toml": "toml"}


def on_files(files: Files, config: MkDocsConfig) -> Files:
    written = {
        page.src_uri: page.content_string for page in files.documentation_pages()
    }
    pages = dict([*_runtime_reference(), *_op_reference()])
    pages |= _relinked("index.md", ROOT, (ROOT / "README.md").read_text())
    for uri, text in written.items():
        files.remove(files.src_uris[uri])
        pages |= _relinked(uri, (ROOT / "docs" / uri).parent, text)
    for uri, text in pages.items():
        files.append(File.generated(config, uri, content=text))
    return files


def on_page_content(page_html: str, **_: object) -> str:
    """Turn TeX into MathML, which browsers render without a script."""

    def mathml(math: re.Match[str]) -> str:
        display = "block" if math[1] == "div" else "inline"
        return convert(html.unescape(math[2]), display=display)

    return _MATH.sub(mathml, page_html)


def _relinked(uri: str, folder: Path, text: str) -> dict[str, str]:
    """Return a page, and one for each file outside docs/ that it links to."""
    pages = {}

    def relink(link: re.Match[str]) -> str:
        file = (folder / link[0]).resolve()
        path = file.relative_to(ROOT).as_posix()
        if (target := path.removeprefix("docs/")) == path:
            target = f"source/{path.lstrip('.')}.md"
            language = _LANGUAGES.get(file.suffix, "text")
            pages[target] = f"# `{path}`\n\n````{language}\n{file.read_text()}\n````\n"
        return posixpath.relpath(target, posixpath.dirname(uri) or ".")

    pages[uri] = _LINK.sub(relink, text)
    return pages


def _op_reference() -> Iterator[tuple[str, str]]:
    """Yield the op pages. Their tables are not searched, which would be slow."""
    for page in sorted(OP_PAGES.glob("*.md")):
        text = _OP_SECTION.sub(r"\g<0> { data-search-exclude }", page.read_text())
        yield f"ops/{page.name}", _OP_TITLE.sub(r"\1 (\3)\2", text)


def _runtime_reference() -> Iterator[tuple[str, str]]:
    pages = {page: [f"# {title}\n"] for page, title in _REFERENCE.values()}
    dtypes = ["| value | class | what it is |", "|---|---|---|"]
    for name in sorted(rt.__all__, key=str.lower):
        member = getattr(rt, name)
        if isinstance(member, rt.DType):
            kind = type(member)
            dtypes.append(f"| `{name}` | `{kind.__name__}` | {kind.__doc__} |")
        elif member is rt.DType or not (
            isinstance(member, type) and issubclass(member, rt.DType)
        ):
            layers = filter(_REFERENCE.__contains__, member.__module__.split("."))
            page, _ = _REFERENCE[next(layers, "core")]
            pages[page].append(f"::: genop_runtime.{name}\n")
    pages["dtypes"] += ["## All dtypes\n", *dtypes]
    for page, lines in pages.items():
        yield f"reference/{page}.md", "\n".join(lines)

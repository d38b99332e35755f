"""A MkDocs hook: adds to docs/ the pages that are built, and not committed."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

import genop_runtime as rt

ROOT = Path(__file__).parent.parent
OP_PAGES = ROOT / "build" / "op_pages"
"""Where `make docs` has `--target markdown` write."""
_LINK = re.compile(r"(?<=\]\()(?!https:)[^)#]+")
_LANGUAGES = {".cc": "cpp", ".c": "c", ".py": "python", ".toml": "toml"}


def on_files(files: Files, config: MkDocsConfig) -> Files:
    written = {
        page.src_uri: page.content_string for page in files.documentation_pages()
    }
    pages = dict(_runtime_reference())
    pages |= {f"ops/{p.name}": p.read_text() for p in sorted(OP_PAGES.glob("*.md"))}
    pages |= _relinked("index.md", ROOT, (ROOT / "README.md").read_text())
    for uri, text in written.items():
        files.remove(files.src_uris[uri])
        pages |= _relinked(uri, (ROOT / "docs" / uri).parent, text)
    for uri, text in pages.items():
        files.append(File.generated(config, uri, content=text))
    return files


def _relinked(uri: str, folder: Path, text: str) -> dict[str, str]:
    """A page, and one for each file outside docs/ that it links to."""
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


def _runtime_reference() -> Iterator[tuple[str, str]]:
    pages: dict[str, list[str]] = {"runtime": [], "dtypes": [], "errors": []}
    for name in sorted(rt.__all__, key=str.lower):
        module = getattr(rt, name).__module__.removeprefix("genop_runtime.")
        pages.get(module, pages["runtime"]).append(f"::: genop_runtime.{name}")
    for title, members in pages.items():
        yield f"reference/{title}.md", "\n\n".join([f"# {title.title()}", *members])

"""Prose as Markdown in which only code and the op's formulas have any meaning."""

import re
from collections.abc import Iterator, Sequence

from ...ops.model import Formula
from ...prose.blocks import Block, blocks
from ..context import printable

_CODE = re.compile(r"(?<!`)`([^`]+)`(?!`)")
_FENCE = re.compile(r"^ *```", re.MULTILINE)
_MARKUP = re.compile(r"[\\`*\[\]|~${}]|(?<!\w)#|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_MARK = re.compile(r"^(\d*)((?<=\d)[.)](?= |$)|(?<!\d)[-+=](?![\w.]))")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# Where math is not rendered, these would be HTML, a link or the end of a table's cell.
_TEX_SPELLINGS = {
    r"\|": r"\Vert ",
    "||": r"\Vert ",
    "|": r"\vert ",
    "<": r"\lt ",
    ">=": r"\ge ",
    ">": r"\gt ",
    "](": "] (",
}
_TEX_UNDERSCORE = re.compile(r"(?<=[a-z]{2})_(?=[a-z]{2})")  # In a name; no subscript.


def inline(text: str, formulas: Sequence[Formula] = ()) -> str:
    """Return text on one line, fit for a table."""
    if _FENCE.search(text):
        text = " ".join(_as_spans(block) for block in blocks(text))
    parts = _CODE.split(printable(" ".join(text.split())))
    parts[::2] = map(_escape, parts[::2])
    parts[1::2] = (
        f"${tex}$" if (tex := _tex(code, formulas)) else _code(code)
        for code in parts[1::2]
    )
    return _BLOCK_MARK.sub(r"\1\\\2", "".join(parts))


def prose(text: str, formulas: Sequence[Formula] = ()) -> str:
    """Return text in paragraphs. Code keeps its layout, and each item its own line."""
    found = blocks(text.replace("\r\n", "\n"))
    return "\n\n".join(part for block in found for part in _parts(block, formulas))


def fenced(text: str, language: str = "") -> str:
    """Return a code block, with a fence longer than any in `text`."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{printable(text)}\n{fence}"


def _parts(block: Block, formulas: Sequence[Formula]) -> Iterator[str]:
    if block.kind == "paragraph":
        yield inline(block.text, formulas)
    elif block.kind == "list":
        items = (inline(f"{mark} {text}", formulas) for mark, text in block.items)
        yield "\\\n".join(items)
    elif all(lines := [_tex(line, formulas) for line in block.text.split("\n")]):
        yield from (f"$$\n{tex}\n$$" for tex in lines)
    else:
        yield fenced(block.text, block.language or "")


def _as_spans(block: Block) -> str:
    if block.kind == "code" and "`" not in block.text:
        return f"`{block.text}`"
    return block.text


def _tex(code: str, formulas: Sequence[Formula]) -> str:
    """Return the TeX of the formula that `code` stands for, if it is one."""
    tex = next((each.tex for each in formulas if each.text == code), "")
    for character, spelling in _TEX_SPELLINGS.items():
        tex = tex.replace(character, spelling)
    tex = re.sub(r"\\{2,}", r"\\\\", _TEX_UNDERSCORE.sub(r"\\_", tex))
    return " ".join(printable(tex).split())


def _code(text: str) -> str:
    # A bar ends a table's cell even inside backticks.
    return f"<code>{_escape(text)}</code>" if set(text) & set("|<") else f"`{text}`"


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text).translate(_ENTITIES)

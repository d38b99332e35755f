"""Prose as Markdown in which only its blocks, code and formulas have any meaning."""

import re
from collections.abc import Iterator, Sequence

from ...filters import printable
from ...ops.model import Formula
from ...prose.blocks import Block, blocks
from ...prose.markup import plain_links

_CODE = re.compile(r"(?<!`)(`[^`]+`|``[^`]+``)(?!`)")
_FENCE = re.compile(r"^ *```", re.MULTILINE)
_MARKUP = re.compile(r"[\\`*\[\]|~${}]|(?<!\w)#|(?<![^\W_])_|_(?![^\W_])")
# In a site that mkdocstrings builds, `:::` would import a module.
_BLOCK_MARK = re.compile(r"^(\d*)((?<=\d)[.)](?= |$)|(?<!\d)[-+=](?![\w.])|:(?=::))")
_NUMBER = re.compile(r"[0-9]{1,2}\.")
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
    """Return text on one line."""
    if _FENCE.search(text):
        text = " ".join(line for block in blocks(text) for line in _lines(block))
    parts = _CODE.split(printable(plain_links(" ".join(text.split()))))
    parts[::2] = map(_escape, parts[::2])
    parts[1::2] = (
        f"${tex}$" if (tex := _tex(code, formulas)) else _code(code)
        for code in (span.strip("`") for span in parts[1::2])
    )
    return _BLOCK_MARK.sub(r"\1\\\2", "".join(parts))


def cell(text: str, formulas: Sequence[Formula] = ()) -> str:
    """Return text for a table, with a break between paragraphs, items or code lines."""
    lines = (line for block in blocks(text) for line in _lines(block))
    return "<br>".join(inline(line, formulas) for line in lines)


def prose(text: str, formulas: Sequence[Formula] = ()) -> str:
    """Return text with its paragraphs, lists, tables, code and headings."""
    return "\n\n".join(
        part for block in blocks(text) for part in _parts(block, formulas)
    )


def fenced(text: str, language: str = "") -> str:
    """Return a code block, with a fence longer than any in `text`."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{printable(text)}\n{fence}"


def _parts(block: Block, formulas: Sequence[Formula]) -> Iterator[str]:
    if title := block.heading:  # Below the page's own, whatever its level was.
        yield f"### {inline(title.removesuffix(':'), formulas)}"
    elif rows := block.rows:
        yield _table(rows, formulas)
    elif block.kind == "paragraph":
        yield inline(block.text, formulas)
    elif block.kind == "list":
        yield "\n".join(_items(block, formulas))
    elif all(lines := [_tex(line, formulas) for line in block.text.split("\n")]):
        yield from (f"$$\n{tex}\n$$" for tex in lines)
    else:
        yield fenced(block.text, block.language or "")


def _table(rows: Sequence[Sequence[str]], formulas: Sequence[Formula]) -> str:
    width = max(map(len, rows))  # A renderer would drop the cells beyond the header's.
    header, *body = (
        [inline(text, formulas) for text in row] + [""] * (width - len(row))
        for row in rows
    )
    return "\n".join(
        f"| {' | '.join(row)} |" for row in (header, ["---"] * width, *body)
    )


def _items(block: Block, formulas: Sequence[Formula]) -> Iterator[str]:
    outer: list[int] = []  # The indents of the items that hold this one.
    is_counted = _counts_up(block)
    for indent, (mark, text) in block.indented_items:
        outer = [each for each in outer if each < indent]
        # Markdown has no marks such as `(a)`, and no numbers that skip.
        if not (is_counted and _NUMBER.fullmatch(mark)):
            mark, text = "-", text if len(mark) == 1 else f"{mark} {text}"
        yield f"{'    ' * len(outer)}{mark} {inline(text, formulas)}"
        outer.append(indent)


def _counts_up(block: Block) -> bool:
    """Whether a renderer, which counts the items, would show a list's own numbers."""
    last: dict[int, int] = {}
    for indent, (mark, _) in block.indented_items:
        last = {each: number for each, number in last.items() if each <= indent}
        if _NUMBER.fullmatch(mark):
            number, previous = int(mark[:-1]), last.get(indent)
            if previous not in (None, number - 1) and not previous == number == 1:
                return False
            last[indent] = number
    return True


def _lines(block: Block) -> list[str]:
    """Return the parts of a block that start a line, with any code as spans."""
    if block.kind == "list":
        return [f"{mark} {text}" for mark, text in block.items]
    lines = block.text.split("\n")
    if block.kind == "code":
        return [x if "`" in x else f"`{x.strip()}`" for x in lines if x]
    return lines if block.rows else [block.heading or block.text]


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

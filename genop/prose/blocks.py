"""The structure of a text: its paragraphs, lists and code.

An op's prose is loosely Markdown. Beyond Markdown's rules, doctests, assignments and
the indented lines after a colon count as code, and a run of `name: text` lines as a
list. The body of a section such as `Raises:` is indented without being code.
"""

import re
import textwrap
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple

from .sections import ENTRY, FENCE_OR_SECTION, TITLE

Kind = Literal["paragraph", "list", "code"]

_ITEM = re.compile(r"([ \t]*)([-*+]|\d+[.)]|\(\w\)) +(?=\S)")
_ENTRY = re.compile(ENTRY)
_LABEL = re.compile(rf"{TITLE}:|[:@](?:param|returns?|raises)\b")
_ASSIGNMENT = re.compile(r" *(?:[\w.]+(?:\[[^]]*\])? (?:<-|[-+*=]?=) |\w+=\w)")
_CODE_SPAN = re.compile(r"(`[^`]+`)")
# After one `#`, a line that code follows is a comment.
_HEADING = re.compile(
    r"(?:##{1,5} +|# +(?=\w[^=\n]*(?:\Z|\n[A-Z][a-z]*[ :]|\n[-*] )))(\S.*?)(?: #+)?$"
    r"|(\w(?:\S| (?! ))*)\n(?:===+|---+)$",
    re.MULTILINE,
)
_TABLE = re.compile(r".*\|.*\n(?=.*\|)\|? *:?-+:? *(?:\| *:?-+:? *)*\|?$", re.MULTILINE)
_CELL = re.compile(r"((?:`[^`]*`|\\\||[^|])*)\|")
_RULED_TABLE = re.compile(r"(?:.*\n)?(?:\+[-=+]{3,}\+|[-=]{2,}(?: +[-=]{2,})+)$", re.M)


class Item(NamedTuple):
    mark: str
    """Such as `*`, `2.` or `(a)`."""
    text: str


class Block(NamedTuple):
    kind: Kind
    text: str
    """Its lines, without a fence or their common indent."""
    language: str | None = None
    """For fenced code, what follows the opening fence."""

    @property
    def items(self) -> list[Item]:
        """The items of a list, those of nested lists included."""
        return [item for _, item in self.indented_items]

    @property
    def indented_items(self) -> list[tuple[int, Item]]:
        items: list[tuple[int, str, list[str]]] = []
        has_entries, margin = _is_entry_list(self.text.lstrip()), _indent(self.text)
        for line in self.text.split("\n"):
            if start := _ITEM.match(line):
                mark = re.sub(r"^(\d+)\)", r"\1.", start[2])
                items.append((len(start[1]), mark, [line[start.end() :]]))
            elif has_entries and _indent(line) <= margin and _ENTRY.match(line.strip()):
                items.append((0, "*", [line.strip()]))
            elif items:
                items[-1][2].append(line.strip())
        return [(indent, Item(mark, "\n".join(lines))) for indent, mark, lines in items]

    @property
    def heading(self) -> str:
        """The title, if this paragraph is a heading."""
        match = _HEADING.fullmatch(self.text) if self.kind == "paragraph" else None
        return (match[1] or match[2]) if match else ""

    @property
    def rows(self) -> list[list[str]]:
        """The cells, those of the header first, if this paragraph is a table."""
        if self.kind != "paragraph" or not _TABLE.match(self.text):
            return []
        header, _, *body = self.text.split("\n")
        lines = (re.sub(r"^\||(?<!\\)\|$", "", line) for line in (header, *body))
        return [
            [cell.strip().replace(r"\|", "|") for cell in _CELL.findall(f"{line} |")]
            for line in lines
        ]

    def __str__(self) -> str:
        if self.language is not None:
            fence = "~~~" if "```" in self.text else "```"
            return f"{fence}{self.language}\n{self.text}\n{fence}"
        is_indented = self.kind == "code" and not self.text.startswith(">>>")
        return textwrap.indent(self.text, "    ") if is_indented else self.text


@lru_cache(maxsize=4096)  # Many ops share the descriptions of their attrs.
def blocks(text: str) -> tuple[Block, ...]:
    """Split a text into its blocks."""
    return tuple(block for block in _blocks(trim_lines(text), 0) if block.text)


def trim_lines(text: str) -> str:
    """Return `text` with Unix's line ends, and no white space before them."""
    return "\n".join(map(str.rstrip, re.split(r"\r\n?|\n", text)))


def edit_in_place(
    text: str, edit_text: Callable[[str], str], edit_code: Callable[[str], str]
) -> str:
    """Return `text` with its code blocks and the rest edited apart, in its layout."""
    code = "\n".join(block.text for block in blocks(text) if block.kind == "code")
    code_lines = set(filter(None, map(str.strip, code.split("\n"))))
    runs = groupby(
        text.split("\n"), lambda line: line.strip() in code_lines or "```" in line
    )
    return "\n".join(
        (edit_code if is_code else edit_text)("\n".join(lines))
        for is_code, lines in runs
    )


def outside_code_spans(text: str, edit: Callable[[str], str]) -> str:
    """Return a paragraph or a list with all but its `code` edited."""
    parts = _CODE_SPAN.split(text)
    parts[::2] = map(edit, parts[::2])
    return "".join(parts)


def _blocks(text: str, depth: int) -> Iterator[Block]:
    """Yield the blocks of a text that is within `depth` sections."""
    position = 0
    for match in FENCE_OR_SECTION.finditer(text):
        if match["label"] and (depth > 2 or _is_bare_example(match)):
            continue
        yield from _unfenced(text[position : match.start()], in_section=depth > 0)
        position = match.end()
        if match["label"]:
            yield Block("paragraph", _flush_left(match["label"].split("\n")))
            yield from _blocks(textwrap.dedent(match["body"]), depth + 1)
        else:
            yield Block("code", _dedent(match["code"].split("\n")), match["language"])
    yield from _unfenced(text[position:], in_section=depth > 0)


def _is_bare_example(section: re.Match[str]) -> bool:
    """Return whether a section holds an example that only its indent marks as code."""
    return "Example" in section["label"] and not re.search(">>>|```", section["body"])


def _unfenced(text: str, in_section: bool) -> Iterator[Block]:
    found: list[tuple[Kind, list[str]]] = []
    for gap, paragraph in re.findall(r"(\n*)(.+(?:\n.+)*)", text.rstrip()):
        lines, start = paragraph.split("\n"), 0
        if found and (indent := _indent(lines[0])) and not _ITEM.match(lines[0]):
            kind, last = found[-1]
            is_code = _next_block(lines, 0, in_section)[0] == "code"
            if kind == "code" and is_code and 0 < _indent(last[0]) <= indent:
                last += [*[""] * (len(gap) - 1), *lines]
                continue
            if kind == "list" and last[-1][-1] != ":" and indent < _indent(last[0]) + 6:
                lines = _dedent(lines).split("\n")  # The last item goes on.
        while start < len(lines):
            kind, end = _next_block(lines, start, in_section)
            found.append((kind, lines[start:end]))
            start = end
    for kind, lines in found:
        yield Block(kind, _flush_left(lines) if kind == "paragraph" else _dedent(lines))


def _next_block(lines: list[str], start: int, in_section: bool) -> tuple[Kind, int]:
    """Return the kind of the block that begins at a line, and where it ends."""

    def first_where(is_end: Callable[[int], object]) -> int:
        return next(filter(is_end, range(start + 1, len(lines))), len(lines))

    def interrupts(index: int) -> bool:
        opening = _flush_left(lines[index : index + 2])
        is_heading = _HEADING.match(opening) and not opening.startswith("# ")
        is_table = _TABLE.match(opening) or _RULED_TABLE.match(opening)
        return bool(is_heading or is_table or opening.startswith(">>>"))

    first, opening = lines[start], _flush_left(lines[start : start + 2])
    is_indented = first.startswith(("  " if start else "    ", "\t"))
    if _ITEM.match(first):
        return "list", first_where(interrupts)
    if opening.startswith(">>>") or (is_indented and not start):
        return "code", len(lines)
    if _RULED_TABLE.match(opening):
        return "code", len(lines)
    if _TABLE.match(opening):
        return "paragraph", first_where(lambda end: "|" not in lines[end])
    if heading := _HEADING.match(opening):
        return "paragraph", start + 1 + heading[0].count("\n")
    if _is_entry_list(opening) and not _LABEL.match(opening):
        margin = " " * _indent(first)
        has_more = any(_ENTRY.match(x.removeprefix(margin)) for x in lines[start + 1 :])
        is_bare = first.endswith(":")  # It may only introduce what follows.
        if (in_section and has_more) if is_bare else (in_section or has_more):
            return "list", first_where(interrupts)
    follows_colon = start and lines[start - 1].endswith(":")
    if (is_indented and follows_colon) or _ASSIGNMENT.match(first):
        return "code", first_where(lambda end: not _continues_code(lines[end]))
    return "paragraph", first_where(
        lambda end: interrupts(end) or _starts_block(lines[end - 1], lines[end])
    )


def _is_entry_list(text: str) -> bool:
    return bool(_ENTRY.match(text.partition("\n")[0]) and not _ITEM.match(text))


def _continues_code(line: str) -> bool:
    return line.startswith((" ", "\t")) or _ASSIGNMENT.match(line) is not None


def _starts_block(previous: str, line: str) -> bool:
    """Return whether a line ends the paragraph that the previous one is in."""
    ending, opening = previous[-1], line.lstrip()
    if _LABEL.match(opening) or (ending in ":." and _ITEM.match(line)):
        return True
    if opening.startswith("`") or previous.startswith(" "):
        return False
    if ending == ":":
        return line.startswith(("  ", "\t")) or _ASSIGNMENT.match(line) is not None
    return line.startswith("    ") and _ASSIGNMENT.match(line) is not None


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _flush_left(lines: list[str]) -> str:
    return "\n".join(map(str.strip, lines)).strip()


def _dedent(lines: list[str]) -> str:
    return textwrap.dedent("\n".join(lines)).strip("\n")

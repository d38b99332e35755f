"""The structure of a text: its paragraphs, lists and code.

TensorFlow's prose is loosely Markdown. Beyond Markdown's rules, doctests, assignments
and the indented lines after a colon count as code.
"""

import re
import textwrap
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple

Kind = Literal["paragraph", "list", "code"]

_FENCED = re.compile(r"^ *``` ?([\w+]*) *\n(.*?)\n *``` *$", re.MULTILINE | re.DOTALL)
_BLANK_LINES = re.compile(r"\n\s*\n")
_ITEM = re.compile(r" *([-*+]|\d+\.|\(\w\)) +(?=\S)")
_ASSIGNMENT = re.compile(r" *(?:[\w.]+(?:\[[^]]*\])? (?:<-|[-+*=]?=) |\w+=\w)")
_CODE_SPAN = re.compile(r"(`[^`]+`)")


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
        items: list[Item] = []
        for line in self.text.split("\n"):
            if start := _ITEM.match(line):
                items.append(Item(start[1], line[start.end() :]))
            elif items:
                items[-1] = Item(items[-1].mark, f"{items[-1].text}\n{line.strip()}")
        return items

    def __str__(self) -> str:
        if self.language is not None:
            return f"```{self.language}\n{self.text}\n```"
        is_indented = self.kind == "code" and not self.text.startswith(">>>")
        return textwrap.indent(self.text, "    ") if is_indented else self.text


@lru_cache(maxsize=4096)  # Many ops share the descriptions of their attrs.
def blocks(text: str) -> tuple[Block, ...]:
    """Split a text into its blocks."""
    parts = _FENCED.split(text) if "```" in text else [text]
    found = list(_unfenced(parts[0]))
    for language, code, rest in zip(parts[1::3], parts[2::3], parts[3::3]):
        found.append(Block("code", _dedent(code.split("\n")), language))
        found += _unfenced(rest)
    return tuple(block for block in found if block.text)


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


def _unfenced(text: str) -> Iterator[Block]:
    for paragraph in _BLANK_LINES.split(text):
        lines = [line for line in paragraph.split("\n") if line.strip()]
        start = 0
        while start < len(lines):
            kind, end = _next_block(lines, start)
            part, start = lines[start:end], end
            yield Block(
                kind, _flush_left(part) if kind == "paragraph" else _dedent(part)
            )


def _next_block(lines: list[str], start: int) -> tuple[Kind, int]:
    """Return the kind of the block that begins at a line, and where it ends."""
    first, rest = lines[start], range(start + 1, len(lines))
    is_indented = first.startswith(("  " if start else "    ", "\t"))
    if _ITEM.match(first):
        return "list", len(lines)
    if first.lstrip().startswith(">>>") or (is_indented and not start):
        return "code", len(lines)
    if is_indented or _ASSIGNMENT.match(first):
        ends = (end for end in rest if not _continues_code(lines[end]))
        return "code", next(ends, len(lines))
    ends = (end for end in rest if _starts_block(lines[end - 1], lines[end]))
    return "paragraph", next(ends, len(lines))


def _continues_code(line: str) -> bool:
    return line.startswith(" ") or _ASSIGNMENT.match(line) is not None


def _starts_block(previous: str, line: str) -> bool:
    """Return whether a line ends the paragraph that the previous one is in."""
    ending, opening = previous.rstrip()[-1], line.lstrip()
    if opening.startswith(">>>") or (ending in ":." and _ITEM.match(line)):
        return True
    if opening.startswith("`") or previous.startswith(" "):
        return False
    if ending == ":":
        return line.startswith("  ") or _ASSIGNMENT.match(line) is not None
    return line.startswith("    ") and _ASSIGNMENT.match(line) is not None


def _flush_left(lines: list[str]) -> str:
    return "\n".join(map(str.strip, lines))


def _dedent(lines: list[str]) -> str:
    return textwrap.dedent("\n".join(map(str.rstrip, lines))).strip("\n")

"""Copy-editing TensorFlow's own prose. A user's wording is never changed."""

import re
import textwrap
from collections.abc import Collection
from dataclasses import replace
from functools import cache

from .blocks import blocks, outside_code_spans
from .markup import plain_links, without_markup
from .record import Prose
from .summary import split_summary, with_whole_summary

_ENTRY = re.compile(r"^( *)(\w+): (.*(?:\n(?! *\w+: |\1?\w+:?$).+)*)\n?", re.MULTILINE)
_EMPTY_SECTION = re.compile(
    r"^ *(?:Args|Returns|Inputs|Outputs):?(?:\n\n+|\n?\Z)", re.MULTILINE
)
_TODO = re.compile(r"\s*(?:// )?TODO\(.*(?:\n.+)*")
_EMPHASIS = re.compile(r"(?<![\w*'])(\*\*?)(\w[\w -]*?:?)\1(?![\w*])")
# Bold tags, and math marks that were inside code or are incomplete, as in \\a\\.
_LEFTOVER_MARKUP = re.compile(r"</?b>|\\\\[()]|\\\\(?=\w\\)|(?<=\\\w)\\\\")
_QUOTED = re.compile(r"""(['"])(\*?)(\w+)\1""")
_LONG_LINE = re.compile(r"^.{81}", re.MULTILINE)
_MID_SENTENCE = re.compile(r"(?<![.:])\n")
_WORD = re.compile(r"(?:`[^`]*`|\S)+")  # A code span is never cut.
_WIDTH = 72
# What genop says itself, from the OpDef. TensorFlow's version is often out of date.
_TYPE_SENTENCES = re.compile(
    r"""(?:=\s|(?:An?\ (?:optional\ bool|`?(?:tf\.)?Tensor`?(?:\ of\ type\ `?\w+`?)?)
    | Must\ be\ one\ of\ the\ following\ types:[^.]*
    | Must\ have\ the\ same\ type\ as\ \w+ | Defaults\ to\ (?:True|False) )\.\s*)*""",
    re.VERBOSE,
)
_BOOL_DEFAULT = re.compile(r"\s+Defaults? (?:to|is) `?(?:true|false)`?\.$", re.I)


def edited(prose: Prose) -> Prose:
    """Return the prose with each part in its place, in whole sentences."""
    description = _TODO.sub("", textwrap.dedent(prose.description))
    prose = _with_entries_moved(replace(prose, description=description))
    prose = with_whole_summary(without_markup(prose))
    summary, more = split_summary(prose.summary)
    names = {*prose.members, *prose.outputs}
    description = _edit_text(f"{_with_full_stop(more)}\n\n{prose.description}", names)
    return Prose(
        _with_full_stop(_edit_words(summary, names).removesuffix(" .")),
        description,
        {name: _edit_entry(text, names) for name, text in prose.members.items()},
        {name: _edit_entry(text, names) for name, text in prose.outputs.items()},
        prose.formulas,
    )


def _with_entries_moved(prose: Prose) -> Prose:
    """Move the description's `name: text` lines to the inputs, attrs and outputs."""
    members, outputs = dict(prose.members), dict(prose.outputs)
    entries = _ENTRY.findall(prose.description) if ": " in prose.description else []
    if all(members.get(name) != "" for _, name, _ in entries):  # None fills a gap.
        return prose

    def move(entry: re.Match[str]) -> str:
        _, name, text = entry.groups()
        if name[0].isupper() and len(name) > 1 and name not in members:
            return entry[0]  # Such as "Note: ...".
        # A docstring does not name every output. A name that the op lacks is dropped.
        home = members if members.get(name) == "" else outputs
        home[name] = home.get(name) or re.sub(r"\n +", "\n", text)
        return ""

    description = _EMPTY_SECTION.sub("", _ENTRY.sub(move, prose.description))
    return Prose(prose.summary, description, members, outputs, prose.formulas)


def _edit_entry(text: str, names: Collection[str]) -> str:
    """Edit the description of an input, attr or output."""
    text = _edit_text(_trimmed_entry(text), names)
    is_code = "\n\n" in text and blocks(text)[-1].kind == "code"
    return text if is_code else _with_full_stop(text)


@cache
def _trimmed_entry(text: str) -> str:
    types = _TYPE_SENTENCES.match(text)
    return _BOOL_DEFAULT.sub("", _TODO.sub("", text[types.end() if types else 0 :]))


def _edit_text(text: str, names: Collection[str]) -> str:
    text = _LEFTOVER_MARKUP.sub("", text)
    if "\n" not in text:
        return _wrap(_edit_words(text.strip(), names))
    parts = []
    for block in blocks(text):
        part = str(block) if block.kind == "code" else _edit_words(block.text, names)
        parts.append(_wrap(part) if block.kind == "paragraph" else part)
    return "\n\n".join(parts)


def _wrap(paragraph: str) -> str:
    """Refill a paragraph if a line is too long. Others may be laid out by design."""
    if not _LONG_LINE.search(paragraph):
        return paragraph
    lines = []
    for sentences in _MID_SENTENCE.sub(" ", paragraph).split("\n"):
        lines.append("")
        for word in _WORD.findall(sentences):
            if lines[-1] and len(lines[-1]) + len(word) >= _WIDTH:
                lines.append("")
            lines[-1] += f" {word}" if lines[-1] else word
    return "\n".join(lines)


def _edit_words(text: str, names: Collection[str]) -> str:
    """Mark quoted names as code, and turn other Markdown into plain text."""

    def edit(part: str) -> str:
        part = _QUOTED.sub(
            lambda m: f"`{m[3]}`" if m[2] or m[3] in names else m[0], part
        )
        return _EMPHASIS.sub(r"\2", part)

    return outside_code_spans(plain_links(text), edit)


def _with_full_stop(text: str) -> str:
    is_whole = text.removesuffix(")").endswith((".", "!", "?"))
    return text if is_whole or not text else f"{text.rstrip(':,;')}."

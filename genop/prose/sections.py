"""The sections of a docstring, such as `Args:`, and their `name: text` entries.

A `.Doc()` string is often written as a Python docstring. TensorFlow reads only the
entries at its left edge, and leaves such sections in the description.
"""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..ops.model import Arg, Attr, Op
from .record import Prose

_ARGUMENTS = "Args", "Arguments", "Parameters", "Inputs", "Attrs", "Attributes"
_RESULTS = "Returns", "Outputs"
_OTHERS = "Raises", "Notes?", "Warnings?", "Examples?", "See [Aa]lso", "References"
TITLE = f"(?:{'|'.join(_ARGUMENTS + _RESULTS + _OTHERS)})"
ENTRY = r"(?:[-*] )?`?(\*{0,2}\w+(?:, \w+)*)`?( \([^()\n]*\))? ?:(?:[ ]+|$)"
"""The start of an entry, with its name and any remark in parentheses."""

_LABEL = rf"(?:#+ )?{TITLE}:?(?:\n *---+)?\n"
_FENCED = (
    r"^[ \t]*(?P<fence>```+|~~~) ?(?P<language>[\w+#-]*)\n"
    r"(?P<code>(?s:.*?))\n[ \t]*(?P=fence)$"
)
_INDENTED = r"\n*(?P=margin)[ \t].+$\n?"
_FLUSH = (
    rf"\n*(?P=margin)(?!{_LABEL}){ENTRY}.*\n?(?:{_INDENTED}|(?! *{_LABEL})\w.*\n?)*"
)
FENCE_OR_SECTION = re.compile(
    rf"{_FENCED}|^(?P<label>(?P<margin>[ \t]*){_LABEL})"
    rf"(?P<body>(?:{_INDENTED})+|(?:{_FLUSH})+)",
    re.MULTILINE,
)
"""For a text without white space at the ends of its lines."""

_ENTRY_START = re.compile(f"^(?={ENTRY})", re.MULTILINE)
_INTRO = re.compile(rf"\s*An? (?:named ?)?tuple[\w ]*:\n+(?= +{ENTRY})")
# A type on a line of its own, as in "axis: int", which would run into the sentence.
_LONE_TYPE = re.compile(r"\A((?:\w+ ){0,2}\w+)\n(?=[A-Z][a-z]* )")


class _Entry(NamedTuple):
    name: str
    text: str
    source: str


def with_sections_moved(op: Op) -> Op:
    """Return `op` with the entries of its `Args:` and `Returns:` in their places.

    An entry stays in the description if it has no place, or its place has a text.
    """
    prose = Prose.of(op)
    members, outputs = dict(prose.members), dict(prose.outputs)
    arguments: Sequence[Arg | Attr] = (*op.inputs, *op.explicit_attrs)

    def move(section: re.Match[str]) -> str:
        title = (section["label"] or "").strip("#:- \t\n")
        if title not in _ARGUMENTS + _RESULTS:
            return section[0]
        entries = _entries(textwrap.dedent(section["body"]))
        texts = outputs if title in _RESULTS else members
        parts = op.outputs if title in _RESULTS else arguments
        kept = []
        for entry, (name, text) in zip(entries, _places(entries, parts)):
            if name and not texts[name]:
                texts[name] = text
            else:
                kept.append(entry.source)
        if len(kept) == len(entries):
            return section[0]
        rest = textwrap.indent("".join(kept), section["margin"] + "  ")
        return f"{section['label']}{rest}" if kept else "\n"

    description = FENCE_OR_SECTION.sub(move, op.description)
    if description == op.description:
        return op
    description = description.strip("\n")
    moved = replace(prose, description=description, members=members, outputs=outputs)
    return moved.applied_to(op)


def _entries(body: str) -> list[_Entry]:
    """Split the body of a section. Any text before the first entry has no name."""
    if intro := _INTRO.match(body):
        body = textwrap.dedent(body[intro.end() :])
    starts = sorted({0, *(match.start() for match in _ENTRY_START.finditer(body))})
    entries = []
    for source in (body[start:end] for start, end in zip(starts, [*starts[1:], None])):
        if start := re.match(ENTRY, source, re.MULTILINE):
            first, _, rest = source[start.end() :].partition("\n")
            rest = textwrap.dedent(rest)
            text = f"{start[2] or ''} {first}\n{rest}".strip()
            if " :" in start[0] and first and re.match("[A-Z]", rest):  # NumPy's style.
                text = f"({first}) {rest}".strip()
            entries.append(_Entry(start[1], _LONE_TYPE.sub(r"\1\n\n", text), source))
        elif source.strip():
            entries.append(_Entry("", source.strip(), source))
    return entries


def _places(
    entries: Sequence[_Entry], parts: Sequence[Arg | Attr]
) -> list[tuple[str, str]]:
    """Return for each entry the name of the part that it describes, and its text."""
    names = {part.name: part.name for part in parts}
    names |= {part.api_name: part.name for part in parts}
    places = [(names.get(entry.name, ""), entry.text) for entry in entries]
    odd = [
        i for i, (part, place) in enumerate(zip(parts, places)) if part.name != place[0]
    ]
    if len(entries) == len(parts) and len(odd) == 1 and not places[odd[0]][0]:
        # All the others are in order, so this part goes by another name, which stays.
        name, text, _ = entries[odd[0]]
        if name != "name":  # That is the node's name, which every wrapper takes.
            places[odd[0]] = parts[odd[0]].name, f"{name}: {text}" if name else text
    return places

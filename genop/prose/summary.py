"""Making a summary a whole sentence.

TensorFlow takes the first line of an op's documentation as its summary, wherever the
sentence ends.
"""

import re
from dataclasses import replace

from .blocks import blocks
from .record import Prose

_UNFINISHED = re.compile(r"(?:[,;]|\b(?:an|and|as|at|by|do|for|in|of|or|the|to))$")
_CONTINUATION = re.compile(r"(?!\w+: )[a-z]\w*|\(Note")
_SHORTEST_CUT = 30  # Characters. No editor wraps a line sooner.
_LONGEST_KEPT = 100  # Characters. A longer summary keeps only its first sentence.
_SENTENCE_END = re.compile(r"(?<!\.[a-z])(?<!\bvs)(?<!\bal)\.\s+(?=[A-Z`])")


def with_whole_summary(prose: Prose) -> Prose:
    """Return the prose with a cut summary completed from the description."""
    summary = prose.summary.strip()
    if summary.endswith((".", "!", "?")) or not (summary and prose.description.strip()):
        return prose
    first, *rest = blocks(prose.description.lstrip())
    word = _CONTINUATION.match(first.text) if len(summary) >= _SHORTEST_CUT else None
    is_continued = word and word[0] not in (*prose.members, *prose.outputs)
    is_text = first.kind == "paragraph" and not (first.heading or first.rows)
    if not is_text or not (is_continued or _UNFINISHED.search(summary)):
        return prose
    sentence, more = split_summary(f"{summary} {first.text}".replace("\n.", "."))
    head, _, tail = prose.description.lstrip().partition("\n\n")
    is_apart = head.split() == first.text.split()  # Then the rest keeps its layout.
    parts = [tail.strip("\n")] if is_apart else map(str, rest)
    description = "\n\n".join(filter(None, [more, *parts]))
    return replace(prose, summary=sentence, description=description)


def split_summary(text: str) -> tuple[str, str]:
    """Split a paragraph into a summary, on one line, and the rest."""
    if len(text) <= _LONGEST_KEPT:
        return " ".join(text.split()), ""
    ends = (end for end in _SENTENCE_END.finditer(text) if _is_outside(text, end))
    cut = next((end.start() + 1 for end in ends), len(text))
    return " ".join(text[:cut].split()), text[cut:].strip()


def _is_outside(text: str, end: re.Match[str]) -> bool:
    """Return whether a full stop is outside any code span and any parentheses."""
    before = text[: end.start()]
    return before.count("`") % 2 == 0 and before.count("(") <= before.count(")")

"""Removing the layout that a text has from its source file."""

import re
import textwrap
from dataclasses import replace

from .blocks import trim_lines
from .record import Prose

_SENTENCE_END = re.compile(r"[a-z]\.$", re.MULTILINE)
_UNDERLINE = re.compile(r"\A(?:===+|---+)$\n*", re.MULTILINE)


def without_margin(prose: Prose) -> Prose:
    """Return the prose without the indent of its `.Doc()`, and with Unix's line ends.

    TensorFlow leaves the underline of a title at the start of the description. It goes.
    """
    prose = prose.map(trim_lines)
    description = prose.description
    # Otherwise, a description that is indented throughout is code.
    if prose.summary[:1].isspace() or _SENTENCE_END.search(description):
        description = textwrap.dedent(description)
    return replace(
        prose,
        summary=prose.summary.strip(),
        description=_UNDERLINE.sub("", description),
    )

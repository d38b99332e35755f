"""The filters that every template has, as functions for a target's own Python."""

import json
import re
from collections.abc import Callable, Mapping

from jinja2 import StrictUndefined
from jinja2.utils import htmlsafe_json_dumps

from .ops.data import plain
from .ops.spelling import camel_case as camel
from .ops.spelling import pascal_case as pascal
from .ops.spelling import snake_case as snake
from .prose.blocks import Block, blocks

__all__ = [
    "Block",
    "block_comment",
    "blocks",
    "camel",
    "comment",
    "pascal",
    "printable",
    "quote",
    "snake",
    "tojson",
]

_COMMENT_MARK = re.compile(r"(?<=\*)(?=/)|(?<=/)(?=\*)")  # Rust's comments nest.
_UNICODE_ESCAPE = re.compile(r"(?<!\\)(?=\\(?:\\\\)*u)")  # Java reads it in a comment.


def tojson(value: object, indent: int | None = None) -> str:
    """Do as Jinja's own filter does, for the model's classes too."""
    if isinstance(value, StrictUndefined):
        str(value)  # Raises an error that names it.
    return htmlsafe_json_dumps(plain(value), indent=indent, sort_keys=True)


def quote(text: str) -> str:
    """Return `text` in double quotes, with JSON's escapes."""
    return json.dumps(str(text), ensure_ascii=False)


def printable(text: str) -> str:
    """Return `text` with each control character but tab and newline as an escape."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    return "".join(
        c if c.isprintable() or c in "\t\n" else ascii(c)[1:-1] for c in text
    )


def comment(text: str, mark: str = "//") -> str:
    """Return `text` as line comments, each with its line end."""
    # In C and in Make, a last backslash would take the next line into the comment.
    return re.sub(r"(?<=\\)\n\Z", lambda _: f"\n{mark}\n", _marked(text, mark))


def _marked(text: str, mark: str) -> str:
    lines = map(str.rstrip, printable(text).strip("\n").split("\n"))
    return "".join(
        [
            f"{mark}{line}\n" if line[:1] in "\t" else f"{mark} {line}\n"
            for line in lines
        ]
    )


def block_comment(text: str, opening: str = "/*") -> str:
    """Return `text` as one comment, which nothing in it can end or prolong."""
    text = _COMMENT_MARK.sub(" ", printable(text).strip())
    text = _UNICODE_ESCAPE.sub(r"\\", text)
    if "\n" not in text:
        return f"{opening} {text} */"
    return f"{opening}\n{_marked(text, ' *')} */"


STANDARD: Mapping[str, Callable[..., object]] = {
    "literal": repr,
    **{name: globals()[name] for name in __all__ if name.islower()},
}

"""Lists in brackets, laid out so that black has nothing to change.

Note [Stable layout]
black keeps a line that fits, and it keeps a list that has an item on each line and a
trailing comma. The built-in templates write every list in one of those two ways, with
black's quotes and blank lines. So only what still has a long line needs black, which is
several times slower than the rest of a run.
"""

from collections.abc import Iterable

_WIDTH = 87  # black's default, less room for a comma or a decorator's `@`.


class _Bracketed(str):
    """Source on one line, which remembers its outermost list."""

    parts: tuple[str, list[str], str]


def bracketed(items: Iterable[str], opening: str, closing: str) -> str:
    """Return `items` with commas between them, in a form that `lay_out` can split."""
    items = list(items)
    source = _Bracketed(f"{opening}{', '.join(items)}{closing}")
    source.parts = opening, items, closing
    return source


def prefixed(prefix: str, source: str) -> str:
    """Return `prefix + source`, which `lay_out` can split if it could `source`."""
    if not isinstance(source, _Bracketed):
        return prefix + source
    opening, items, closing = source.parts
    return bracketed(items, prefix + opening, closing)


def lay_out(source: str, indent: int = 0) -> str:
    """Return `source` on one line if it fits, or else with a line for each item."""
    if indent + len(source) <= _WIDTH or not isinstance(source, _Bracketed):
        return source
    opening, items, closing = source.parts
    margin = "\n" + " " * indent
    lines = (f"{margin}    {lay_out(item, indent + 4)}," for item in items)
    return f"{opening}{''.join(lines)}{margin}{closing}" if items else source

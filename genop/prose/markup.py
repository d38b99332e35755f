r"""Turning the markup of TensorFlow's website into text that reads well anywhere.

This applies to every text, a user's too. So it leaves code alone, and touches only
figures, `@compatibility` blocks, and TeX between `\\(`, `\\[`, `$$` or `$` signs.
"""

import re
from dataclasses import replace

from ..ops.model import Formula
from .blocks import Block, blocks, edit_in_place
from .record import Prose
from .tex import plain_formula

_ANY = re.compile(r"[<@$\\]")
_FIGURE = re.compile(r"""<img\b[^<>]*?\bsrc=["'](https?://[^\s"'<>]+)["'][^<>]*>""")
_LINK = re.compile(r"`[^`]*`|!?\[([^\[\]]+?)\s*\]\s?\((https?://[^\s()]+)\)")
_LAYOUT = re.compile(r"^ *(?:</?div\b[^<>]*>|@end_compatibility) *$|<br>$", re.M)
_COMPATIBILITY = re.compile(r"^ *@compatibility\((\w+)\)\s*", re.MULTILINE)
_LIBRARIES = {"numpy": "NumPy", "scipy": "SciPy", "cpp": "C++"}
_MATH = re.compile(
    r"""
      `[^`]*`  # A code span holds no math.
    | \$\$ (?P<display>[^`$]{1,999}) \$\$
    | \\\\\[ (?P<bracketed>[^`$]{1,999}?) \\\\\]
    | \\\\\( (?P<inline>[^`$]{1,999}?) \\\\\)
    | \\\( (?=[^)]{0,99}?(?:[=^]|\\[a-z]{3})) (?P<single>[^`$]{1,999}?) \\\)
    | (?<![\w$]) \$ (?P<dollars>[^`$\n]{1,80}) \$ (?![\w${])
    """,
    re.VERBOSE,
)
_DISPLAYS = "display", "bracketed"
# Running text, or an escape of a regular expression.
_NOT_TEX = re.compile(r"\A(?=[^=\\]*\Z).*\b[a-z]+ [a-z]+ [a-z]|\\[a-zA-Z]\b")
_COMMAND = re.compile(r"\\[A-Za-z]")
_WORD = re.compile(r"[A-Za-z]{3}")


def without_markup(prose: Prose) -> Prose:
    """Return the prose in plain text. Each formula becomes code, and keeps its TeX."""
    formulas = dict.fromkeys(prose.formulas)

    def plain(match: re.Match[str]) -> str:
        """Return a formula as plain text, or nothing if the match is no formula."""
        tex = " ".join(match[match.lastgroup].split()) if match.lastgroup else ""
        text = "" if _NOT_TEX.search(tex) else plain_formula(tex)
        if text and _is_math(tex, match.lastgroup in _DISPLAYS):
            formulas[Formula(text, tex)] = None
        return text

    def as_code(match: re.Match[str]) -> str:
        if not (text := plain(match)):
            return match[0]
        return f"\n\n    {text}\n\n" if match.lastgroup in _DISPLAYS else f"`{text}`"

    def in_text(text: str) -> str:
        text = _COMPATIBILITY.sub(_compatibility, _LAYOUT.sub("", text))
        return _MATH.sub(as_code, _FIGURE.sub(r"Figure: \1", text))

    def in_code(code: str) -> str:
        """Rewrite a formula that counts as code only because it is indented."""
        match = _MATH.fullmatch(code.strip())
        return f"    {text}" if match and (text := plain(match)) else code

    def rewrite(text: str) -> str:
        result = edit_in_place(text, in_text, in_code) if _ANY.search(text) else text
        return text if result == text else "\n\n".join(map(_laid_out, blocks(result)))

    return replace(prose.map(rewrite), formulas=tuple(formulas))


def plain_links(text: str) -> str:
    """Return a paragraph with each `[title](https://...)` as `title (https://...)`."""
    return _LINK.sub(
        lambda link: f"{link[1]} ({link[2]})" if link[1] else link[0], text
    )


def _laid_out(block: Block) -> str:
    """Return a block's text. A run of formulas has no blank lines."""
    text = str(block)
    return text if block.language is not None else re.sub(r"\n\n+", "\n", text)


def _compatibility(match: re.Match[str]) -> str:
    return f"\n{_LIBRARIES.get(match[1], match[1])} compatibility: "


def _is_math(tex: str, is_display: bool) -> bool:
    """Return False for a lone name or for pseudocode, which read better as code."""
    if _COMMAND.search(tex):
        return True
    return not (_WORD.search(tex) if is_display else tex.isalnum())

"""Turning the markup of TensorFlow's website into text that reads well anywhere.

This applies to every text, a user's too, so it touches only these idioms: figures,
`@compatibility` blocks, and TeX between `\\\\(`, `\\\\[`, `$$` or `$` signs.
"""

import re
from dataclasses import replace

from ..ops.model import Formula
from .record import Prose
from .tex import plain_formula

_ANY = re.compile(r"[<@$\\]")
_FIGURE = re.compile(r"""<img\b[^<>]*?\bsrc=["'](https?://[^\s"'<>]+)["'][^<>]*>""")
_LAYOUT = re.compile(r"^ *</?div\b[^<>]*> *$\n?|<br>$", re.MULTILINE)
_COMPATIBILITY = re.compile(
    r"\s*@compatibility\((\w+)\)\s*(.*?)\s*@end_compatibility", re.DOTALL
)
_LIBRARIES = {"numpy": "NumPy", "scipy": "SciPy", "cpp": "C++"}
_MATH = re.compile(
    r"""
      ```.*?``` | `[^`]*`  # Code holds no math.
    | \s* (?: \$\$ (?P<display>[^`$]{1,999}) \$\$
            | \\\\\[ (?P<bracketed>[^`$]{1,999}?) \\\\\] ) \s*
    | \\\\?\( (?P<inline>[^`$]{1,999}?) \\\\?\)
    | (?<![\w$]) \$ (?P<dollars> [^`$\n]{1,80} ) \$ (?![\w$])
    """,
    re.VERBOSE | re.DOTALL,
)
_COMMAND = re.compile(r"\\[A-Za-z]")
_WORD = re.compile(r"[A-Za-z]{3}")


def without_markup(prose: Prose) -> Prose:
    """Return the prose in plain text. Each formula becomes code, and keeps its TeX."""
    formulas = dict.fromkeys(prose.formulas)

    def rewrite_math(match: re.Match[str]) -> str:
        if not match.lastgroup:
            return match[0]
        tex = " ".join(match[match.lastgroup].split())
        is_display = match.lastgroup in ("display", "bracketed")
        if not (text := plain_formula(tex)):
            return match[0]
        if _is_math(tex, is_display):
            formulas[Formula(text, tex)] = None
        return f"\n\n    {text}\n\n" if is_display else f"`{text}`"

    def rewrite(text: str) -> str:
        if not _ANY.search(text):
            return text
        plain = _LAYOUT.sub("", _FIGURE.sub(r"Figure: \1", text))
        plain = _MATH.sub(rewrite_math, _COMPATIBILITY.sub(_compatibility, plain))
        if plain == text:
            return text
        return re.sub(r"\n{4}    ", "\n    ", plain).strip("\n")  # A run of formulas.

    return replace(prose.map(rewrite), formulas=tuple(formulas))


def _compatibility(match: re.Match[str]) -> str:
    return f"\n\n{_LIBRARIES.get(match[1], match[1])} compatibility: {match[2]}"


def _is_math(tex: str, is_display: bool) -> bool:
    """Return False for a lone name or for pseudocode, which read better as code."""
    if _COMMAND.search(tex):
        return True
    return not (_WORD.search(tex) if is_display else tex.isalnum())

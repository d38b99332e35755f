"""TeX formulas as plain text."""

import re

_TOKEN = re.compile(r"\\[A-Za-z]+|\\\\+|\\.|.", re.DOTALL)
_SYMBOLS = {
    r"\cdot": " * ",
    r"\times": " x ",
    r"\lt": "<",
    r"\gt": ">",
    r"\le": "<=",
    r"\leq": "<=",
    r"\ge": ">=",
    r"\geq": ">=",
    r"\ne": "!=",
    r"\neq": "!=",
    r"\infty": "infinity",
    r"\int": "integral",
    r"\Re": "R",
    r"\dots": "...",
    r"\ldots": "...",
    r"\left": "",
    r"\right": "",
    r"\,": " ",
    "&": "",
    "\N{MINUS SIGN}": "-",
}
_STYLES = {r"\text", r"\mathrm", r"\mathbb", r"\mathbf", r"\operatorname"}
_ATOM = re.compile(r"[\w.^]+(\([^()]*\))?|\([^()]*\)")
_MAX_DEPTH = 20


def plain_formula(tex: str) -> str:
    r"""Return a formula in ASCII: `\frac{1}{\sqrt{x}}` gives `1 / sqrt(x)`."""
    tokens = _TOKEN.findall(tex)[::-1]
    text = ""
    while tokens:
        text += _group(tokens, 0)
    return " ".join(text.split())


def _group(tokens: list[str], depth: int) -> str:
    """Consume tokens, which are in reverse order, up to a closing brace."""
    text = ""
    while tokens and (token := tokens.pop()) != "}":
        text += _term(token, tokens, depth + 1) if depth < _MAX_DEPTH else token
    return text


def _term(token: str, tokens: list[str], depth: int) -> str:
    def argument() -> str:
        if tokens and tokens[-1] == "{":
            tokens.pop()
            return _group(tokens, depth).strip()
        return ""

    if token == "{":
        return f"{{{_group(tokens, depth)}}}"
    if token == "^":
        return f"^{_bracketed(argument())}"
    if token == "_":
        index = argument()
        return f"_{{{index}}}" if index and not index.isalnum() else f"_{index}"
    if token == r"\frac":
        return f"{_bracketed(argument())} / {_bracketed(argument())}"
    if token in (r"\begin", r"\end"):
        argument()
        return ""
    if token in _STYLES:
        return argument()
    if token.startswith("\\\\"):  # The next row, as of `cases`.
        return "; "
    if token.startswith("\\") and token not in _SYMBOLS:
        return f"{token[1:]}({inner})" if (inner := argument()) else token[1:]
    return _SYMBOLS.get(token, token)


def _bracketed(text: str) -> str:
    return text if not text or _ATOM.fullmatch(text) else f"({text})"

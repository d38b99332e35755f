"""Running black, the default formatter of Python files, on the text that needs it."""

import gc
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache, partial

from ..messages import GenopError, progress
from ..workers import core_count, process_pool
from .style import Style

_PARALLEL_FROM = 100_000  # Characters; below this, starting workers costs more.
# A top-level statement of a laid-out module: decorators, a first line, and the rest.
_STATEMENT = re.compile(
    r"""^( (?: @.*\n (?:[\ )].*\n)*+ )*+
    (?: "{3} (?s:.*?) "{3} | \S.* ) \n
    (?: \n*+ [\ )\]}].*\n )*+ )""",
    re.MULTILINE | re.VERBOSE,
)
# What black never splits: a docstring, or a list's item that is a name or a string.
_UNSPLITTABLE = re.compile(
    r'''^\ *+(?: """ (?:[^"\\]++ | \\. | "(?!""))*+ """
    | (?: "(?:[^"\\\n]++ | \\.)*+" | \w++ (?:(?:\ as\ |=)\w++)? ) , )$''',
    re.MULTILINE | re.VERBOSE,
)
# Brackets on several lines with no trailing comma, which suit only one line length.
_WRAPPED = re.compile(r"[^,]\n *[)\]}]")


@cache
def version() -> str:
    """Return black's major version, within which its layout does not change."""
    from importlib import metadata

    return metadata.version("black").partition(".")[0]


def format_all(
    drafts: Mapping[str, str], laid_out: Collection[str], style: Style
) -> dict[str, str]:
    """Return each draft as black would write it.

    Args:
        laid_out: The drafts for which Note [Stable layout] holds. Of these, black sees
            only the statements that it might change.
    """
    pieces = {
        name: _STATEMENT.split(text) if name in laid_out else [text]
        for name, text in drafts.items()
    }
    rough = {
        piece: name
        for name in drafts
        for piece in pieces[name]
        if name not in laid_out or not _is_final(piece, style.line_length)
    }
    done = _format_each(rough, style) if rough else {}
    return {name: "".join(done.get(p, p) for p in pieces[name]) for name in drafts}


def _is_final(statement: str, line_length: int) -> bool:
    """Return whether black is sure to keep a statement of a laid-out module."""
    code = _UNSPLITTABLE.sub(",", statement)
    if line_length != Style.line_length and _WRAPPED.search(code):
        return False
    # A wide character counts as two columns, and has at least three bytes.
    return max(map(len, code.encode().split(b"\n"))) <= line_length


def _format_each(file_of: Mapping[str, str], style: Style) -> dict[str, str]:
    """Return each text formatted, given the name of its file."""
    texts = sorted(file_of, key=len, reverse=True)  # Slowest first.
    names = map(file_of.__getitem__, texts)
    format_one = partial(_format, _black(style))

    def gathered(results: Iterable[str]) -> dict[str, str]:
        shown = progress(results, len(texts), "Formatting")
        return dict(zip(texts, shown, strict=True))

    if sum(map(len, texts)) < _PARALLEL_FROM:
        return gathered(map(format_one, names, texts))
    with process_pool(min(len(texts), core_count())) as pool:
        return gathered(pool.map(partial(_without_collector, format_one), names, texts))


def _black(style: Style) -> Callable[[str], str]:
    import black
    from black.mode import Preview, TargetVersion

    if unknown := {*style.enable_unstable_feature} - Preview.__members__.keys():
        raise GenopError(f"[tool.black]: this black has no feature {min(unknown)!r}")
    mode = black.Mode(
        {TargetVersion.PY311},
        line_length=style.line_length,
        string_normalization=not style.skip_string_normalization,
        magic_trailing_comma=not style.skip_magic_trailing_comma,
        preview=style.preview,
        unstable=style.unstable,
        enabled_features={Preview[name] for name in style.enable_unstable_feature},
    )
    return partial(black.format_str, mode=mode)


def _format(black: Callable[[str], str], name: str, draft: str) -> str:
    try:
        return black(draft)
    except Exception as error:  # Black's parser raises several unrelated kinds.
        raise GenopError(
            f"the templates made invalid Python in {name}: {error}"
        ) from None


def _without_collector(
    format_one: Callable[[str, str], str], name: str, draft: str
) -> str:
    # The collector would walk black's growing tree over and over.
    gc.disable()
    try:
        return format_one(name, draft)
    finally:
        gc.collect(0)

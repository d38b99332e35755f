"""Running black, the default formatter of Python files, on every core."""

import gc
from collections.abc import Mapping
from functools import cache

from ..messages import GenopError, progress
from ..workers import core_count, process_pool

_PARALLEL_FROM = 30_000  # Characters; below this, starting workers costs more.


@cache
def style() -> str:
    """Return the name of black's style, which changes only with its major version."""
    from importlib.metadata import version

    return f"black {version('black').partition('.')[0]}"


def format_all(drafts: Mapping[str, str]) -> dict[str, str]:
    names = sorted(drafts, key=lambda name: -len(drafts[name]))  # Slowest first.
    texts = [drafts[name] for name in names]
    if sum(map(len, texts)) < _PARALLEL_FROM:
        return dict(zip(names, map(_format, names, texts), strict=True))
    with process_pool(min(len(names), core_count())) as pool:
        results = pool.map(_format_in_worker, names, texts)
        shown = progress(results, len(names), "Formatting")
        return dict(zip(names, shown, strict=True))


def _format(name: str, draft: str) -> str:
    import black
    from black.mode import TargetVersion

    # format_str would go over its result again, which doubles the time and changes
    # nothing for our templates. This is private, so pyproject.toml bounds black.
    try:
        return black._format_str_once(draft, mode=black.Mode({TargetVersion.PY311}))
    except Exception as error:  # Black's parser raises several unrelated kinds.
        raise GenopError(
            f"the templates made invalid Python in {name}: {error}"
        ) from None


def _format_in_worker(name: str, draft: str) -> str:
    # The collector would walk black's growing tree over and over.
    gc.disable()
    try:
        return _format(name, draft)
    finally:
        gc.collect()

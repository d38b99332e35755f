"""Running black on every core. It is by far the slowest step."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from importlib.metadata import version

from ..messages import GenopError, progress

_PARALLEL_FROM = 30_000  # Characters; below this, starting workers costs more.


@cache
def style() -> str:
    """Black's style changes only with the first part of its version."""
    return f"black {version('black').partition('.')[0]}"


def format_all(drafts: Mapping[str, str]) -> dict[str, str]:
    names = sorted(drafts, key=lambda name: -len(drafts[name]))  # Slowest first.
    texts = [drafts[name] for name in names]
    if sum(map(len, texts)) < _PARALLEL_FROM:
        return dict(zip(names, map(_format, names, texts), strict=True))
    workers = min(len(names), os.cpu_count() or 1)
    pool = ProcessPoolExecutor(workers, initializer=_follow_parent)
    try:
        results = progress(pool.map(_work, names, texts), len(names), "Formatting")
        return dict(zip(names, results, strict=True))
    finally:
        pool.shutdown(cancel_futures=True)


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


def _work(name: str, draft: str) -> str:
    # The collector would walk black's growing tree over and over.
    gc.disable()
    try:
        return _format(name, draft)
    finally:
        gc.collect()


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()

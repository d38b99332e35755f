"""Worker processes that end with the generator."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager


def core_count() -> int:
    return os.cpu_count() or 1


@contextmanager
def process_pool(size: int) -> Iterator[Executor]:
    # Any other way to start would run the script that called `generate` again.
    pool = ProcessPoolExecutor(
        size, multiprocessing.get_context("fork"), _follow_parent
    )
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()

"""A process that times calls. Both sides share it, and so the same library."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from .measure import Case, Row, measure


class Worker(ProcessPoolExecutor):
    """The runtime chooses its implementation on import, so each needs a process."""

    def __init__(self, *, pure: bool) -> None:
        super().__init__(1, multiprocessing.get_context("spawn"))
        self.submit(_choose, pure).result()

    def names(self) -> list[str]:
        return self.submit(_names).result()

    def measure(self, work: str, folder: Path, fastest: bool) -> Row:
        return self.submit(_measure, work, folder, fastest).result()


def _choose(pure: bool) -> None:
    if pure:
        os.environ["GENOP_PURE_PYTHON"] = "1"


def _cases() -> dict[str, Case]:
    from . import eager, graphs, models

    return eager.CASES | graphs.CASES | models.CASES


def _names() -> list[str]:
    return list(_cases())


def _measure(work: str, folder: Path, fastest: bool) -> Row:
    return measure(work, _cases()[work](folder), fastest)

"""Timing implementations in alternation, so that noise slows them all alike."""

import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

Work = Callable[[], object]
Trial = Callable[[], float]
"""Does some work, and gives its cost."""


class Comparison(NamedTuple):
    ours: Trial
    theirs: Trial
    floor: Trial | None = None
    """The same work in C."""
    pure: Trial | None = None
    """`ours` without the extension, if one process can time both."""
    rounds: int = 31
    unit: str = "s"


Case = Callable[[Path], Comparison]
"""Sets a comparison up, in a folder that all cases share."""


class Row(NamedTuple):
    work: str
    ours: float
    theirs: float
    floor: float | None
    pure_ratio: float | None
    unit: str

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


def measure(work: str, comparison: Comparison, fastest: bool) -> Row:
    trials = filter(
        None, (comparison.ours, comparison.theirs, comparison.floor, comparison.pure)
    )
    samples: dict[Trial, list[float]] = {trial: [] for trial in trials}
    for _ in range(comparison.rounds):
        for trial, costs in samples.items():
            costs.append(trial())
    cost = {t: min(c) if fastest else statistics.median(c) for t, c in samples.items()}
    theirs = cost[comparison.theirs]
    floor = cost[comparison.floor] if comparison.floor else None
    pure_ratio = theirs / cost[comparison.pure] if comparison.pure else None
    return Row(work, cost[comparison.ours], theirs, floor, pure_ratio, comparison.unit)


def per_call(work: Work, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        work()
    return (time.perf_counter() - start) / calls


def repeated(work: Work, calls: int) -> Trial:
    work()  # The first call builds kernels and fills caches.
    return lambda: per_call(work, calls)


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def scaling(prepare: Callable[[Path, int], Work], size: int) -> Case:
    """Compare the cost for each item at ten times `size` with that at `size`.

    `prepare` returns the work for a size, and is not itself timed.
    """

    def comparison(folder: Path) -> Comparison:
        def trial(size: int) -> Trial:
            return lambda: per_call(prepare(folder, size), 1) / size

        large, small = trial(10 * size), trial(size)
        small()  # The first use imports modules.
        return Comparison(large, small, rounds=5)

    return comparison

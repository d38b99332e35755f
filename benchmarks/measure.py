"""Timing rivals in alternation, so that a noisy machine slows both alike."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Work = Callable[[], object]
Trial = Callable[[], float]


@dataclass(frozen=True)
class Row:
    work: str
    ours: float
    theirs: float
    target: float
    """The least `theirs / ours` that meets the goal."""
    unit: str = "s"
    floor: float | None = None

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


def medians(*trials: Trial, rounds: int) -> list[float]:
    for trial in trials:
        trial()  # Warm caches, bytecode included.
    samples = [[trial() for trial in trials] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def per_call(work: Work, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        work()
    return (time.perf_counter() - start) / calls


def repeated(work: Work, calls: int) -> Trial:
    return lambda: per_call(work, calls)


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def python(*arguments: str | Path) -> Trial:
    """The wall time of a new Python process."""
    return lambda: per_call(lambda: run(sys.executable, *arguments), 1)

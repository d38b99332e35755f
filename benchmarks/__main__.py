"""Prints the table of docs/performance.md, or the rows of it that are asked for."""

import argparse
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import generation, processes, report, scaling_gradients, scaling_models
from .measure import Row, measure
from .workers import Worker


def rows(pattern: str, folder: Path, fastest: bool) -> Iterator[Row]:
    wanted = re.compile(pattern, re.IGNORECASE).search
    with Worker(pure=False) as compiled, Worker(pure=True) as pure:
        for work in filter(wanted, compiled.names()):
            row = compiled.measure(work, folder, fastest)
            yield row._replace(pure_ratio=pure.measure(work, folder, fastest).ratio)
    cases = processes.CASES | generation.CASES
    cases |= scaling_gradients.CASES | scaling_models.CASES
    for work in filter(wanted, cases):
        yield measure(work, cases[work](folder), fastest)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="?", default="", help="a regular expression")
    parser.add_argument("--chart", type=Path, help="also draw the rows, as this file")
    parser.add_argument(
        "--fastest",
        action="store_true",
        help="take each side's best round, not its median: for a busy machine",
    )
    arguments = parser.parse_args()
    for variable in "PYTHONDONTWRITEBYTECODE", "GENOP_PURE_PYTHON":
        os.environ.pop(variable, None)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    measured = []
    print(report.HEADING)
    with tempfile.TemporaryDirectory() as folder:
        for row in rows(arguments.rows, Path(folder), arguments.fastest):
            print(report.table_row(row), flush=True)
            measured.append(row)
    if arguments.chart:
        report.draw(measured, arguments.chart)


if __name__ == "__main__":
    main()

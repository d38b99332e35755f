"""Prints a Markdown table; `--chart FILE` also draws it."""

import argparse
import os
import tempfile
from itertools import chain
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chart", type=Path)
    parser.add_argument("--calls-only", action="store_true", help="skip the slow rows")
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    from . import calls, processes, report

    with tempfile.TemporaryDirectory() as name:
        calls.export_models(folder := Path(name))
        slow = () if arguments.calls_only else processes.rows(folder)
        rows = []
        print(report.HEADING)
        for row in chain(calls.rows(folder), slow):
            print(report.table_row(row), flush=True)
            rows.append(row)
    if arguments.chart:
        report.draw(rows, arguments.chart)


main()

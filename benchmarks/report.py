"""Results as a Markdown table and as a chart."""

from collections.abc import Sequence
from pathlib import Path

from .measure import Row

HEADING = (
    "| work | genop | reference | C | ratio | target | |\n|---|--:|--:|--:|--:|--:|---|"
)


def table_row(row: Row) -> str:
    amounts = (_amount(value, row.unit) for value in (row.ours, row.theirs, row.floor))
    verdict = "met" if row.ratio >= row.target else "**missed**"
    cells = row.work, *amounts, f"{row.ratio:.3g}x", f"{row.target:.3g}x", verdict
    return f"| {' | '.join(cells)} |"


def _amount(value: float | None, unit: str) -> str:
    if value is None:
        return ""
    if unit == "s" and value < 1:
        value, unit = (value * 1e3, "ms") if value >= 1e-3 else (value * 1e6, "µs")
    return f"{value:.3g} {unit}"


def draw(rows: Sequence[Row], path: Path) -> None:
    from matplotlib import rcParams
    from matplotlib.figure import Figure

    rcParams["svg.fonttype"] = "none"
    figure = Figure(figsize=(9, 0.32 * len(rows) + 1), layout="constrained")
    axes = figure.subplots()
    labels = [row.work for row in rows]
    colors = ["#3b7ea1" if row.ratio >= row.target else "#d9822b" for row in rows]
    axes.barh(labels, [row.ratio - 1 for row in rows], 0.6, left=1, color=colors)
    axes.scatter([row.target for row in rows], labels, 160, "black", marker="|")
    for place, row in enumerate(rows):
        end = max(row.ratio, row.target, 1) * 1.06
        axes.text(end, place, f"{row.ratio:.3g}x", va="center")
    axes.set_xscale("log")
    ticks = [0.5, 1, 2, 5, 10, 20, 50, 100]
    axes.set_xticks(ticks, [f"{tick}x" for tick in ticks])
    axes.set_xlabel("Times better than the reference. Ticks: targets. Orange: missed.")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)

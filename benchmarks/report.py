"""Results as a Markdown table and as a chart."""

from collections.abc import Sequence
from pathlib import Path

from .measure import Row

HEADING = (
    "| work | genop | reference | ratio | without the extension | C | genop over C |\n"
    "|---|--:|--:|--:|--:|--:|--:|"
)


def table_row(row: Row) -> str:
    cells = (
        row.work,
        *(_amount(row.ours, row.unit), _amount(row.theirs, row.unit)),
        *(_ratio(row.ratio), _ratio(row.pure_ratio)),
        *(_amount(row.floor, row.unit), _ratio(row.floor and row.ours / row.floor)),
    )
    return f"| {' | '.join(cells)} |"


def _ratio(value: float | None) -> str:
    return "" if value is None else f"{value:.{2 if value < 10 else 1}f}x"


def _amount(value: float | None, unit: str) -> str:
    if value is None:
        return ""
    value = float(f"{value:.3g}")
    if unit == "s" and value < 1:
        value, unit = (value * 1e3, "ms") if value >= 1e-3 else (value * 1e6, "µs")
    return f"{value:g} {unit}"


def draw(rows: Sequence[Row], path: Path) -> None:
    from matplotlib import rcParams
    from matplotlib.figure import Figure

    rcParams["svg.fonttype"] = "none"
    figure = Figure(figsize=(9, 0.28 * len(rows) + 1), layout="constrained")
    axes = figure.subplots()
    labels = [row.work.replace("`", "") for row in rows]
    axes.barh(labels, [row.ratio - 1 for row in rows], 0.6, left=1, color="#3b7ea1")
    for place, row in enumerate(rows):
        if row.pure_ratio:
            axes.scatter(row.pure_ratio, place, 160, "black", marker="|")
        end = max(row.ratio, row.pure_ratio or 1, 1) * 1.06
        axes.text(end, place, _ratio(row.ratio), va="center")
    axes.set_xscale("log")
    ticks = [0.5, 1, 2, 5, 10, 20, 50]
    axes.set_xticks(ticks, [f"{tick}x" for tick in ticks])
    axes.set_xlabel("Times better than the reference. Ticks: without the extension.")
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)

"""Results as Markdown tables and plots."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean

from benchmarks.results import Row
from offermatch.core.errors import InputError
from offermatch.io.output import output_file

Tables = dict[str, str]  # by title


def table(corner: str, rows: Mapping[str, Row], columns: Mapping[str, str], mean: bool = False) -> str:
    """`columns` gives the heading of each key."""
    if mean and len(rows) > 1:
        rows = {**rows, "**Mean**": means(rows.values(), columns)}
    lines = [f"| {corner} | {' | '.join(columns.values())} |", "|---|" + "--:|" * len(columns)]
    lines += [f"| {name} | {' | '.join(_cell(key, row.get(key)) for key in columns)} |" for name, row in rows.items()]
    return "\n".join(lines)


def by_task(corner: str, rows: Mapping[str, Iterable[Row]], key: str) -> str:
    """One figure, with a column for each task. A row that lacks a task gets no mean."""
    cells = {name: {row["task"]: row.get(key) for row in group} for name, group in rows.items()}
    tasks = sorted({task for row in cells.values() for task in row})
    for row in cells.values():
        values = [value for task in tasks if (value := row.get(task)) is not None]
        row["Mean"] = fmean(values) if values and len(values) == len(tasks) else None
    return table(corner, cells, {name: name for name in (*tasks, "Mean")})


def grouped(rows: Iterable[Row], key: str) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[key]].append(row)
    return dict(groups)


def means(rows: Iterable[Row], keys: Iterable[str]) -> Row:
    listed = list(rows)
    values = {key: [row[key] for row in listed if row.get(key) is not None] for key in keys}
    return {key: fmean(found) if found else None for key, found in values.items()}


def _cell(key: str, value: float | str | None) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if key.endswith(("_seconds", "_mib", "_a_second")) or isinstance(value, int):
        return f"{value:,.0f}"
    return f"{value:.2f}" if key == "auc" else f"{value:.1f}"


def plot(file: Path, lines: Mapping[str, Sequence[Sequence[float]]], x: str, y: str) -> None:
    """Each line is a list of (x, y)."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.2), layout="constrained")
    axes = figure.add_subplot(xlabel=x, ylabel=y)
    for name, points in lines.items():
        axes.plot(*zip(*points, strict=True), label=name, marker="o" if len(points) < 10 else None)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig(file, dpi=110)


def publish(tables: Tables, page: Path) -> None:
    """Replace the table that follows each `<!-- TITLE -->` of the page."""
    if not page.is_file():
        raise InputError(f"{page} does not exist. Name a Markdown file that marks each table with <!-- TITLE -->.")

    def replaced(found: re.Match[str]) -> str:
        return f"<!-- {found[1]} -->\n{tables[found[1]]}\n" if found[1] in tables else found[0]

    text = re.sub(r"<!-- (.+?) -->\n(?:\|.*\n)*", replaced, page.read_text(encoding="utf-8"))
    with output_file(str(page)) as stream:
        stream.write(text)

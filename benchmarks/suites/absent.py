"""The precision that is delivered as more and more of the offers' products are taken out of the catalog."""

import random
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from benchmarks.context import Runs, Setup
from benchmarks.results import ResultFile, Row, percent
from benchmarks.suites.feeds import model_copy
from benchmarks.tables import Tables, grouped, table
from benchmarks.task import Task
from offermatch.core.records import Match
from offermatch.engine import model_of

_SHARES = (10, 30, 50, 70, 90)
_ASKED = (90, 95, 98)
_WAYS = {"file": "As a file", "single": "One by one"}
_MOST_OFFERS = 1_200


def runs(setup: Setup) -> Runs:
    for task in setup.tasks:
        for share in _SHARES:
            yield f"{task.name}-{share}", partial(measure, setup, task, share)


def measure(setup: Setup, task: Task, share: int) -> Row:
    """Without labels, on offers whose products are all in the catalog before the cut."""
    rng = random.Random(0)
    known = [
        (offer, row["product_id"])
        for offer, row in zip(task.offers, task.offers_truth(), strict=True)
        if row["product_id"]
    ]
    offers, right = zip(*rng.sample(known, min(len(known), _MOST_OFFERS)), strict=True)
    ids = sorted(set(right))
    removed = set(rng.sample(ids, round(len(ids) * share / 100)))

    def counted(matches: Iterable[Match]) -> list[int]:
        """The right automatic matches, and all of them."""
        outcomes = [match.product.id == id_ for match, id_ in zip(matches, right, strict=True) if match.product]
        return [sum(outcomes), len(outcomes)]

    row: Row = {"task": task.name, "share": share, "present": sum(id_ not in removed for id_ in right)}
    with model_copy(setup, task, labels=False) as matcher:
        matcher.remove(removed)
        for asked in _ASKED:
            row[f"file {asked}"] = counted(matcher.match_many(offers, precision=asked / 100))
            row[f"single {asked}"] = counted(model_of(matcher).pipeline.each(offers, asked / 100))
    return row


def report(results: ResultFile) -> Tables:
    """The tasks' matches are pooled, because at the highest shares each task has only a few."""
    rows: dict[int, Row] = {}
    for share, tasks in sorted(grouped(results.rows(), "share").items()):
        row = rows[int(share)] = {}
        for name in (f"{way} {asked}" for way in _WAYS for asked in _ASKED):
            right, matched = (sum(task[name][side] for task in tasks) for side in (0, 1))
            row[name] = percent(right / matched if matched else None)
            row[f"{name} automated"] = percent(right / max(sum(task["present"] for task in tasks), 1))
    _plot(results.folder / "precision-by-absent-share.png", rows)
    columns = {f"{way} {asked}": f"{name}, {asked} asked" for way, name in _WAYS.items() for asked in _ASKED}
    columns["file 95 automated"] = "Automated as a file at 95"
    return {"By the absent share": table("Absent", {f"{share}%": row for share, row in rows.items()}, columns)}


def _plot(file: Path, rows: dict[int, Row]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3.2), layout="constrained")
    for axes, asked in zip(figure.subplots(1, len(_ASKED), sharey=True), _ASKED, strict=True):
        axes.axhline(asked, color="grey", linestyle="--", linewidth=1, label="asked")
        for way, name in _WAYS.items():
            axes.plot(list(rows), [row[f"{way} {asked}"] for row in rows.values()], marker="o", label=name.lower())
        axes.set(title=f"{asked}% asked", xlabel="Absent offers, %", xticks=_SHARES)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("Precision delivered, %")
    figure.axes[-1].legend(frameon=False, loc="lower left")
    figure.savefig(file, dpi=110)

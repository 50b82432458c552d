"""What daily feeds add to a model, and how long a match waits while one is stored."""

import random
import threading
import time
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial

from benchmarks.context import Runs, Setup
from benchmarks.results import ResultFile, Row
from benchmarks.suites.feeds import model_copy
from benchmarks.suites.large_feed import made_up_offers
from benchmarks.tables import Tables, table
from benchmarks.task import Task
from offermatch.engine import Matcher, model_of
from offermatch.store.directory import SCORES

_OFFERS, _DAYS, _CHANGED = 100_000, 3, 0.02
_COLUMNS = {
    "first_seconds": "First feed, s",
    "later_seconds": "A later one, s",
    "ratio": "Ratio",
    "longest_wait": "Longest wait of a match, s",
    "first_mib": "After the first, MiB",
    "scores_mib": "Kept scores, MiB",
    "year_mib": "A year adds, MiB",
}


def runs(setup: Setup) -> Runs:
    for task in sorted(setup.tasks, key=lambda task: len(task.offers))[-1:]:
        yield task.name, partial(measure, setup, task, 500 if setup.quick else _OFFERS)


def measure(setup: Setup, task: Task, count: int) -> Row:
    """A year is worked out from what a day adds to the history, and from a month of what can be undone."""
    columns, rng = ("id", "seller", "title", "price", "url"), random.Random(0)
    offers = [dict(zip(columns, row, strict=True)) for row in made_up_offers(task, count)]
    seconds, waits, sizes = [], [], []
    with model_copy(setup, task, labels=False) as matcher:
        for day in range(_DAYS):
            start = time.perf_counter()
            waits.append(_longest_wait(matcher, partial(matcher.feed, offers, date=date(2025, 1, 1) + timedelta(day))))
            seconds.append(time.perf_counter() - start)
            sizes.append(_sizes(matcher))
            for offer in rng.sample(offers, round(_CHANGED * count)):
                offer["price"] = f"{float(offer['price']) * rng.uniform(0.8, 1.2):.2f}"
        scores = model_of(matcher).catalog.store.database.file.with_name(SCORES).stat().st_size / 2**20
    (first, _), (before, undone_before), (last, undone) = sizes[0], *sizes[-2:]
    daily = last - before - (undone - undone_before)
    row: Row = {"task": task.name, "offers": count, "first_seconds": seconds[0], "later_seconds": seconds[-1]}
    return row | {
        "longest_wait": max(waits),
        "first_mib": first,
        "scores_mib": scores,
        "year_mib": 365 * daily + 31 * (undone - undone_before),
    }


def _sizes(matcher: Matcher) -> tuple[float, float]:
    """Of the database, and of what it keeps for undoing, in MiB."""
    database = model_of(matcher).catalog.store.database
    with database.reading() as sql:
        (undoable,) = sql.execute("SELECT total(length(step)) FROM undo_steps").fetchone()
    return database.file.stat().st_size / 2**20, undoable / 2**20


def _longest_wait(matcher: Matcher, work: Callable[[], object]) -> float:
    worker, longest = threading.Thread(target=work), 0.0
    worker.start()
    while worker.is_alive():
        start = time.perf_counter()
        matcher.match("a title")
        longest = max(longest, time.perf_counter() - start)
        worker.join(0.2)
    return longest


def report(results: ResultFile) -> Tables:
    rows = {}
    for row in results.rows():
        ratio = f"{row['later_seconds'] / row['first_seconds']:.2f}"
        rows[f"{row['task']}, {row['offers']:,}"] = {**row, "ratio": ratio}
    return {"Daily feeds": table("Offers", rows, _COLUMNS)}

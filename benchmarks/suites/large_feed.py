"""`feed` beside `match` on a million offers, and again after some have changed. Each command has its own process."""

import random
import shutil
from collections.abc import Iterator
from functools import partial
from itertools import starmap

from benchmarks.context import Runs, Setup
from benchmarks.processes import command_cost
from benchmarks.results import ResultFile, Row
from benchmarks.suites.feeds import model_copy
from benchmarks.tables import Tables, table
from benchmarks.task import Task
from offermatch.io.writing import write_table

_SELLERS = 5
_CHANGED = 50  # one offer in so many, before the second feed
_COLUMNS = "id", "seller", "title", "price", "url"


def runs(setup: Setup) -> Runs:
    for task in sorted(setup.tasks, key=lambda task: len(task.offers))[-1:]:
        yield task.name, partial(measure, setup, task, 2_000 if setup.quick else 1_000_000)


def measure(setup: Setup, task: Task, count: int) -> Row:
    offers, result, model = (setup.work / f"large-feed{name}" for name in ("-offers.csv", "-result.csv", "-model"))
    write_table(str(offers), _COLUMNS, made_up_offers(task, count))
    with model_copy(setup, task, labels=False) as matcher:
        matcher.save(model)
    row: Row = {"task": task.name, "offers": count}
    for command in ("match", "feed"):
        row |= command_cost(command, model, offers, "--out", result)
    write_table(str(offers), _COLUMNS, starmap(_next_day, enumerate(made_up_offers(task, count))))
    row["again_seconds"] = command_cost("feed", model, offers, "--out", result)["feed_seconds"]
    shutil.rmtree(model)
    offers.unlink()
    result.unlink()
    return row


def made_up_offers(task: Task, count: int) -> Iterator[tuple[str, ...]]:
    """The task's offers over and over, each time with a word of another, so that few titles repeat."""
    rng = random.Random(0)
    for number in range(count):
        offer, other = rng.choices(task.offers, k=2)
        title, seller = f"{offer.title} {rng.choice(other.title.split() or [''])}", f"seller-{number % _SELLERS}"
        yield f"o{number}", seller, title, f"{rng.uniform(1, 99):.2f}", f"https://{seller}.example/offers/{number}"


def _next_day(number: int, row: tuple[str, ...]) -> tuple[str, ...]:
    """Half of the changed offers have another price, and half another title."""
    if number % _CHANGED:
        return row
    id_, seller, title, price, url = row
    is_reworded = number // _CHANGED % 2
    return id_, seller, title + " new" * is_reworded, price if is_reworded else f"{float(price) + 1:.2f}", url


def report(results: ResultFile) -> Tables:
    rows = {}
    for row in results.rows():
        ratios = {"ratio": _ratio(row, "feed", "match"), "again_ratio": _ratio(row, "again", "feed")}
        rows[f"{row['task']}, {row['offers']:,}"] = row | ratios
    columns = {"match_seconds": "`match`, s", "feed_seconds": "`feed`, s", "ratio": "Ratio"}
    columns |= {"again_seconds": "`feed` again, s", "again_ratio": "Ratio to the first"}
    return {"A large feed": table("Offers", rows, columns | {"match_mib": "`match`, MiB", "feed_mib": "`feed`, MiB"})}


def _ratio(row: Row, run: str, base: str) -> str | None:
    return f"{row[f'{run}_seconds'] / row[f'{base}_seconds']:.2f}" if row[f"{base}_seconds"] else None

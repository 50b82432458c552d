"""`feed` beside `match` on a million offers, each command in a process of its own."""

import random
import shutil
from collections.abc import Iterator
from functools import partial

from benchmarks.context import Runs, Setup
from benchmarks.processes import command_cost
from benchmarks.results import ResultFile, Row
from benchmarks.suites.feeds import model_copy
from benchmarks.tables import Tables, table
from benchmarks.task import Task
from offermatch.io.writing import write_table

_SELLERS = 5


def runs(setup: Setup) -> Runs:
    for task in sorted(setup.tasks, key=lambda task: len(task.offers))[-1:]:
        yield task.name, partial(measure, setup, task, 2_000 if setup.quick else 1_000_000)


def measure(setup: Setup, task: Task, count: int) -> Row:
    offers, result, model = (setup.work / f"large-feed{name}" for name in ("-offers.csv", "-result.csv", "-model"))
    write_table(str(offers), ("id", "seller", "title", "price", "url"), made_up_offers(task, count))
    with model_copy(setup, task, labels=False) as matcher:
        matcher.save(model)
    row: Row = {"task": task.name, "offers": count}
    for command in ("match", "feed"):
        row |= command_cost(command, model, offers, "--out", result)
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


def report(results: ResultFile) -> Tables:
    rows = {}
    for row in results.rows():
        ratio = f"{row['feed_seconds'] / row['match_seconds']:.2f}" if row["match_seconds"] else None
        rows[f"{row['task']}, {row['offers']:,}"] = {**row, "ratio": ratio}
    columns = {"match_seconds": "`match`, s", "feed_seconds": "`feed`, s", "ratio": "Ratio"}
    return {"A large feed": table("Offers", rows, columns | {"match_mib": "`match`, MiB", "feed_mib": "`feed`, MiB"})}

"""Products without confirmed offers are kept out of training, and added to the finished model."""

from functools import partial

from benchmarks.context import Runs, Setup
from benchmarks.results import ResultFile, Row
from benchmarks.suites.accuracy import DECISIONS, TOP1
from benchmarks.tables import Tables, table
from benchmarks.task import Task, labelled_rows
from offermatch.training import train


def runs(setup: Setup) -> Runs:
    for task in setup.largest():
        yield task.name, partial(measure, setup, task)


def measure(setup: Setup, task: Task) -> Row:
    offered = {match.product_id for match in task.matches}
    first, later = ([one for one in task.products if (one.id in offered) == wanted] for wanted in (True, False))
    config = setup.config(general_ranker=setup.general_ranker(task.name))
    matcher = train(first, labelled_rows(task.matches), config=config)
    matcher.add(later)
    return {"task": task.name, "added": len(later), **task.score_matches(matcher.match_many(task.offers))}


def report(results: ResultFile) -> Tables:
    rows = {}
    for row in results.rows():
        for whole in results.beside("accuracy").rows(task=row["task"]):
            if whole["labels"]:
                rows[f"{row['task']}, all from the start"] = whole
        rows[f"{row['task']}, {row['added']:,} added later"] = row
    return {"Adding products": table("Products", rows, TOP1 | DECISIONS)}

"""What more confirmed matches bring. The ends of each curve come from the accuracy suite."""

import random
from functools import partial

from benchmarks.context import Runs, Setup
from benchmarks.results import ResultFile, Row
from benchmarks.suites.accuracy import DECISIONS
from benchmarks.tables import Tables, table
from benchmarks.task import Task, labelled_rows
from offermatch.training import train

_COUNTS = (20, 200, 2_000)
_TASKS = 2


def runs(setup: Setup) -> Runs:
    for task in sorted(setup.labelled, key=lambda task: -len(task.matches))[:_TASKS]:
        for count in _COUNTS:
            if 2 * count <= len(task.matches):
                yield f"{task.name}-{count}", partial(measure, setup, task, count)


def measure(setup: Setup, task: Task, count: int) -> Row:
    matches = random.Random(0).sample(task.matches, len(task.matches))[:count]
    config = setup.config(general_ranker=setup.general_ranker(task.name))
    matcher = train(task.products, labelled_rows(matches), config=config)
    return {"task": task.name, "labels": count, **task.score_matches(matcher.match_many(task.offers))}


def report(results: ResultFile) -> Tables:
    tasks = {row["task"] for row in results.rows()}
    rows = [row for row in results.rows() + results.beside("accuracy").rows() if row["task"] in tasks]
    rows.sort(key=lambda row: (row["task"], row["labels"]))
    named = {f"{row['task']}, {row['labels']:,}": row for row in rows}
    return {"By the number of labels": table("Task, labels", named, {"top1": "Top-1", **DECISIONS})}

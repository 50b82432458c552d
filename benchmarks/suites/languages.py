"""Offers in another language than the catalog: with and without labels, and with and without `--multilingual`.

Its tasks are those in a folder named languages.
"""

from functools import partial
from itertools import product

from benchmarks.context import Runs, Setup
from benchmarks.results import ResultFile, Row
from benchmarks.suites.feeds import decision_scores
from benchmarks.tables import Tables, table
from benchmarks.task import Task
from offermatch.io.writing import MATCH_COLUMNS, match_row, write_table
from offermatch.training import train

_COLUMNS = {
    "top1": "Top-1",
    "coverage_95": "Coverage at 95%",
    "automated": "Automated",
    "precision": "Precision",
    "missed": "Missed",
}


def runs(setup: Setup) -> Runs:
    for task in setup.tasks:
        for labels, multilingual in product((False, True), repeat=2):
            if task.folder.parent.name == "languages" and (task.matches or not labels):
                name = setup.model_path(task, labels).name + "-multilingual" * multilingual
                yield name, partial(measure, setup, task, labels, multilingual)


def measure(setup: Setup, task: Task, labels: bool, multilingual: bool) -> Row:
    config = setup.config(general_ranker=setup.general_ranker(task.name), multilingual=multilingual)
    matcher = train(task.products, task.folder / "matches.csv" if labels else None, config=config)
    matches = matcher.match_many(task.offers)
    write_table(str(setup.work / f"{task.name}-{labels:d}{multilingual:d}.csv"), MATCH_COLUMNS, map(match_row, matches))
    missed = decision_scores(task, matches)["missed"]
    about = {"task": task.name, "labels": labels, "multilingual": multilingual}
    return {**about, **task.score_matches(matches), "missed": missed}


def report(results: ResultFile) -> Tables:
    rows = {
        f"{row['task']}, {'labels' if row['labels'] else 'no labels'}{', `--multilingual`' * row['multilingual']}": row
        for row in sorted(results.rows(), key=lambda row: (row["task"], row["labels"], row["multilingual"]))
    }
    return {"Across languages": table("Task", rows, _COLUMNS)}

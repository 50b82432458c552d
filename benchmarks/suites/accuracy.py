"""The defaults on each task, with and without labels: the encoder alone, and the full matcher."""

import time
from functools import partial

import numpy as np

from benchmarks.context import Runs, Setup
from benchmarks.processes import apart, peak_memory_mib
from benchmarks.results import ResultFile, Row, percent
from benchmarks.tables import Tables, table
from benchmarks.task import Task
from offermatch.engine import Matcher, model_of
from offermatch.io.writing import MATCH_COLUMNS, match_row, write_table
from offermatch.training import TrainingConfig, train
from offermatch.training.evaluation import metrics

TOP1 = {"top1": "Top-1", "top1_seen": "Seen", "top1_zero_shot": "Zero-shot"}
DECISIONS = {
    "coverage_95": "Coverage at 95%",
    "automated": "Automated",
    "precision": "Precision",
    "absent_matched": "Absent matched",
    "calibration_error": "Calibration error",
}
_ENCODER = {**{f"encoder_{key}": name for key, name in TOP1.items()}, "hnsw_agreement": "HNSW = exact"}
_COST = {"training_seconds": "All training, processor s", "peak_memory_mib": "Peak memory, MiB"}


def runs(setup: Setup) -> Runs:
    for labels, tasks in ((True, setup.labelled), (False, setup.tasks)):
        for task in tasks:
            yield setup.model_path(task, labels).name, partial(measure, setup, task, labels)


def train_and_save(setup: Setup, task: Task, labels: bool, config: TrainingConfig) -> Row:
    start = time.process_time()
    matcher = train(task.folder / "catalog.csv", task.folder / "matches.csv" if labels else None, config=config)
    matcher.save(setup.model_path(task, labels))
    return {"training_seconds": round(time.process_time() - start), "peak_memory_mib": peak_memory_mib()}


def trained(setup: Setup, task: Task, labels: bool) -> Row:
    arguments = setup, task, labels, setup.config(general_ranker=setup.general_ranker(task.name))
    return train_and_save(*arguments) if setup.quick else apart(train_and_save, *arguments)


def measure(setup: Setup, task: Task, labels: bool) -> Row:
    cost, path = trained(setup, task, labels), setup.model_path(task, labels)
    matcher = Matcher.load(path)
    nearest, ranked = matcher.match_many(task.offers, encoder_only=True), matcher.match_many(task.offers)
    write_table(str(setup.work / f"{path.name}.csv"), MATCH_COLUMNS, map(match_row, ranked))
    return {
        "task": task.name,
        "labels": len(task.matches) if labels else 0,
        **task.score_matches(ranked),
        **{f"encoder_{key}": value for key, value in task.score_matches(nearest).items() if key in TOP1},
        "hnsw_agreement": percent(hnsw_agreement(matcher, task)),
        **cost,
    }


def hnsw_agreement(matcher: Matcher, task: Task) -> float | None:
    """The share of offers for which HNSW finds exact search's first answer, or one that ties with it."""
    with model_of(matcher).catalog.indexes() as indexes:
        index, queries = indexes.vectors, model_of(matcher).encoder.encode(task.offers)
    agreed, vectors = [], index.vectors(np.arange(len(task.products)))
    for query, rows in zip(queries, index.search(queries, 1), strict=True):
        cosines = vectors @ query
        agreed.append(bool(cosines[rows[0]] >= cosines.max() - 1e-6))
    return metrics.mean(agreed)


def report(results: ResultFile) -> Tables:
    labelled = {row["task"]: row for row in results.rows() if row["labels"]}
    unlabelled = {row["task"]: row for row in results.rows(labels=0)}
    return {
        "Matching with labels": table("Task", labelled, TOP1 | DECISIONS, mean=True),
        "Matching without labels": table("Task", unlabelled, {"top1": "Top-1", **DECISIONS}, mean=True),
        "The encoder alone, and the cost of training": table("Task", labelled, _ENCODER | _COST),
    }

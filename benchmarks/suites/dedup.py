"""The dedup job with its defaults: on each task's records, and on catalogs of other shapes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from benchmarks.context import Runs, Setup
from benchmarks.judges import replayed
from benchmarks.results import ResultFile, Row, percent
from benchmarks.suites.feeds import model_copy
from benchmarks.tables import Tables, table
from benchmarks.task import Task, pairwise_scores
from offermatch.core.labels import Mark
from offermatch.jobs.dedup.job import DedupJob
from offermatch.jobs.dedup.marks import Constraints
from offermatch.jobs.dedup.results import DoubtfulPair, Duplicates
from offermatch.model.judging.consultation import Consultation, consulting
from offermatch.model.judging.notebook import Notebook
from offermatch.model.ranking.pair_classifier import PairClassifier

_MARKS, _THRESHOLDS = 100, (0.15, 0.2, 0.3, 0.4, 0.5)
_CLEAN = 10  # percent of the records that are duplicates, at most


def runs(setup: Setup) -> Runs:
    for task in setup.tasks:
        cases = ["no-labels", "marks", *["judge"] * _opinions(task).is_file()] * task.has_records
        for case in cases + ["model"] * (task.has_records and bool(task.matches)):
            yield f"{task.name}-{case}", partial(measure, setup, task, case)
    for file in sorted(setup.known[0].folder.parent.with_name("variants").glob("*/records-truth.csv")):
        yield f"{file.parent.name}-families", partial(measure, setup, Task(file.parent), "families")
    if (listings := Task(setup.known[0].folder.parent.with_name("televisions"))).has_records:
        yield f"{listings.name}-recall", partial(measure, setup, listings, "recall")


def _opinions(task: Task) -> Path:
    return task.folder.parent.with_name("opinions") / f"{task.name}-pairs.csv"


def measure(setup: Setup, task: Task, case: str) -> Row:
    if case == "model":
        with model_copy(setup, task, labels=True) as matcher:
            duplicates = matcher.dedup(task.records)
    else:
        general = None if case in ("families", "recall") else setup.general_ranker(task.name)
        with consulting(replayed(_opinions(task)) if case == "judge" else None, None, Notebook()) as consultation:
            duplicates = _found(task, general, [], consultation)
        if case == "marks":
            duplicates = _found(task, general, _marked(task, duplicates.doubtful[:_MARKS]))
    true = {row["id"]: row["cluster"] for row in task.records_truth()}
    clusters, sizes = [member.cluster_id for member in duplicates], Counter(true.values())
    scores = pairwise_scores(clusters, true.values())
    scores["joined"] = sum(size * (size - 1) // 2 for size in Counter(clusters).values())
    if case == "families":
        families = [member.family_id for member in duplicates], [row["family"] for row in task.records_truth()]
        scores["family_f1"] = pairwise_scores(*families)["f1"]
    if case == "no-labels":
        results = (duplicates.at(threshold) for threshold in _THRESHOLDS)
        scores["best_f1"] = max(
            pairwise_scores((one.cluster_id for one in found), true.values())["f1"] or 0 for found in results
        )
        listed = sum(true[pair.first.id] == true[pair.second.id] for pair in duplicates.doubtful)
        scores["within_reach"] = round(
            (scores["recall"] or 0) + 100 * listed / max(sum(sizes.values()) - len(sizes), 1), 1
        )
    shares = {
        "duplicated": percent(sum(size for size in sizes.values() if size > 1) / len(true)),
        "estimated": percent(duplicates.duplicated_share),
    }
    return {"task": task.name, "case": case, "records": len(true), **scores, **shares}


def _found(task: Task, general: str | None, marks: list[Mark], consultation: Consultation | None = None) -> Duplicates:
    job = DedupJob(
        task.records, PairClassifier.untrained(general), None, Constraints(marks), {}, consultation=consultation
    )
    return job.result(job.chosen_threshold())


def _marked(task: Task, pairs: Sequence[DoubtfulPair]) -> list[Mark]:
    """The truth stands in for a person."""
    cluster = {row["id"]: row["cluster"] for row in task.records_truth()}
    return [Mark(one.first.id, one.second.id, cluster[one.first.id] == cluster[one.second.id], "list") for one in pairs]


def report(results: ResultFile) -> Tables:
    tasks: dict[str, Row] = {}
    for row in results.rows():
        tasks.setdefault(row["task"], {}).update({f"{row['case']} {key}": value for key, value in row.items()})
    listed = {name: row for name, row in tasks.items() if "no-labels f1" in row}
    clean = {name: row for name, row in listed.items() if row["no-labels duplicated"] <= _CLEAN}

    def both(cases: Mapping[str, str]) -> dict[str, str]:
        named = ((case, key, name) for case, name in cases.items() for key in ("precision", "recall"))
        return {f"{case} {key}": f"{name}: precision" if key == "precision" else "Recall" for case, key, name in named}

    of_clean = both({"no-labels": "By default", "judge": "With a judge", "marks": "After 100 marks"})
    parts = {
        "Dedup of nearly clean catalogs": (clean, of_clean | {"no-labels within_reach": "Joined or listed"}),
        "Dedup of heavily duplicated catalogs": (
            {name: row for name, row in listed.items() if name not in clean},
            both({"no-labels": "By default", "model": "With a model"}) | {"no-labels best_f1": "Best F1"},
        ),
        "Dedup of real listings": (
            {name: row for name, row in tasks.items() if "recall recall" in row},
            {"recall records": "Records", "recall recall": "Recall"},
        ),
        "Families": (
            {name: row for name, row in tasks.items() if "families family_f1" in row},
            {"families wrongly_merged": "Wrongly merged", "families family_f1": "F1 of families"},
        ),
    }
    return {title: table("Task", rows, shown, mean=True) for title, (rows, shown) in parts.items() if rows}

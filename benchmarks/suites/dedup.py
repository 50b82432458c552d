"""Pairwise F1 of the dedup job at its default threshold: on each task's records, and on catalogs of other shapes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

from benchmarks.context import Runs, Setup
from benchmarks.results import ResultFile, Row, percent
from benchmarks.suites.accuracy import trained
from benchmarks.tables import Tables, table
from benchmarks.task import Task, pairwise_scores
from offermatch.core.labels import Mark
from offermatch.engine import Matcher
from offermatch.io.reading import read_products
from offermatch.io.writing import write_table
from offermatch.jobs.dedup.job import DedupJob
from offermatch.jobs.dedup.marks import Constraints
from offermatch.jobs.dedup.results import DEFAULT_THRESHOLD, cluster_table
from offermatch.model.ranking.pair_classifier import PairClassifier
from offermatch.training.ranker.duplicates import KnownCatalog, with_duplicates

_SHAPES = {"many": "Many listings each", "few": "One in fifty duplicated"}
_CLEAN = 10  # percent of the records that are duplicates, at most


def runs(setup: Setup) -> Runs:
    for task in setup.tasks:
        cases = ["no-labels", "marks", "model"][: 2 + bool(task.matches)] * task.has_records
        for case in cases + ["many", "few"] * bool(task.matches):
            yield f"{task.name}-{case}", partial(measure, setup, task, case)
    for file in sorted(setup.known[0].folder.parent.with_name("variants").glob("*/records-truth.csv")):
        yield f"{file.parent.name}-families", partial(measure, setup, Task(file.parent), "families")
    if (listings := Task(setup.known[0].folder.parent.with_name("televisions"))).has_records:
        yield f"{listings.name}-recall", partial(measure, setup, listings, "recall")


def shaped_catalog(task: Task, shape: str) -> KnownCatalog:
    if shape == "few":
        return with_duplicates(task.products, task.matches, 1 / 50, 3_000, seed=0)
    offers = Counter(match.product_id for match in task.matches)
    several = [product for product in task.products if offers[product.id] > 1]
    if len(several) < len(offers) / 10:  # one offer a product, but for a few strays
        several = [product for product in task.products if offers[product.id]]
    return with_duplicates(several, task.matches, 1.0, 600, seed=0)


def measure(setup: Setup, task: Task, case: str) -> Row:
    known = shaped_catalog(task, case) if case in _SHAPES else None
    records = read_products(known.records) if known else task.records
    if case == "model":
        if not setup.model_path(task).is_dir():
            trained(setup, task, labels=True)
        duplicates = Matcher.load(setup.model_path(task)).dedup(records)
    else:
        classifier = PairClassifier.untrained(
            None if case in ("families", "recall") else setup.general_ranker(task.name)
        )
        duplicates = DedupJob(records, classifier, None, Constraints([]), {}).result(DEFAULT_THRESHOLD)
        if case == "marks":
            marks = Constraints(_marked(task, duplicates.sample()))
            duplicates = DedupJob(records, classifier, None, marks, {}).result(DEFAULT_THRESHOLD)
    write_table(str(setup.work / f"{task.name}-dedup-{case}.csv"), *cluster_table(duplicates))
    clusters = [member.cluster_id for member in duplicates]
    true = known.products if known else [row["cluster"] for row in task.records_truth()]
    scores = pairwise_scores(clusters, true)
    if case == "families":
        families = [member.family_id for member in duplicates], [row["family"] for row in task.records_truth()]
        scores["family_f1"] = pairwise_scores(*families)["f1"]
    sizes = Counter(true)
    shares = {
        "duplicated": percent(sum(size for size in sizes.values() if size > 1) / len(true)),
        "estimated": percent(duplicates.duplicated_share),
        "expected_precision": percent(duplicates.precision),
    }
    return {"task": task.name, "case": case, "records": len(records), **scores, **shares}


def _marked(task: Task, sample: Sequence[Mapping[str, str]]) -> list[Mark]:
    """The truth stands in for a person, on the pairs that the sample asks about."""
    cluster = {row["id"]: row["cluster"] for row in task.records_truth()}
    return [Mark(row["id_a"], row["id_b"], cluster[row["id_a"]] == cluster[row["id_b"]], "sample") for row in sample]


def report(results: ResultFile) -> Tables:
    tasks: dict[str, Row] = {}
    for row in results.rows():
        tasks.setdefault(row["task"], {}).update({f"{row['case']} {key}": value for key, value in row.items()})
    listed = {name: row for name, row in tasks.items() if "no-labels f1" in row}
    clean = {name: row for name, row in listed.items() if row["no-labels duplicated"] <= _CLEAN}
    columns = {"no-labels duplicated": "Duplicated", "no-labels estimated": "Estimated", "no-labels f1": "F1"}
    columns |= {"no-labels precision": "Precision", "no-labels expected_precision": "Expected"}
    columns |= {
        "no-labels wrongly_merged": "Wrongly merged",
        "marks f1": "F1 with 100 marks",
        "model f1": "F1 with a model",
    }
    shapes = {
        f"{case} {key}": name
        for case in _SHAPES
        for key, name in (("f1", f"{_SHAPES[case]}: F1"), ("precision", "Precision"))
    }
    parts = {
        "Dedup of nearly clean catalogs": (clean, columns),
        "Dedup of heavily duplicated catalogs": (
            {name: row for name, row in listed.items() if name not in clean},
            columns,
        ),
        "Dedup of other shapes": ({name: row for name, row in tasks.items() if "many f1" in row}, shapes),
        "Dedup of real listings": (
            {name: row for name, row in tasks.items() if "recall recall" in row},
            {"recall records": "Records", "recall recall": "Recall"},
        ),
        "Families": (
            {name: row for name, row in tasks.items() if "families family_f1" in row},
            {"families wrongly_merged": "Wrongly merged", "families family_f1": "F1 of families"},
        ),
    }
    return {
        title: table("Task", rows, shown, mean=len(rows) > 1 and rows is not clean)
        for title, (rows, shown) in parts.items()
        if rows
    }

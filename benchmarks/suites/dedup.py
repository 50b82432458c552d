"""Pairwise F1 of the dedup job at its default threshold: on each task's records, and on catalogs of other shapes."""

from collections import Counter
from functools import partial

from benchmarks.context import Runs, Setup
from benchmarks.results import ResultFile, Row
from benchmarks.suites.accuracy import trained
from benchmarks.tables import Tables, table
from benchmarks.task import Task, pairwise_scores
from offermatch.dedup.files import CLUSTER_COLUMNS, cluster_rows
from offermatch.dedup.job import DedupJob
from offermatch.dedup.marks import Constraints
from offermatch.dedup.results import DEFAULT_THRESHOLD
from offermatch.engine import Matcher
from offermatch.formats.reading import read_products
from offermatch.formats.writing import write_table
from offermatch.ranking.pair_classifier import PairClassifier
from offermatch.training.ranker.duplicates import KnownCatalog, with_duplicates

_CASES = {
    "no-labels": "No labels",
    "model": "With a model",
    "many": "Many listings each",
    "few": "One in fifty duplicated",
}


def runs(setup: Setup) -> Runs:
    for task in setup.tasks:
        cases = ["no-labels", "model"][: 1 + bool(task.matches)] * task.has_records
        for case in cases + ["many", "few"] * bool(task.matches):
            yield f"{task.name}-{case}", partial(measure, setup, task, case)


def shaped_catalog(task: Task, shape: str) -> KnownCatalog:
    if shape == "few":
        return with_duplicates(task.products, task.matches, 1 / 50, 3_000, seed=0)
    offers = Counter(match.product_id for match in task.matches)
    several = [product for product in task.products if offers[product.id] > 1]
    if len(several) < len(offers) / 10:  # one offer a product, but for a few strays
        several = [product for product in task.products if offers[product.id]]
    return with_duplicates(several, task.matches, 1.0, 600, seed=0)


def measure(setup: Setup, task: Task, case: str) -> Row:
    known = shaped_catalog(task, case) if case in ("many", "few") else None
    records = read_products(known.records) if known else task.records
    if case == "model":
        if not setup.model_path(task).is_dir():
            trained(setup, task, labels=True)
        duplicates = Matcher.load(setup.model_path(task)).dedup(records)
    else:
        classifier = PairClassifier.untrained(setup.general_ranker(task.name))
        duplicates = DedupJob(records, classifier, None, Constraints([]), {}).result(DEFAULT_THRESHOLD)
    write_table(str(setup.work / f"{task.name}-dedup-{case}.csv"), CLUSTER_COLUMNS, cluster_rows(duplicates))
    clusters = [member.cluster_id for member in duplicates]
    scores = pairwise_scores(clusters, known.products) if known else task.score_clusters(clusters)
    return {"task": task.name, "case": case, "records": len(records), **scores}


def report(results: ResultFile) -> Tables:
    rows: dict[str, Row] = {}
    for row in results.rows():
        rows.setdefault(row["task"], {}).update({f"{row['case']} {key}": row[key] for key in ("f1", "precision")})
    columns: dict[str, str] = {}
    for case, name in _CASES.items():
        columns |= {f"{case} f1": f"{name}: F1", f"{case} precision": "Precision"}
    return {"Dedup": table("Task", rows, columns, mean=True)}

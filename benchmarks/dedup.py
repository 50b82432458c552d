"""Pairwise precision, recall and F1 of the dedup job, at the default threshold.

    python -m benchmarks.dedup DATA_FOLDER [--tasks NAME ...] [--work FOLDER] [--results FILE.json] [--parts PART ...]

DATA_FOLDER is that of benchmarks.accuracy, and each task also has records.csv and records-truth.csv. The parts:

    no-labels  records.csv, with a judge that has learned from the other tasks only
    model      records.csv, with the model that benchmarks.accuracy saved in the same work folder
    shapes     as no-labels, on two catalogs made from catalog.csv and matches.csv
"""

import argparse
import csv
import sys
import time
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path

from benchmarks.common import (
    Row,
    check_results,
    chosen_tasks,
    ensure_general_rankers,
    find_tasks,
    general_ranker,
    markdown,
    merge_result,
    percent,
    provenance,
)
from offermatch.dedup.files import CLUSTER_COLUMNS, cluster_rows
from offermatch.dedup.job import DEFAULT_THRESHOLD, DedupJob
from offermatch.dedup.marks import Constraints
from offermatch.dedup.results import Duplicates
from offermatch.engine import Matcher
from offermatch.errors import InputError, OfferMatchError
from offermatch.formats.reading import read_catalog, read_matches, read_products
from offermatch.formats.writing import write_table
from offermatch.ranking.judge import Judge
from offermatch.records import Product
from offermatch.training.ranker.duplicates import KnownCatalog, with_duplicates

_PARTS = {"no-labels": ("no-labels",), "model": ("model",), "shapes": ("many", "few")}
_TITLES = {
    "no-labels": "Without labels",
    "model": "With a model trained on the task's matches",
    "many": "Without labels, every product listed many times",
    "few": "Without labels, one product in fifty duplicated",
}
_COLUMNS = {"precision": "precision", "recall": "recall", "f1": "F1", "dedup_seconds": "time, s"}


def shaped_catalog(task: Path, shape: str) -> KnownCatalog:
    products = read_catalog(task / "catalog.csv")
    matches = [match for match in read_matches(task / "matches.csv", {p.id for p in products}) if match.product_id]
    if shape == "few":
        return with_duplicates(products, matches, 1 / 50, 3_000, seed=0)
    offers = Counter(match.product_id for match in matches)
    several = [product for product in products if offers[product.id] > 1]
    if len(several) < len(offers) / 10:  # one offer a product, but for a few strays
        several = [product for product in products if offers[product.id]]
    return with_duplicates(several, matches, 1.0, 600, seed=0)


def model_path(work: Path, name: str) -> Path:
    return work / "models" / f"{name}-labels"


def deduplicate(records: Sequence[Product], name: str, run: str, work: Path) -> Duplicates:
    if run == "model":
        return Matcher.load(model_path(work, name)).dedup(records)
    judge = Judge.untrained(str(general_ranker(work, name)))
    return DedupJob(records, judge, None, Constraints([]), {}).result(DEFAULT_THRESHOLD)


def measure(task: Path, run: str, work: Path) -> Row:
    known = shaped_catalog(task, run) if run in _PARTS["shapes"] else None
    records = read_products(known.records if known else task / "records.csv")
    start = time.perf_counter()
    duplicates = deduplicate(records, task.name, run, work)
    seconds = round(time.perf_counter() - start)
    write_table(str(work / f"{task.name}-dedup-{run}.csv"), CLUSTER_COLUMNS, cluster_rows(duplicates))
    if known:
        truth = {record.id: product for record, product in zip(known.records, known.products, strict=True)}
    else:
        truth = read_truth(task, duplicates)
    return {**score(duplicates, truth), "records": len(records), "dedup_seconds": seconds}


def read_truth(task: Path, duplicates: Duplicates) -> dict[str, str]:
    """Only to score a result that is already made."""
    with (task / "records-truth.csv").open(encoding="utf-8-sig", newline="") as stream:
        truth = {row["id"]: row["cluster"] for row in csv.DictReader(stream)}
    if truth.keys() != {member.record.id for member in duplicates}:
        raise InputError(f"{task}: records.csv and records-truth.csv do not hold the same ids.")
    return truth


def score(duplicates: Duplicates, truth: Mapping[str, str]) -> Row:
    """In percent, over all pairs of records."""
    found, true = _pairs(member.cluster_id for member in duplicates), _pairs(truth.values())
    both = _pairs((member.cluster_id, truth[member.record.id]) for member in duplicates)
    shares = {"precision": (both, found), "recall": (both, true), "f1": (2 * both, found + true)}
    return {name: percent(part / whole if whole else None) for name, (part, whole) in shares.items()}


def _pairs(clusters: Iterable[Hashable]) -> int:
    return sum(size * (size - 1) // 2 for size in Counter(clusters).values())


def check_inputs(task: Path, parts: Sequence[str], work: Path) -> None:
    for file in (task / "records.csv", task / "records-truth.csv"):
        if set(parts) != {"shapes"} and not file.is_file():
            raise InputError(f"{file} is missing. Add it, or leave the task out with --tasks.")
    if "model" in parts and not model_path(work, task.name).is_dir():
        raise InputError(
            f"There is no model at {model_path(work, task.name)}. Train it first, or leave it out with --parts: "
            f"python -m benchmarks.accuracy {task.parent} --tasks {task.name} --work {work}"
        )


def benchmark(data: Path, names: Sequence[str] | None, parts: Sequence[str], work: Path, results: Path | None) -> None:
    tasks = find_tasks(data)
    names = chosen_tasks(data, tasks, names)
    for name in names:
        check_inputs(tasks[name], parts, work)
    work.mkdir(parents=True, exist_ok=True)
    check_results(results)
    about = provenance()
    if set(parts) != {"model"}:
        ensure_general_rankers(tasks, names, work)

    for run in dict.fromkeys(run for part in parts for run in _PARTS[part]):
        rows = {}
        for name in names:
            print(f"{name}-dedup-{run}: running", file=sys.stderr)
            rows[name] = measure(tasks[name], run, work)
            if results:  # after each task, so that an interruption loses only one
                row = {"task": name, "run": run, "threshold": DEFAULT_THRESHOLD, **rows[name], **about}
                merge_result(results, f"{name}-dedup-{run}", row)
        print(f"{_TITLES[run]}:\n\n{markdown(rows, _COLUMNS)}\n", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", metavar="DATA_FOLDER", type=Path)
    parser.add_argument("--tasks", metavar="NAME", nargs="+", help="the tasks to measure (default: all)")
    parser.add_argument("--parts", metavar="PART", nargs="+", choices=_PARTS, default=[*_PARTS], help="default: all")
    parser.add_argument(
        "--work", metavar="FOLDER", type=Path, default=Path("build/accuracy"), help="default: build/accuracy"
    )
    parser.add_argument("--results", metavar="FILE.json", type=Path, help="merge the rows into this file")
    options = parser.parse_args()
    try:
        benchmark(options.data, options.tasks, options.parts, options.work, options.results)
    except OfferMatchError as error:
        print(f"dedup: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())

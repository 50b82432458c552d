"""Train with the defaults on each task, and score the encoder alone and the full matcher.

    python -m benchmarks.accuracy DATA_FOLDER [--tasks NAME ...] [--no-labels] [--work FOLDER] [--results FILE.json]

DATA_FOLDER holds a folder for each task, with catalog.csv, matches.csv, offers.csv and offers-truth.csv.
"""

import argparse
import csv
import resource
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from benchmarks.common import (
    Row,
    apart,
    check_results,
    chosen_tasks,
    ensure_general_rankers,
    find_tasks,
    general_ranker,
    markdown,
    merge_result,
    percent,
    provenance,
    system_fact,
)
from offermatch.engine import Matcher
from offermatch.errors import InputError, OfferMatchError
from offermatch.formats.reading import read_offers
from offermatch.formats.writing import MATCH_COLUMNS, match_row, write_table
from offermatch.records import Match, Offer, text_of
from offermatch.training import TrainingConfig, train
from offermatch.training.evaluation import metrics

_TOP1 = {"top1": "top1", "top1_seen": "seen", "top1_zero_shot": "zero-shot"}
_ENCODER_COLUMNS = {
    **_TOP1,
    "hnsw_agreement": "HNSW = exact",
    "training_seconds": "training, s",
    "peak_memory_mib": "peak memory, MiB",
}
_MATCHER_COLUMNS = {
    **_TOP1,
    **{name: name for name in ("coverage_95", "automated", "precision", "absent_matched", "calibration_error")},
}


def train_task(task: Path, labels: bool, work: Path, model: Path) -> Row:
    config = TrainingConfig(general_ranker=str(general_ranker(work, task.name)))
    checkpoints = work / "checkpoints"
    before, start = set(checkpoints.glob("*")), time.perf_counter()
    matcher = train(
        task / "catalog.csv", task / "matches.csv" if labels else None, config=config, checkpoints=checkpoints
    )
    cost = {
        "training_seconds": round(time.perf_counter() - start),
        "peak_memory_mib": round(_peak_memory() / 2**20),
        "resumed": set(checkpoints.glob("*")) == before,
        "device": matcher._model.training["settings"]["device"],
    }
    matcher.save(model)
    return cost


def measure(task: Path, labels: bool, work: Path, run: str) -> Row:
    model = work / "models" / run
    cost = apart(train_task, task, labels, work, model)
    matcher, offers = Matcher.load(model), list(read_offers(task / "offers.csv"))
    nearest, ranked = matcher.match_many(offers, encoder_only=True), matcher.match_many(offers)
    write_table(str(work / f"{run}-encoder.csv"), MATCH_COLUMNS, map(match_row, nearest))
    write_table(str(work / f"{run}.csv"), MATCH_COLUMNS, map(match_row, ranked))
    alone = {name: value for name, value in score(task, nearest).items() if name in _TOP1}
    return {
        "encoder": {**alone, "hnsw_agreement": percent(hnsw_agreement(matcher, offers)), **cost},
        "matcher": score(task, ranked),
    }


def score(task: Path, matches: Sequence[Match]) -> Row:
    """In percent. Nothing else reads a truth file."""
    with (task / "offers-truth.csv").open(encoding="utf-8-sig", newline="") as stream:
        truth = {row["id"]: (row["product_id"], cast(metrics.Kind, row["kind"])) for row in csv.DictReader(stream)}
    if truth.keys() != {match.offer.id for match in matches}:
        raise InputError(f"{task}: offers.csv and offers-truth.csv do not hold the same ids.")
    answers = [metrics.Answer.of(match, *truth[match.offer.id]) for match in matches]
    return {name: percent(value) for name, value in metrics.figures(answers).items()}


def hnsw_agreement(matcher: Matcher, offers: Sequence[Offer]) -> float | None:
    """The share of offers for which HNSW finds exact search's first answer, or one that ties with it."""
    index = matcher._model.vectors
    queries = matcher._model.encoder.encode([text_of(offer) for offer in offers])
    agreed = []
    for query, rows in zip(queries, index.search(queries, 1), strict=True):
        cosines = index.vectors @ query
        agreed.append(bool(cosines[rows[0]] >= cosines.max() - 1e-6))
    return metrics.mean(agreed)


def benchmark(data: Path, names: Sequence[str] | None, labels: bool, work: Path, results: Path | None) -> None:
    tasks = find_tasks(data)
    names = chosen_tasks(data, tasks, names)
    (work / "models").mkdir(parents=True, exist_ok=True)
    check_results(results)
    about = provenance()
    ensure_general_rankers(tasks, names, work)

    rows = {}
    for name in names:
        run = f"{name}-{'labels' if labels else 'no-labels'}"
        print(f"{run}: training", file=sys.stderr)
        rows[name] = measure(tasks[name], labels, work, run)
        if results:  # after each task, so that an interruption loses only one
            merge_result(results, run, {"task": name, "labels": labels, **rows[name], **about})

    for title, part, columns in (
        ("The encoder alone", "encoder", _ENCODER_COLUMNS),
        ("The full matcher", "matcher", _MATCHER_COLUMNS),
    ):
        table = markdown({name: row[part] for name, row in rows.items()}, columns)
        print(f"{title}, {'with' if labels else 'without'} labels:\n\n{table}\n")
    if resumed := [name for name, row in rows.items() if row["encoder"]["resumed"]]:
        print(f"Resumed from a checkpoint, so time and memory are too low: {', '.join(resumed)}.")


def _peak_memory() -> int:
    """In bytes. On Linux, ru_maxrss would count the parent's peak too."""
    if peak := system_fact("/proc/self/status", "VmHWM"):
        return int(peak.split()[0]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", metavar="DATA_FOLDER", type=Path)
    parser.add_argument("--tasks", metavar="NAME", nargs="+", help="the tasks to measure (default: all)")
    parser.add_argument("--no-labels", action="store_true", help="train on the catalog alone")
    parser.add_argument(
        "--work", metavar="FOLDER", type=Path, default=Path("build/accuracy"), help="default: build/accuracy"
    )
    parser.add_argument("--results", metavar="FILE.json", type=Path, help="merge the rows into this file")
    options = parser.parse_args()
    try:
        benchmark(options.data, options.tasks, not options.no_labels, options.work, options.results)
    except OfferMatchError as error:
        print(f"accuracy: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())

"""`offermatch match CATALOG OFFERS` from start to end, beside MiniLM and beside a model trained without labels."""

import csv
import os
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.context import Runs, Setup
from benchmarks.peers.packages import MINILM, minilm
from benchmarks.processes import apart
from benchmarks.results import ResultFile, Row, percent
from benchmarks.suites.speed import clocked
from benchmarks.tables import Tables, table
from benchmarks.task import Task
from offermatch.training.evaluation import metrics

_PEER = f"""
import csv, sys, hnswlib, sentence_transformers
model = sentence_transformers.SentenceTransformer({MINILM!r}, device="cpu")
files = (csv.DictReader(open(path, encoding="utf-8-sig")) for path in sys.argv[1:])
products, offers = (model.encode([row["title"] for row in rows], batch_size=64) for rows in files)
graph = hnswlib.Index("cosine", products.shape[1])
graph.init_index(len(products), M=16, ef_construction=200)
graph.add_items(products)
graph.set_ef(100)
graph.knn_query(offers, 1)
"""
_COLUMNS = {
    "seconds": "Seconds",
    "peer_seconds": "MiniLM",
    "ratio": "Ratio",
    "top1": "Top-1",
    "trained_top1": "Trained without labels",
}


def runs(setup: Setup) -> Runs:
    for task in () if setup.quick else setup.tasks[:1]:
        yield task.name, partial(measure, setup, task)


def measure(setup: Setup, task: Task) -> Row:
    """Both use the general ranker that ships, as the command does."""
    catalog, offers = task.folder / "catalog.csv", task.folder / "offers.csv"
    model, out = setup.work / "first-model", setup.work / "first-result.csv"
    apart(_download_peer)
    peer = _seconds("-c", _PEER, catalog, offers)
    own = statistics.median(_seconds("-m", "offermatch", "match", catalog, offers, "--out", out) for _ in range(3))
    row = {"task": task.name, "seconds": own, "peer_seconds": peer, "top1": _top1(task, out)}
    _seconds("-m", "offermatch", "train", catalog, "--out", model)
    _seconds("-m", "offermatch", "match", model, offers, "--out", out)
    return {**row, "trained_top1": _top1(task, out)}


def _download_peer() -> None:
    minilm()


def _seconds(*arguments: object) -> float:
    command, offline = [sys.executable, *map(str, arguments)], {**os.environ, "HF_HUB_OFFLINE": "1"}
    return round(clocked(partial(subprocess.run, command, check=True, env=offline))[0], 1)


def _top1(task: Task, result: Path) -> float | None:
    with result.open(encoding="utf-8-sig", newline="") as stream:
        rows = zip(csv.DictReader(stream), task.offers_truth(), strict=True)
        return percent(
            metrics.mean(row["candidate_id"] == true["product_id"] for row, true in rows if true["product_id"])
        )


def report(results: ResultFile) -> Tables:
    rows = {row["task"]: {**row, "ratio": f"{row['seconds'] / row['peer_seconds']:.2f}"} for row in results.rows()}
    return {"A first result": table("Task", rows, _COLUMNS)}

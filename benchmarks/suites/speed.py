"""Matching and training by the clock, beside the peers. Each is timed in a fresh process, one after the other."""

import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.context import Runs, Setup
from benchmarks.peers import matchers
from benchmarks.peers.packages import MINILM
from benchmarks.processes import apart
from benchmarks.results import ResultFile, Row
from benchmarks.stages import microseconds_by_stage
from benchmarks.suites.accuracy import trained
from benchmarks.tables import Tables, table
from benchmarks.task import Task
from offermatch.core.records import Candidate, Match, text_of
from offermatch.engine import Matcher

OWN, _PEER = "**offermatch**", "MiniLM"
_SINGLES, _WARM_UP = 500, 20
_TUNED_PAIRS = 1_600
_OWN_START = "import sys; from offermatch import Matcher; Matcher.load(sys.argv[1]).match(sys.argv[2])"
_PEER_START = f"""
import sys, hnswlib, sentence_transformers
vector = sentence_transformers.SentenceTransformer({MINILM!r}, device="cpu").encode([sys.argv[2]])
graph = hnswlib.Index("cosine", vector.shape[1])
graph.load_index(sys.argv[1])
graph.knn_query(vector, 1)
"""
_COLUMNS = {
    "offers_a_second": "Offers a second",
    "median_ms": "One offer, median ms",
    "p99_ms": "99th percentile",
    "start_ms": "Start to first answer, ms",
    "top1": "Top-1",
}


def runs(setup: Setup) -> Runs:
    for task in setup.largest():
        yield f"{task.name}-matching", partial(matching, setup, task)
        if not setup.quick:
            yield f"{task.name}-training", partial(training, setup, task)


def matching(setup: Setup, task: Task) -> Row:
    model, graph = setup.model_path(task), setup.work / "peer.hnsw"
    if not model.is_dir():
        trained(setup, task, labels=True)
    if setup.quick:
        contenders = {OWN: own_speed(task, model), "Character TF-IDF": _peer_speed(task, "Character TF-IDF", graph)}
        return {"task": task.name, "contenders": contenders, "stages": _stages(task, model)}
    contenders, own = {}, []
    for name in ("bm25s", "Character TF-IDF", _PEER):
        contenders[name] = apart(_peer_speed, task, name, graph)
        own.append(apart(own_speed, task, model))
    contenders[OWN] = medians(own)  # a pass takes seconds, and a shared machine's speed wavers by more than that
    for name, code, path in ((_PEER, _PEER_START, graph), (OWN, _OWN_START, model)):
        command = [sys.executable, "-c", code, str(path), task.offers[0].title]
        start = partial(subprocess.run, command, check=True, env={**os.environ, "HF_HUB_OFFLINE": "1"})
        contenders[name]["start_ms"] = round(1000 * float(np.median([clocked(start)[0] for _ in range(3)])))
    return {"task": task.name, "contenders": contenders, "stages": apart(_stages, task, model)}


def medians(rows: Sequence[Row]) -> Row:
    return {key: statistics.median(row[key] for row in rows) for key in rows[0]}


def clocked(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def _speed(offers: Sequence[Any], many: Callable[[Any], Any], one: Callable[[Any], Any]) -> tuple[Row, Any]:
    """One pass, so that no cache has seen an offer before. The first offers go singly, the rest at once."""
    singles = min(_SINGLES + _WARM_UP, len(offers) // 2)
    delays = [1000 * clocked(partial(one, offer))[0] for offer in offers[:singles]][min(_WARM_UP, singles - 1) :]
    seconds, rest = clocked(partial(many, offers[singles:]))
    first = many(offers[:singles])
    median, p99 = np.percentile(delays, [50, 99]).round(2).tolist()
    figures = {"offers_a_second": round((len(offers) - singles) / seconds), "median_ms": median, "p99_ms": p99}
    return figures, (first, rest)


def own_speed(task: Task, model: Path) -> Row:
    matcher = Matcher.load(model)
    figures, parts = _speed(task.offers, matcher.match_many, matcher.match)
    return {**figures, "top1": task.score_matches(chain.from_iterable(parts))["top1"]}


def _peer_speed(task: Task, name: str, graph: Path) -> Row:
    peer = matchers.PEERS[name]([])
    peer.index(list(map(text_of, task.products)))
    figures, parts = _speed(list(map(text_of, task.offers)), peer.search, lambda text: peer.search([text]))
    if isinstance(peer, matchers.MiniLm):
        peer.graph.save_index(str(graph))
    found = zip(task.offers, chain.from_iterable(rows for rows, _ in parts), strict=True)
    answers = (Match(offer, "review", (), (Candidate(task.products[row], 0.0),)) for offer, row in found)
    return {**figures, "top1": task.score_matches(answers)["top1"]}


def _stages(task: Task, model: Path) -> dict[str, int]:
    return microseconds_by_stage(Matcher.load(model), task.offers)


def training(setup: Setup, task: Task) -> Row:
    return {"task": task.name, "peer_epoch_seconds": apart(_peer_epoch, task)}


def _peer_epoch(task: Task) -> int:
    """Processor seconds. Every step costs about the same, so those of a random sample are scaled up."""
    texts = {product.id: text_of(product) for product in task.products}
    sample = random.Random(0).sample(task.matches, min(len(task.matches), _TUNED_PAIRS))
    peer = matchers.TunedMiniLm([(text_of(offer), texts[product_id]) for offer, product_id in sample], epochs=1)
    return round((peer.epoch_seconds or 0) * len(task.matches) / len(sample))


def report(results: ResultFile) -> Tables:
    tables: Tables = {}
    for row in results.rows():
        if "contenders" in row:
            tables |= _matching_tables(row)
            continue
        peer = row["peer_epoch_seconds"]
        seconds: Row = {"MiniLM, one epoch": peer}
        for own in results.beside("accuracy").rows(task=row["task"], hardware=row["hardware"]):
            if own["labels"]:
                ratio = f"{own['training_seconds'] / peer:.2f}"
                seconds |= {f"{OWN}, all stages": own["training_seconds"], "Ratio": ratio}
        rows = {name: {"time": value} for name, value in seconds.items()}
        tables["Training time"] = table("", rows, {"time": "Processor seconds"})
    return tables


def _matching_tables(row: Row) -> Tables:
    rows = dict(row["contenders"])
    if _PEER in rows:
        rows["Ratio to MiniLM"] = {key: f"{rows[OWN][key] / rows[_PEER][key]:.2f}" for key in list(_COLUMNS)[:-1]}
    stages = {stage: {"time": value} for stage, value in row["stages"].items()}
    return {
        "Speed": table("", rows, _COLUMNS),
        "Where the time goes": table("Stage", stages, {"time": "Processor µs an offer"}),
    }

"""Other matchers and deduplicators on the same tasks. A peer always gets the choice that scores best."""

from functools import partial

from benchmarks.context import Runs, Setup
from benchmarks.peers import deduplicators, matchers
from benchmarks.results import ResultFile, Row
from benchmarks.tables import Tables, by_task
from benchmarks.task import Task
from offermatch.core.records import Candidate, Match, text_of

_QUICK = ("Character TF-IDF", "TF-IDF and connected components")  # these need no download and no extra


def runs(setup: Setup) -> Runs:
    for task in setup.tasks:
        wanted = [(name, matching) for name in matchers.PEERS if task.matches]
        for name, measure in wanted + [(name, dedup) for name in deduplicators.PEERS if task.has_records]:
            if name in _QUICK or not setup.quick:
                yield f"{task.name}-{name}", partial(measure, task, name)


def matching(task: Task, name: str) -> Row:
    """A peer searches the products alone, and the products with their confirmed offers."""
    by_id = {product.id: product for product in task.products}
    pairs = [(text_of(offer), text_of(by_id[product_id])) for offer, product_id in task.matches]
    peer = matchers.PEERS[name](pairs)
    owners = [*task.products, *(by_id[match.product_id] for match in task.matches)]
    documents = [*map(text_of, task.products), *(offer for offer, _ in pairs)]
    scores = []
    for count in (len(task.products), len(documents)):
        peer.index(documents[:count])
        found = zip(task.offers, *peer.search([text_of(offer) for offer in task.offers]), strict=True)
        answers = (Match(offer, "review", (), (Candidate(owners[row], float(score)),)) for offer, row, score in found)
        scores.append(task.score_matches(answers))
    best = {key: max(one[key] for one in scores) for key in ("top1", "coverage_95")}
    return {"task": task.name, "peer": name, **best, "epoch_seconds": peer.epoch_seconds}


def dedup(task: Task, name: str) -> Row:
    """At the threshold that the truth shows to be best."""
    scores = (
        {"threshold": cut, **task.score_clusters(found)} for cut, found in deduplicators.PEERS[name](task.records)
    )
    return {"task": task.name, "peer": name, **max(scores, key=lambda row: row["f1"] or 0)}


def report(results: ResultFile) -> Tables:
    accuracy, own_dedup = results.beside("accuracy"), results.beside("dedup")
    compared = {row["task"] for row in results.rows()}
    matching = {
        **{name: results.rows(peer=name) for name in matchers.PEERS},
        "**offermatch**": [row for row in accuracy.rows() if row["labels"]],
    }
    own = [row for row in own_dedup.rows(case="no-labels") if row["task"] in compared]
    deduplicating = {
        **{name: results.rows(peer=name) for name in deduplicators.PEERS},
        "**offermatch**, best threshold": [{**row, "f1": row["best_f1"]} for row in own],
        "**offermatch**, by default": own,
    }
    matching, deduplicating = ({name: rows for name, rows in one.items() if rows} for one in (matching, deduplicating))
    return {
        "Peers: top-1": by_task("Top-1", matching, "top1"),
        "Peers: coverage": by_task("Coverage at 95%", matching, "coverage_95"),
        "Peers: dedup": by_task("F1", deduplicating, "f1"),
    }

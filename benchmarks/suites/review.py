"""What 100 answers teach at once, by the order of the queue. The truth stands in for the person."""

import random
from functools import partial
from itertools import islice

from benchmarks.context import Runs, Setup
from benchmarks.results import ResultFile, Row
from benchmarks.suites.feeds import decision_scores, model_copy
from benchmarks.tables import Tables, grouped, means, table
from benchmarks.task import Task
from offermatch.apps.review.board import Board
from offermatch.engine import model_of
from offermatch.jobs.feeds.stored import StoredFeeds

_ANSWERS = 100
_ORDERS = {"queue": "the page's order", "random": "random order"}
_COLUMNS = {"precision": "Precision", "automated": "Automated", "review": "Review", "missed": "Missed"}


def runs(setup: Setup) -> Runs:
    for task in setup.tasks:
        for order in _ORDERS:
            yield f"{task.name}-{order}", partial(measure, setup, task, order)


def measure(setup: Setup, task: Task, order: str) -> Row:
    """The answered offers are left out of both scores."""
    truth = {row["id"]: row["product_id"] for row in task.offers_truth()}
    with model_copy(setup, task, labels=False) as matcher:
        before = list(matcher.feed(task.offers))
        queue = Board(StoredFeeds.of(model_of(matcher))).waiting({offer.seller for offer in task.offers})
        waiting = [listing.offer for listing in islice(queue, _ANSWERS if order == "queue" else None)]
        asked = random.Random(0).sample(waiting, min(_ANSWERS, len(waiting)))
        for offer in asked:
            matcher.confirm(offer, truth[offer.id] or None)
        after = list(matcher.feed(task.offers))
    texts = {offer.title for offer in asked}
    left_out = {offer.id for offer in task.offers if offer.title in texts}
    scores = {"before": decision_scores(task, before, left_out), "after": decision_scores(task, after, left_out)}
    return {"task": task.name, "order": order, **scores}


def report(results: ResultFile) -> Tables:
    orders = grouped(results.rows(), "order")
    rows = {
        f"{stage.capitalize()} the answers, in {name}": means((row[stage] for row in orders[order]), _COLUMNS)
        for order, name in _ORDERS.items()
        if order in orders
        for stage in ("before", "after")
    }
    return {"After 100 answers": table("Means", rows, _COLUMNS)}

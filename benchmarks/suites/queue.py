"""The screens and keys that it takes to clear a feed's queue on the page. The truth stands in for the person."""

import json
import secrets
from collections import Counter
from collections.abc import Mapping
from functools import partial

from benchmarks.context import Runs, Setup
from benchmarks.results import ResultFile, Row
from benchmarks.suites.feeds import decision_scores, model_copy
from benchmarks.tables import Tables, table
from benchmarks.task import Task
from offermatch.apps.review.cards import View
from offermatch.apps.review.queue import Action
from offermatch.apps.service.workroom import QueueName, Workroom

_WAYS: dict[QueueName, str] = {"offers": "one by one", "products": "by product"}
_ROWS = 8  # fit on a screen of 1280 by 600
_TYPED = 10  # keys of a search: the slash, eight letters, and Enter
_COLUMNS = {
    "waiting": "Offers waiting",
    "screens": "Screens",
    "products": "Products shown",
    "keys": "Keys",
    "precision": "Precision",
    "missed": "Missed",
}
Truth = Mapping[tuple[str, str], str]  # by an offer's seller and identity


def runs(setup: Setup) -> Runs:
    for task in setup.tasks:
        for way in _WAYS:
            yield f"{task.name}-{way}", partial(measure, setup, task, way)


def measure(setup: Setup, task: Task, way: QueueName) -> Row:
    products, counts = {row["id"]: row["product_id"] for row in task.offers_truth()}, Counter[str]()
    with model_copy(setup, task, labels=False) as matcher:
        waiting, room = sum(one.review for one in matcher.feed(task.offers).sellers), Workroom(matcher)
        stored = [pair for feed in room.feeds.required() for pair in room.feeds.answers(feed.seller)]
        truth = {(one.offer.seller, one.identity): products[one.offer.id] for one, _ in stored}
        for name in dict.fromkeys((way, "offers")):  # what has no likely product is asked one by one
            queue = room.queue(name, None)
            while queue and (cards := room.desk.state(queue, "script")["cards"]):
                action = _ticked(cards, truth, counts) if name == "products" else _picked(cards[0], truth, counts)
                room.desk.act(queue, "script", action)
                counts["screens"] += 1
        answered = (pair for feed in room.feeds.required() for pair in room.feeds.answers(feed.seller))
        scores = decision_scores(task, list(room.feeds.matches(sorted(answered, key=lambda pair: pair[0].place), 0)))
    return {"task": task.name, "way": way, "waiting": waiting, **counts, **scores}


def _picked(card: View, truth: Truth, counts: Counter[str]) -> Action:
    seller, identity = json.loads(card["subject"])
    right = truth[seller, identity]
    counts["keys"] += _TYPED if right and right not in (one["product"]["id"] for one in card["choices"]) else 1
    return Action("answer", secrets.token_hex(8), card["subject"], right, card["seen"])


def _ticked(cards: list[View], truth: Truth, counts: Counter[str]) -> Action:
    """A key changes a tick, and Enter saves the screen or pages down. A row is answered by its first offer."""
    shown, ticks = list[str](), list[View]()
    for card in cards:
        if not shown or len(ticks) + len(card["rows"]) <= _ROWS:
            shown.append(product_id := card["product"]["id"])
            for row in card["rows"]:
                is_right = truth[row["offers"][0][:2]] == product_id
                ticks.append({"product_id": product_id, "offers": row["offers"], "is_right": is_right})
                counts["keys"] += is_right != row["is_likely"]
    further = (len(ticks) - 1) // _ROWS
    counts.update(keys=1 + further, screens=further, products=len(shown))
    return Action("answer", secrets.token_hex(8), json.dumps(shown), json.dumps(ticks))


def report(results: ResultFile) -> Tables:
    rows = {f"{row['task']}, {_WAYS[row['way']]}": row for row in results.rows()}
    return {"Clearing the queue": table("Feed", rows, _COLUMNS)}

"""New products, where they are known: a third of the catalog is hidden, so that its offers are absent."""

import json
import random
from collections import Counter
from functools import partial

from benchmarks.context import Runs, Setup
from benchmarks.results import ResultFile, Row, percent
from benchmarks.suites.feeds import model_copy
from benchmarks.tables import Tables, table
from benchmarks.task import Task, pairwise_scores
from offermatch.training.evaluation.metrics import mean

_TOP = 25
_FIELDS = ("brand", "category")
_COLUMNS = {"precision": "Precision of the groups", "recall": "Recall", "mixed": f"Mixed, of the first {_TOP}"}
_COLUMNS |= {
    f"{name} {what}": f"{name.capitalize()} {what}" for name in (*_FIELDS, "attributes") for what in ("filled", "right")
}


def runs(setup: Setup) -> Runs:
    for task in setup.tasks:
        yield task.name, partial(measure, setup, task)


def measure(setup: Setup, task: Task) -> Row:
    truth = {row["id"]: row["product_id"] for row in task.offers_truth()}
    hidden = {product.id: product for product in random.Random(0).sample(task.products, len(task.products) // 3)}
    with model_copy(setup, task, labels=False) as matcher:
        matcher.remove(hidden)
        matcher.feed([offer for offer in task.offers if truth[offer.id]])
        rows = matcher.propose()
    groups = [
        [truth[identity.removeprefix("id ")] for _, identity, _ in json.loads(row["offers_keys"])] for row in rows
    ]
    scores = (
        pairwise_scores(*zip(*((n, id_) for n, own in enumerate(groups) for id_ in own), strict=True)) if rows else {}
    )
    scores["mixed"] = sum(len(set(own)) > 1 for own in groups[:_TOP])
    known = [
        (row, hidden[id_])
        for row, own in zip(rows, groups, strict=True)
        if (id_ := Counter(own).most_common(1)[0][0]) in hidden
    ]
    cells = {name: [(row[name], getattr(one, name)) for row, one in known if getattr(one, name)] for name in _FIELDS}
    cells["attributes"] = [
        (json.loads(row["attributes"] or "{}").get(name, ""), value)
        for row, one in known
        for name, value in one.attributes.items()
    ]
    for name, pairs in cells.items():
        scores[f"{name} filled"] = percent(mean(bool(given) for given, _ in pairs))
        scores[f"{name} right"] = percent(mean(given == true for given, true in pairs if given))
    return {"task": task.name, **scores}


def report(results: ResultFile) -> Tables:
    return {"New products": table("Task", {row["task"]: row for row in results.rows()}, _COLUMNS, mean=True)}

"""What 200 reviews teach, by the order of the queue.

Offers from matches.csv are shuffled and split. One part is the uploaded file, and its labels stand in for the person.
The other part is held out, and the order is chosen by its scores; the task's own are only reported. A fifth of these
offers' products is out of the catalog meanwhile, so that "not in the catalog" is a possible answer.

The model starts without labels. Only its ranker and calibration are fitted to the answers, not its encoder.
"""

import random
import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.context import Runs, Setup
from benchmarks.results import ResultFile, Row, percent
from benchmarks.suites.accuracy import trained
from benchmarks.tables import Tables, grouped, means, table
from benchmarks.task import Task
from offermatch.apps.review.order import uncertainty_sampling
from offermatch.core.records import ConfirmedOffer, Match
from offermatch.engine import Matcher, model_of
from offermatch.model.calibration.odds import USUAL_ABSENT
from offermatch.training.evaluation import metrics
from offermatch.training.ranker.fitting import fit_ranker
from offermatch.training.ranker.ranking_data import LabelledCatalog

_REVIEWS, _QUICK_REVIEWS = 200, 5
_TASKS, _SEEDS = 2, 3
_PART = 4_000  # offers at most, in the file and held out
_BEFORE = "no reviews"


def as_in_file(matches: Sequence[Match]) -> list[int]:
    return [place for place, match in enumerate(matches) if match.decision == "review"]


def most_uncertain(matches: Sequence[Match]) -> list[int]:
    places = as_in_file(matches)
    best = [matches[place].candidates[0] for place in places]
    return [
        places[n] for n in uncertainty_sampling([one.probability for one in best], [one.product.id for one in best])
    ]


_ORDERS = {"random": as_in_file, "uncertainty sampling": most_uncertain}  # the file is shuffled
_COLUMNS = {
    "reviews": "Reviews",
    "top1": "Held out: top-1",
    "coverage_95": "Coverage at 95%",
    "automated": "Automated",
    "automated_range": "Its range over seeds",
    "precision": "Precision",
    "task_top1": "Task: top-1",
    "task_automated": "Automated",
    "task_precision": "Precision",
}


def runs(setup: Setup) -> Runs:
    for task in sorted(setup.labelled, key=lambda task: -len(task.matches))[:_TASKS]:
        for seed in range(1 if setup.quick else _SEEDS):
            yield f"{task.name}-{seed}", partial(measure, setup, task, seed)


def measure(setup: Setup, task: Task, seed: int) -> Row:
    if not setup.model_path(task, labels=False).is_dir():
        trained(setup, task, labels=False)
    uploaded, held_out, hidden = _split(task, seed)
    with TemporaryDirectory(dir=setup.work) as folder:
        start = _copy(setup.model_path(task, labels=False), Path(folder, "start"))
        start.remove(hidden)
        matches = start.match_many([offer for offer, _ in uploaded])
        count = _QUICK_REVIEWS if setup.quick else _REVIEWS
        chosen: dict[str, list[int]] = {_BEFORE: []}
        chosen |= {name: order(matches)[:count] for name, order in _ORDERS.items()}
        orders = {}
        for name, places in chosen.items():
            matcher = _copy(Path(folder, "start"), Path(folder, name))
            matcher = _learned(matcher, [uploaded[place] for place in places], setup, task)
            scores = _held_out_scores(matcher, held_out)
            matcher.add([product for product in task.products if product.id in hidden])
            on_task = {f"task_{key}": one for key, one in task.score_matches(matcher.match_many(task.offers)).items()}
            orders[name] = {"reviews": len(places), **scores, **on_task}
    return {"task": task.name, "seed": seed, "queue": len(as_in_file(matches)), "orders": orders}


def _split(task: Task, seed: int) -> tuple[list[ConfirmedOffer], list[ConfirmedOffer], set[str]]:
    """The file, the held-out offers, and the ids of the products to hide."""
    rng = random.Random(seed)
    drawn = rng.sample(task.matches, min(len(task.matches), 2 * _PART))
    ids = sorted({product_id for _, product_id in drawn})
    hidden = set(rng.sample(ids, round(USUAL_ABSENT * len(ids))))
    answered = [ConfirmedOffer(offer, "" if product_id in hidden else product_id) for offer, product_id in drawn]
    return answered[::2], answered[1::2], hidden


def _copy(model: Path, target: Path) -> Matcher:
    return Matcher.load(shutil.copytree(model, target))


def _learned(matcher: Matcher, answers: Sequence[ConfirmedOffer], setup: Setup, task: Task) -> Matcher:
    for offer, product_id in answers:
        matcher.confirm(offer, product_id or None)
    model, config = model_of(matcher), setup.config(general_ranker=setup.general_ranker(task.name))
    with model.catalog.indexes() as indexes:
        # The model had no decisions, so an answer's place is also its row on the index.
        catalog = LabelledCatalog(indexes.ngrams, {one.id: row for row, one in enumerate(task.products)}, answers)
        fitted = fit_ranker(catalog, model.encoder, indexes.vectors, [], answers, config, show=False)
    return Matcher(replace(model, ranker=fitted.ranker, held_out=fitted.held_out))


def _held_out_scores(matcher: Matcher, held_out: Sequence[ConfirmedOffer]) -> Row:
    found = zip(matcher.match_many([offer for offer, _ in held_out]), held_out, strict=True)
    answers = [metrics.Answer.of(match, id_, "zero-shot" if id_ else "absent") for match, (_, id_) in found]
    return {key: percent(value) for key, value in metrics.figures(answers).items() if key in _COLUMNS}


def report(results: ResultFile) -> Tables:
    rows = {}
    for task, seeds in grouped(results.rows(), "task").items():
        for name in (_BEFORE, *_ORDERS):
            measured = [seed["orders"][name] for seed in seeds]
            row, automated = means(measured, _COLUMNS), sorted(one["automated"] or 0 for one in measured)
            spread = f"{automated[0]:.1f} to {automated[-1]:.1f}"
            rows[f"{task}, {name}"] = {**row, "reviews": round(row["reviews"]), "automated_range": spread}
    return {"Order of the review queue": table("Task, order", rows, _COLUMNS)}

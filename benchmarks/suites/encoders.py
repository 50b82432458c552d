"""Every encoder alone, trained with its defaults, beside its own untrained weights."""

from functools import partial
from itertools import product

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.context import Runs, Setup
from benchmarks.encoder_runs import Trained, ranks_and_categories
from benchmarks.results import ResultFile, Row, percent
from benchmarks.tables import Tables, by_task, means, table
from benchmarks.task import Task
from offermatch.core.records import ConfirmedOffer, text_of
from offermatch.training import TrainingConfig
from offermatch.training.encoder_training import sized
from offermatch.training.encoders import NETWORKS

_MOST_STEPS = 600
# Settings that did well in the paper's experiments, tried on the default eComBERT.
_VARIATIONS = {
    "no pretraining": {"pretraining_steps": 0},
    "30,000 tokens": {"vocabulary_size": 30_000},
    "re-embedding every 100": {"reembed_every": 100},
}
_COLUMNS = {
    "untrained_top1": "Top-1 untrained",
    "top1": "Top-1",
    "mrr": "MRR",
    "ndcg_5": "nDCG@5",
    "ndcg_10": "nDCG@10",
    "auc": "AUC",
    "texts_a_second": "Texts a processor second",
}


def runs(setup: Setup) -> Runs:
    for task, encoder in product(setup.labelled, NETWORKS):
        yield f"{task.name}-{encoder}", partial(measure, setup, task, encoder)
    for task, name in product(setup.labelled, _VARIATIONS):
        yield f"{task.name}-{name}", partial(variation, setup, task, name)
    for task in setup.labelled:
        if any(product.category for product in task.products):
            yield f"{task.name}-tfidf", partial(word_tfidf, task)


def measure(setup: Setup, task: Task, encoder: str) -> Row:
    untrained = Trained.on(task, setup.config(encoder=encoder, steps=0)).scores()
    trained = Trained.on(task, setup.config(encoder=encoder, **_steps(task)))
    return {
        "encoder": encoder,
        **trained.scores(),
        **{f"untrained_{key}": untrained[key] for key in ("top1", "same_category")},
        "texts_a_second": trained.texts_a_second() if task in setup.largest() and not setup.quick else None,
    }


def variation(setup: Setup, task: Task, name: str) -> Row:
    return {"variation": name, **Trained.on(task, setup.config(**_VARIATIONS[name], **_steps(task))).scores()}


def _steps(task: Task) -> dict[str, int]:
    usual = sized(TrainingConfig(), len(task.products), len(task.matches)).steps or 0
    return {"steps": _MOST_STEPS} if usual > _MOST_STEPS else {}


def word_tfidf(task: Task) -> Row:
    """What the autoencoder's words say about the category with no learning."""
    truth = zip(task.offers, task.offers_truth(), strict=True)
    matches = [ConfirmedOffer(offer, row["product_id"]) for offer, row in truth if row["product_id"]]
    words = TfidfVectorizer(dtype=np.float32)
    catalog = words.fit_transform(map(text_of, task.products))
    cosines = (words.transform(text_of(match.offer) for match in matches) @ catalog.T).toarray()
    shares = ranks_and_categories(task, matches, cosines)[1]
    return {"task": task.name, "baseline": "tfidf", "same_category": percent(shares.mean())}


def report(results: ResultFile) -> Tables:
    groups = {name: rows for name in NETWORKS if (rows := results.rows(encoder=name))}
    with_categories = [row for row in groups.get("dae", []) if row["same_category"] is not None]
    categories = {
        "Word TF-IDF": results.rows(baseline="tfidf"),
        "dae, untrained": [{**row, "same_category": row["untrained_same_category"]} for row in with_categories],
        "dae": with_categories,
    }
    varied = {"the defaults": groups.get("ecombert", [])} | {name: results.rows(variation=name) for name in _VARIATIONS}
    return {
        "Encoders": table("Encoder", {name: means(rows, _COLUMNS) for name, rows in groups.items()}, _COLUMNS),
        "Encoders by task": by_task("Top-1", groups, "top1"),
        "The defaults": by_task("Validation MRR", varied, "validation_mrr"),
        "Finding the category": by_task("Same category", categories, "same_category"),
    }

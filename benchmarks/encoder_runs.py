"""An encoder trained by itself, and scored by exact search."""

import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from benchmarks.results import Row, percent
from benchmarks.task import Task
from offermatch.core.records import ConfirmedOffer, Offer
from offermatch.model.encoding.encoder import Encoder
from offermatch.training import TrainingConfig
from offermatch.training.encoder_training import sized, train_encoder
from offermatch.training.encoders.network import Network
from offermatch.training.examples import Examples
from offermatch.training.export import export_encoder
from offermatch.training.splits import validation_split

_TIMED_OFFERS = 2_000


@dataclass
class Trained:
    task: Task
    network: Network
    training: list[ConfirmedOffer]
    validation: list[ConfirmedOffer]
    log: list[Row]
    seconds: float

    @classmethod
    def on(cls, task: Task, config: TrainingConfig) -> Self:
        start = time.process_time()
        training, validation = validation_split(task.matches, config)
        config = sized(config, len(task.products), len(training))
        network, log = train_encoder(task.products, training, validation, config)
        return cls(task, network, training, validation, log, time.process_time() - start)

    def scores(self) -> Row:
        """On the validation offers and on the test offers, whose keys have no prefix."""
        task = self.task
        catalog = Examples(self.network, task.products, self.training, []).embed_catalog()[0].numpy()
        held_out = self._ranks(catalog, self.validation)[0]
        tested = [
            (ConfirmedOffer(offer, truth["product_id"]), truth["kind"])
            for offer, truth in zip(task.offers, task.offers_truth(), strict=True)
            if truth["kind"] != "absent"
        ]
        ranks, categories = self._ranks(catalog, [match for match, _ in tested])
        kinds = np.array([kind for _, kind in tested])
        return {
            "task": task.name,
            "seed": self.network.config.seed,
            "validation_mrr": _mean(1 / held_out),
            "top1": _mean(ranks == 1),
            "top1_seen": _mean(ranks[kinds == "seen"] == 1),
            "top1_zero_shot": _mean(ranks[kinds == "zero-shot"] == 1),
            "mrr": _mean(1 / ranks),
            **{f"ndcg_{k}": _mean((ranks <= k) / np.log2(1 + ranks)) for k in (5, 10)},
            "auc": percent(np.mean(1 - (ranks - 1) / max(len(catalog) - 1, 1)), 2),
            "same_category": _mean(categories),
            "training_seconds": round(self.seconds),
        }

    def validation_mrr(self) -> float | None:
        """Without reading a truth file."""
        return percent(Examples(self.network, self.task.products, self.training, self.validation).validate()["mrr"])

    def texts_a_second(self) -> int:
        """In ONNX Runtime, as matching runs it."""
        offers: Sequence[Offer] = self.task.offers[:_TIMED_OFFERS]
        with tempfile.TemporaryDirectory() as folder:
            export_encoder(self.network, Path(folder))
            encoder, times = Encoder(Path(folder)), []
            for _ in range(3):
                start = time.process_time()
                encoder.encode(offers)
                times.append(time.process_time() - start)
        return round(len(offers) / min(times))

    def _ranks(self, catalog: np.ndarray, matches: Sequence[ConfirmedOffer]) -> tuple[np.ndarray, np.ndarray]:
        if not matches:
            return np.empty(0), np.empty(0)
        offers = self.network.embed(self.network.tokenize([match.offer for match in matches])).numpy()
        return ranks_and_categories(self.task, matches, offers @ catalog.T)


def ranks_and_categories(
    task: Task, matches: Sequence[ConfirmedOffer], similarities: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each right product's rank, and the share of its category among the ten nearest, where it has one."""
    rows = {product.id: row for row, product in enumerate(task.products)}
    categories = np.array([product.category for product in task.products])
    ranks, shares = [], []
    for match, scores in zip(matches, similarities, strict=True):
        right = rows[match.product_id]
        ranks.append(1 + (scores > scores[right]).sum() + (scores[:right] == scores[right]).sum())
        if categories[right]:
            nearest = np.argpartition(-scores, min(10, len(scores) - 1))[:10]
            shares.append((categories[nearest] == categories[right]).mean())
    return np.array(ranks), np.array(shares)


def _mean(values: np.ndarray) -> float | None:
    return percent(values.mean()) if len(values) else None

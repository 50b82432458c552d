"""Confirmed offers as ranking exercises: candidate lists with a right answer, or with none."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from offermatch._native import Evidence, Wish
from offermatch.facts.profile import parse
from offermatch.ranking.evidence import BY_TITLE, gather
from offermatch.records import ConfirmedOffer, Product
from offermatch.retrieval.shelves import Shelves

ABSENT_SHARE = 0.2  # of offers, assumed to have no product in the catalog
_FEWEST_HIDDEN = 0.02
NONE = -1
_BATCH = 256


class LabelledCatalog(NamedTuple):
    shelves: Shelves
    rows: dict[str, int]  # of each product id
    labelled: Sequence[ConfirmedOffer]

    @classmethod
    def of(cls, products: Sequence[Product], labelled: Sequence[ConfirmedOffer]) -> Self:
        return cls(Shelves.of(products, labelled), {product.id: row for row, product in enumerate(products)}, labelled)


class Exercise(NamedTuple):
    offer: int  # its position among the offers given
    product: int  # the right catalog row, or NONE
    weight: float
    rows: list[int]  # the candidates
    features: np.ndarray
    differences: list[list[str]]
    barred: list[bool]

    def among(self, kept: Sequence[int]) -> "Exercise":
        return self._replace(
            rows=[self.rows[n] for n in kept],
            features=self.features[list(kept)],
            differences=[self.differences[n] for n in kept],
            barred=[self.barred[n] for n in kept],
        )


@dataclass
class Lists:
    """Exercises laid end to end. Each has the further answer "none", whose score is 0."""

    exercises: list[Exercise]
    features: np.ndarray
    starts: np.ndarray
    owner: np.ndarray  # for each candidate, its exercise
    right: np.ndarray  # for each candidate
    weights: np.ndarray  # for each exercise

    @classmethod
    def of(cls, exercises: Iterable[Exercise]) -> Self:
        kept = [exercise for exercise in exercises if exercise.rows]
        sizes = np.array([len(exercise.rows) for exercise in kept], dtype=np.int64)
        return cls(
            kept,
            np.vstack([exercise.features for exercise in kept]) if kept else np.empty((0, 0)),
            np.cumsum(sizes) - sizes,
            np.repeat(np.arange(len(kept)), sizes),
            np.array([row == exercise.product for exercise in kept for row in exercise.rows], dtype=bool),
            np.array([exercise.weight for exercise in kept]),
        )

    @classmethod
    def of_single(cls, features: np.ndarray, right: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """Lists of one candidate each, which makes the softmax a plain yes or no."""
        rows = np.arange(len(right))
        return cls([], features, rows, rows, right, np.ones(len(right)) if weights is None else weights)

    def part(self, used: np.ndarray) -> "Lists":
        return Lists.of(compress(self.exercises, used))

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        odds = np.exp(scores.clip(-50, 50))
        return odds / (1 + np.add.reduceat(odds, self.starts))[self.owner]

    def losses(self, scores: np.ndarray) -> np.ndarray:
        """The weighted cross-entropy of each exercise."""
        scores = scores.clip(-50, 50)
        total = np.log1p(np.add.reduceat(np.exp(scores), self.starts))
        return self.weights * (total - np.add.reduceat(scores * self.right, self.starts))

    def gradients(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        probabilities, weights = self.probabilities(scores), self.weights[self.owner]
        return weights * (probabilities - self.right), weights * np.maximum(probabilities * (1 - probabilities), 1e-6)

    def best(self, scores: np.ndarray) -> np.ndarray:
        """The position of each exercise's best candidate."""
        return np.lexsort((-scores, self.owner))[self.starts]


def exercises(catalog: LabelledCatalog, offers: Sequence[ConfirmedOffer], seed: int) -> Iterator[Exercise]:
    """Two exercises an offer: one as it is, and one with its product taken out of the catalog.

    An offer never sees itself among the confirmed offers, and half of the offers see none of their product's.
    """
    rng, hidden_share = random.Random(seed), hidden_weight(offers)
    by_product = defaultdict(list)
    for row, match in enumerate(catalog.labelled):
        by_product[match.product_id].append(row)
    for start in range(0, len(offers), _BATCH):
        batch = offers[start : start + _BATCH]
        wishes = []
        for match in batch:
            zero_shot, own = rng.random() < 0.5, by_product[match.product_id] if match.product_id else ()
            hidden = [row for row in own if zero_shot or catalog.labelled[row] == match]
            wishes.append(Wish(parse(match.offer).packed, (), (), hidden))
        gathered = gather(wishes, catalog.shelves, BY_TITLE + 1)
        for number, (match, evidence) in enumerate(zip(batch, gathered, strict=True), start):
            yield from _with_and_without(evidence, number, catalog.rows.get(match.product_id, NONE), hidden_share)


def hidden_weight(offers: Sequence[ConfirmedOffer]) -> float:
    """Offers that really have no product count towards ABSENT_SHARE. Hidden products only make up the rest."""
    absent = sum(not match.product_id for match in offers) / max(len(offers), 1)
    return max(ABSENT_SHARE - absent, 0) / (1 - min(absent, ABSENT_SHARE)) or _FEWEST_HIDDEN


def _with_and_without(evidence: Evidence, offer: int, product: int, hidden_share: float) -> Iterator[Exercise]:
    rows = evidence.rows()
    everyone = list(range(len(rows)))
    named, barred = list(map(evidence.differences, everyone)), list(map(evidence.barred, everyone))
    cases = [(everyone, 1.0)]
    if product in rows:
        cases = [(everyone, 1 - hidden_share), ([n for n in everyone if rows[n] != product], hidden_share)]
    for among, weight in cases:
        features = evidence.features(among)
        yield Exercise(
            offer,
            product,
            weight,
            [rows[n] for n in among],
            features,
            [named[n] for n in among],
            [barred[n] for n in among],
        )

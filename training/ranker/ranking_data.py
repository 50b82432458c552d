"""Confirmed offers as query groups: lists of candidates with a right answer, or with none."""

import random
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from offermatch.core.records import ConfirmedOffer, Product
from offermatch.facts.glossary import USUAL, Glossary
from offermatch.model.calibration.odds import USUAL_ABSENT
from offermatch.model.ranking.features import Features, candidate_features
from offermatch.model.ranking.groups import Groups
from offermatch.model.ranking.scorer import Scorer
from offermatch.model.retrieval.candidates import BY_TITLE, Candidates, Queries, Rows, retrieve
from offermatch.model.retrieval.meanings import Meanings
from offermatch.model.retrieval.ngrams import NgramIndexes

_FEWEST_HIDDEN = 0.02
NONE = -1
_BATCH = 256


class LabelledCatalog(NamedTuple):
    ngrams: NgramIndexes
    rows: dict[str, int]  # by id, at least of the products that have offers
    labelled: Sequence[ConfirmedOffer]
    glossaries: Sequence[Glossary] = (USUAL,)  # for each fold of the products, one that learned nothing from it
    meanings: Meanings | None = None

    @classmethod
    def of(cls, products: Sequence[Product], labelled: Sequence[ConfirmedOffer], glossary: Glossary = USUAL) -> Self:
        rows = {product.id: row for row, product in enumerate(products)}
        return cls(NgramIndexes.of(products, labelled, glossary), rows, labelled, (glossary,))

    def queries(self, offers: Sequence[ConfirmedOffer], hidden: Rows) -> Queries:
        glossaries = (self.glossaries[fold_of(one, len(self.glossaries))] for one in offers)
        return Queries.of([one.offer for one in offers], hidden=hidden, glossaries=glossaries)


def fold_of(match: ConfirmedOffer, folds: int) -> int:
    return zlib.crc32((match.product_id or match.offer.title).encode()) % folds


class QueryGroup(NamedTuple):
    offer: int  # its position among the offers given
    product: int  # the right catalog row, or NONE
    weight: float
    rows: list[int]  # the candidates
    features: np.ndarray
    differences: list[list[str]]
    hard_conflict: list[bool]
    is_absent: bool = False  # really, or with its product hidden
    offset: float = 0.0  # what its source's share of absent offers adds to every score
    general: Sequence[float] = ()  # the general scorer's scores
    tokens: Sequence[np.ndarray] = ()  # or, for training one, the features of each candidate's tokens

    def among(self, kept: Sequence[int]) -> "QueryGroup":
        return self._replace(
            rows=[self.rows[n] for n in kept],
            features=self.features[list(kept)],
            differences=[self.differences[n] for n in kept],
            hard_conflict=[self.hard_conflict[n] for n in kept],
            general=[self.general[n] for n in kept] if self.general else (),
            tokens=[self.tokens[n] for n in kept] if self.tokens else (),
        )


@dataclass
class RankingData:
    """Query groups laid end to end. Each has the further answer "none", whose score is 0."""

    groups: list[QueryGroup]
    features: np.ndarray
    spans: Groups
    right: np.ndarray  # for each candidate
    weights: np.ndarray  # for each group
    offsets: np.ndarray | float = 0.0  # for each candidate

    @classmethod
    def of(cls, groups: Iterable[QueryGroup]) -> Self:
        kept = [group for group in groups if group.rows]
        sizes = np.array([len(group.rows) for group in kept], dtype=np.int64)
        return cls(
            kept,
            np.vstack([group.features for group in kept]) if kept else np.empty((0, 0)),
            Groups.of(np.repeat(np.arange(len(kept)), sizes)),
            np.array([row == group.product for group in kept for row in group.rows], dtype=bool),
            np.array([group.weight for group in kept]),
            np.repeat([group.offset for group in kept], sizes),
        )

    @classmethod
    def of_single(cls, features: np.ndarray, right: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """Groups of one candidate each, which makes the softmax a plain yes or no."""
        return cls(
            [], features, Groups.of(np.arange(len(right))), right, np.ones(len(right)) if weights is None else weights
        )

    @property
    def owner(self) -> np.ndarray:
        """For each candidate, its group."""
        return self.spans.owner

    @property
    def general(self) -> np.ndarray:
        """For each candidate, the general scorer's score."""
        return np.array([score for group in self.groups for score in group.general])

    def part(self, used: np.ndarray) -> "RankingData":
        return RankingData.of(compress(self.groups, used))

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return self.spans.softmax(scores + self.offsets)

    def losses(self, scores: np.ndarray) -> np.ndarray:
        """The weighted cross-entropy of each group."""
        scores = (scores + self.offsets).clip(-50, 50)
        total = np.log1p(self.spans.sum(np.exp(scores)))
        return self.weights * (total - self.spans.sum(scores * self.right))

    def gradients(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        probabilities, weights = self.probabilities(scores), self.weights[self.owner]
        return weights * (probabilities - self.right), weights * np.maximum(probabilities * (1 - probabilities), 1e-6)

    def best(self, scores: np.ndarray) -> np.ndarray:
        """The position of each group's best candidate."""
        return self.spans.order(scores)[self.spans.starts]


def query_groups(
    catalog: LabelledCatalog,
    offers: Sequence[ConfirmedOffer],
    seed: int,
    absent: float = USUAL_ABSENT,
    general: Scorer | None = None,
) -> Iterator[QueryGroup]:
    """Two groups an offer: one as it is, and one with its product taken out of the catalog.

    An offer never sees itself among the confirmed offers, and half of the offers see none of their product's.
    The groups hold the scores of `general`, or without it what a general scorer is trained on.
    """
    rng, hidden_share = random.Random(seed), hidden_weight(offers, absent)
    by_product = defaultdict(list)
    for row, match in enumerate(catalog.labelled):
        by_product[match.product_id].append(row)
    for start in range(0, len(offers), _BATCH):
        batch = offers[start : start + _BATCH]
        hidden = []
        for match in batch:
            zero_shot, own = rng.random() < 0.5, by_product[match.product_id] if match.product_id else ()
            hidden.append([row for row in own if zero_shot or catalog.labelled[row] == match])
        queries = catalog.queries(batch, hidden)
        candidates = retrieve(queries, catalog.ngrams, None, catalog.meanings, by_title=BY_TITLE + 1, prune=False)
        products = np.array([catalog.rows.get(match.product_id, NONE) for match in batch])
        features = candidate_features(candidates, catalog.ngrams)
        for group in _with_and_without(candidates, features, products, hidden_share, general):
            yield group._replace(offer=start + group.offer)


def hidden_weight(offers: Sequence[ConfirmedOffer], wanted: float) -> float:
    """Offers that really have no product count towards the `wanted` share. Hidden products only make up the rest."""
    absent = sum(not match.product_id for match in offers) / max(len(offers), 1)
    return max(wanted - absent, 0) / (1 - min(absent, wanted)) or _FEWEST_HIDDEN


def _with_and_without(
    candidates: Candidates, features: Features, products: np.ndarray, hidden_share: float, general: Scorer | None
) -> Iterator[QueryGroup]:
    """`products` gives each offer's right row."""
    is_wrong = candidates["row"] != products[candidates["offer"]]
    is_found = np.isin(candidates["offer"], candidates["offer"][~is_wrong])
    without = _groups(candidates.among(is_wrong & is_found), features.among(is_wrong & is_found), products, general)
    hidden = {group.offer: group for group in without}
    for whole in _groups(candidates, features, products, general):
        if whole.product not in whole.rows:
            yield whole._replace(is_absent=whole.product == NONE)
            continue
        yield whole._replace(weight=1 - hidden_share)
        if whole.offer in hidden:
            yield hidden[whole.offer]._replace(weight=hidden_share, is_absent=True)


def _groups(
    candidates: Candidates, features: Features, products: np.ndarray, general: Scorer | None
) -> Iterator[QueryGroup]:
    groups, evidence = Groups.of(candidates["offer"]), features.evidence
    conflicts, scores = evidence.hard_conflict.tolist(), general.scores(features).tolist() if general else []
    for offer, start, end in zip(groups.keys.tolist(), groups.starts, groups.ends, strict=True):
        span, places = slice(start, end), range(start, end)
        rows, values = candidates["row"][span].tolist(), features.values[span].copy()
        differences = [evidence.differences(place) if general else [] for place in places]
        tokens = [] if general else [evidence.tokens(place).astype(np.float16) for place in places]
        product = int(products[offer])
        yield QueryGroup(
            offer, product, 1.0, rows, values, differences, conflicts[span], False, 0, scores[span], tokens
        )

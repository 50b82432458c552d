"""Correcting the general judge by one catalog's confirmed matches and marked pairs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize

from offermatch.dedup.listings import Listings
from offermatch.encoding.encoder import Encoder
from offermatch.progress import progress_bar, step
from offermatch.ranking.features import JUDGE_FEATURES
from offermatch.ranking.judge import Judge
from offermatch.records import ConfirmedOffer, Product, Record, text_of
from offermatch.training.config import TrainingConfig
from offermatch.training.marked import MarkedPair
from offermatch.training.ranker.adaptation import adapt
from offermatch.training.ranker.duplicates import with_duplicates
from offermatch.training.ranker.lists import Exercise, Lists

_FEWEST_MATCHES = 50
_FEWEST_SAME = 25
_MOST_PRODUCTS = 3_000
_PLAINLY_DIFFERENT = -5.5
_BATCH = 2_000


class _Known(NamedTuple):
    records: tuple[Record, Record]
    features: np.ndarray
    differences: list[str]
    same: bool
    group: int  # pairs of one group stay in one fold
    fresh: bool  # the encoder was not trained on it


def fit_judge(
    products: Sequence[Product],
    seen: Sequence[ConfirmedOffer],
    unseen: Sequence[ConfirmedOffer],
    marked: Sequence[MarkedPair],
    encoder: Encoder,
    config: TrainingConfig,
    show: bool,
) -> Judge:
    """The encoder was trained on `seen` only."""
    judge = Judge.untrained(config.general_ranker)
    exercises: list[Exercise] = []
    fresh: dict[int, tuple[Record, Record]] = {}
    for source in (_from_matches(products, seen, unseen, judge, config.seed, show), _from_marks(products, marked)):
        for records, features, differences, same, group, is_fresh in source:
            if is_fresh:
                fresh[len(exercises)] = records
            candidate = group if same else group + 1
            exercises.append(Exercise(len(exercises), group, 1.0, [candidate], features[None], [differences], [False]))
    lists = Lists.of(exercises)
    if lists.right.sum() < _FEWEST_SAME:
        return judge
    judge.scorer, scores = step("judge", show, lambda: adapt(judge.scorer, lists, JUDGE_FEATURES))
    used = np.isin(np.arange(len(exercises)), list(fresh))
    if lists.right[used].sum() >= _FEWEST_SAME:
        first, second = map(encoder.encode, zip(*fresh.values(), strict=True))
        judge.blend = _blend(lists.part(used), scores[used], (first * second).sum(1))
    return judge


def _from_matches(
    products: Sequence[Product],
    seen: Sequence[ConfirmedOffer],
    unseen: Sequence[ConfirmedOffer],
    general: Judge,
    seed: int,
    show: bool,
) -> Iterator[_Known]:
    """The near pairs of a catalog into which the offers are mixed."""
    if len(seen) + len(unseen) < _FEWEST_MATCHES:
        return
    catalog = with_duplicates(products, [*unseen, *seen], 0.6, _MOST_PRODUCTS, seed)
    listings = Listings(catalog.records)
    numbers = np.unique([catalog.products[rows[0]] for rows in listings.rows], return_inverse=True)[1]
    memorised = {text_of(match.offer) for match in seen}
    fresh = np.array([text_of(record) not in memorised for record in listings.records])
    pairs = listings.near_pairs()
    with progress_bar("duplicates", len(pairs), "pair", show) as bar:
        for start in range(0, len(pairs), _BATCH):
            batch = pairs[start : start + _BATCH]
            comparisons = listings.compare(batch)
            features = comparisons.features()
            for row in np.flatnonzero(general.scorer.general.scores(features) > _PLAINLY_DIFFERENT).tolist():
                (first, second), (one, other) = numbers[batch[row]].tolist(), batch[row]
                evidence = (listings.records[one], listings.records[other]), features[row], comparisons.differences(row)
                yield _Known(*evidence, first == second, first, fresh[batch[row]].all())
            bar.update(len(batch))


def _from_marks(products: Sequence[Product], marked: Sequence[MarkedPair]) -> Iterator[_Known]:
    if not marked:
        return
    listings = Listings(products)
    listing_of = {row: listing for listing, rows in enumerate(listings.rows) for row in rows}
    for start in range(0, len(marked), _BATCH):
        batch = marked[start : start + _BATCH]
        pairs = np.array([(listing_of[pair.first], listing_of[pair.second]) for pair in batch])
        comparisons = listings.compare(pairs)
        for row, (pair, features) in enumerate(zip(batch, comparisons.features(), strict=True)):
            records = products[pair.first], products[pair.second]
            yield _Known(records, features, comparisons.differences(row), pair.same, pair.first, pair.held_out)


def _blend(lists: Lists, scores: np.ndarray, cosines: np.ndarray) -> list[float]:
    """What the cosine adds. These pairs hold fewer duplicates than the rest, so only the difference it makes counts."""
    terms = np.column_stack([scores, np.ones(len(scores)), cosines])

    def fit(most: float) -> np.ndarray:
        def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
            pull = (weights - [1, 0, 0]) * [10, 0.01, 0.05]
            loss = lists.losses(terms @ weights).sum() + (weights - [1, 0, 0]) @ pull / 2
            return loss, terms.T @ lists.gradients(terms @ weights)[0] + pull

        return optimize.minimize(objective, [1, 0, 0], jac=True, bounds=[(0.3, 2), (None, None), (0, most)]).x

    (scale, shift, weight), (plain_scale, plain_shift, _) = fit(30), fit(0)
    return [float(value / plain_scale) for value in (scale, shift - plain_shift, weight)]

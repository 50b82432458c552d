"""Correcting the general pair classifier by one catalog's confirmed matches and marked pairs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize

from offermatch.core.records import ConfirmedOffer, Product, Record, text_of
from offermatch.facts.glossary import USUAL, Glossary
from offermatch.jobs.dedup.listings import Listings
from offermatch.model.encoding.encoder import Encoder
from offermatch.model.ranking.blend import Blend
from offermatch.model.ranking.pair_classifier import PairClassifier, pair_terms
from offermatch.runtime.progress import progress_bar, step
from offermatch.training.config import TrainingConfig
from offermatch.training.marked import MarkedPair
from offermatch.training.ranker.adaptation import adapt
from offermatch.training.ranker.duplicates import with_duplicates
from offermatch.training.ranker.ranking_data import QueryGroup, RankingData

# Set by hand; the `dedup` benchmark shows a change.
_FEWEST_MATCHES = 50
_FEWEST_SAME = 25
_MOST_PRODUCTS = 3_000
_PLAINLY_DIFFERENT = -5.5
_TERMS = ("score", "constant", "encoder_cosine")
_BATCH = 2_000


class _Known(NamedTuple):
    records: tuple[Record, Record]
    features: np.ndarray
    differences: list[str]
    score: float  # the general one
    same: bool
    group: int  # pairs of one group stay in one fold
    fresh: bool  # the encoder was not trained on it


def fit_classifier(
    products: Sequence[Product],
    seen: Sequence[ConfirmedOffer],
    unseen: Sequence[ConfirmedOffer],
    marked: Sequence[MarkedPair],
    encoder: Encoder,
    config: TrainingConfig,
    show: bool,
    glossary: Glossary = USUAL,
) -> PairClassifier:
    """The encoder was trained on `seen` only."""
    classifier = PairClassifier.untrained(config.general_ranker)
    groups: list[QueryGroup] = []
    fresh: dict[int, tuple[Record, Record]] = {}
    from_matches = _from_matches(products, seen, unseen, classifier, config.seed, show, glossary)
    for source in (from_matches, _from_marks(products, marked, classifier, glossary)):
        for records, features, differences, score, same, group, is_fresh in source:
            if is_fresh:
                fresh[len(groups)] = records
            candidate = group if same else group + 1
            groups.append(
                QueryGroup(
                    len(groups), group, 1.0, [candidate], features[None], [differences], [False], general=[score]
                )
            )
    data = RankingData.of(groups)
    if data.right.sum() < _FEWEST_SAME:
        return classifier
    classifier.scorer, scores = step("pair classifier", show, lambda: adapt(classifier.scorer, data))
    used = np.isin(np.arange(len(groups)), list(fresh))
    if data.right[used].sum() >= _FEWEST_SAME:
        first, second = map(encoder.encode, zip(*fresh.values(), strict=True))
        classifier.blend = _blend(data.part(used), scores[used], (first * second).sum(1))
    return classifier


def _from_matches(
    products: Sequence[Product],
    seen: Sequence[ConfirmedOffer],
    unseen: Sequence[ConfirmedOffer],
    general: PairClassifier,
    seed: int,
    show: bool,
    glossary: Glossary,
) -> Iterator[_Known]:
    """The near pairs of a catalog into which the offers are mixed."""
    if len(seen) + len(unseen) < _FEWEST_MATCHES:
        return
    catalog = with_duplicates(products, [*unseen, *seen], 0.6, _MOST_PRODUCTS, seed)
    listings = Listings(catalog.records, glossary=glossary)
    numbers = np.unique([catalog.products[rows[0]] for rows in listings.rows], return_inverse=True)[1]
    memorised = {text_of(match.offer) for match in seen}
    fresh = np.array([text_of(record) not in memorised for record in listings.records])
    pairs = listings.near_pairs()
    with progress_bar("duplicates", len(pairs), "pair", show) as bar:
        for start in range(0, len(pairs), _BATCH):
            batch = pairs[start : start + _BATCH]
            features = listings.features(batch)
            scores = general.scorer.scores(features)
            for row in np.flatnonzero(scores > _PLAINLY_DIFFERENT).tolist():
                (first, second), (one, other) = numbers[batch[row]].tolist(), batch[row]
                records, named = (listings.records[one], listings.records[other]), features.evidence.differences(row)
                yield _Known(
                    records,
                    features.values[row].copy(),
                    named,
                    scores[row],
                    first == second,
                    first,
                    fresh[batch[row]].all(),
                )
            bar.update(len(batch))


def _from_marks(
    products: Sequence[Product], marked: Sequence[MarkedPair], general: PairClassifier, glossary: Glossary
) -> Iterator[_Known]:
    if not marked:
        return
    listings = Listings(products, glossary=glossary)
    row_of = {product.id: row for row, product in enumerate(products)}
    listing_of = {products[row].id: listing for listing, rows in enumerate(listings.rows) for row in rows}
    for start in range(0, len(marked), _BATCH):
        batch = marked[start : start + _BATCH]
        pairs = np.array([(listing_of[pair.first.id], listing_of[pair.second.id]) for pair in batch])
        features = listings.features(pairs)
        scores = general.scorer.scores(features)
        for row, (pair, values) in enumerate(zip(batch, features.values.copy(), strict=True)):
            named, group = features.evidence.differences(row), row_of[pair.first.id]
            yield _Known((pair.first, pair.second), values, named, scores[row], pair.same, group, pair.held_out)


def _blend(data: RankingData, scores: np.ndarray, cosines: np.ndarray) -> Blend:
    """What the cosine adds. These pairs hold fewer duplicates than the rest, so only the difference it makes counts."""
    named = pair_terms(scores, cosines)
    terms = np.column_stack([np.asarray(named[name]) for name in _TERMS])

    def fit(most: float) -> np.ndarray:
        def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
            pull = (weights - [1, 0, 0]) * [10, 0.01, 0.05]
            loss = data.losses(terms @ weights).sum() + (weights - [1, 0, 0]) @ pull / 2
            return loss, terms.T @ data.gradients(terms @ weights)[0] + pull

        return optimize.minimize(objective, [1, 0, 0], jac=True, bounds=[(0.3, 2), (None, None), (0, most)]).x

    (scale, shift, weight), (plain_scale, plain_shift, _) = fit(30), fit(0)
    weights = np.array([scale, shift - plain_shift, weight]) / plain_scale
    return dict(zip(_TERMS, weights.tolist(), strict=True))

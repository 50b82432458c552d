"""The general pair classifier, trained on catalogs with known duplicates."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from offermatch.jobs.dedup.context import IN_PLAY, context_features
from offermatch.jobs.dedup.listings import Listings
from offermatch.jobs.dedup.shape import odds_shift
from offermatch.model.ranking.features import CONTEXT_FEATURES, PAIR_FEATURES, Features
from offermatch.model.ranking.pair_classifier import PairClassifier
from offermatch.model.ranking.scorer import Scorer
from offermatch.model.ranking.trees import Trees
from offermatch.training.ranker.boosting import REPRODUCIBLE, booster, frozen, grow
from offermatch.training.ranker.duplicates import KnownCatalog
from offermatch.training.ranker.network import fit_network
from offermatch.training.ranker.ranking_data import QueryGroup, RankingData

_EASY_STRIDE = 6
_SETTINGS = {"learning_rate": 0.1, "lambda_l2": 20, **REPRODUCIBLE}


class KnownPairs(NamedTuple):
    listings: Listings
    pairs: np.ndarray
    same: np.ndarray
    offset: float  # what this catalog's share of duplicates adds to every score, so that all shapes teach alike
    groups: list[QueryGroup]


def known_pairs(catalog: KnownCatalog) -> KnownPairs:
    listings = Listings(catalog.records)
    pairs = listings.near_pairs()
    products, features = np.array([catalog.products[rows[0]] for rows in listings.rows]), listings.features(pairs)
    # Public catalogs hold duplicates that their labels miss. Where nothing differs, the label is not believed.
    same = (products[pairs[:, 0]] == products[pairs[:, 1]]) | features.evidence.alike
    offset = odds_shift(same.sum(), (~same).sum())
    return KnownPairs(listings, pairs, same, offset, list(_pair_groups(features, same, offset)))


def fit_general_classifier(catalogs: Sequence[KnownPairs]) -> PairClassifier:
    groups = [group for known in catalogs for group in known.groups]
    data = RankingData.of(groups)
    trees = booster(
        data, data.features, PAIR_FEATURES, np.zeros(len(groups)), num_leaves=16, feature_fraction=0.25, **_SETTINGS
    )
    scorer = Scorer(frozen(grow(trees, data, 200), PAIR_FEATURES), network=fit_network(groups).frozen(PAIR_FEATURES))
    return PairClassifier(scorer, _fit_context(scorer, catalogs))


def _pair_groups(features: Features, same: np.ndarray, offset: float) -> Iterator[QueryGroup]:
    """Most pairs are easy negatives. A few of them, at a higher weight, teach the same."""
    is_hard = same | (features["ngrams"] > 0.45)
    for row in np.flatnonzero(is_hard | (np.arange(len(is_hard)) % _EASY_STRIDE == 0)).tolist():
        weight, tokens = 1.0 if is_hard[row] else _EASY_STRIDE, [features.evidence.tokens(row).astype(np.float16)]
        values = features.values[row : row + 1].copy()
        yield QueryGroup(row, 1, weight, [int(same[row])], values, [], [], offset=offset, tokens=tokens)


def _fit_context(scorer: Scorer, catalogs: Iterable[KnownPairs]) -> Trees:
    rows, answers, offsets = [], [], []
    for known in catalogs:
        features = known.listings.features(known.pairs)
        scores = np.minimum(scorer.scores(features), np.where(features.evidence.cannot_link, IN_PLAY, np.inf))
        rows.append(context_features(known.listings.records, known.pairs, scores))
        answers.append(known.same[scores > IN_PLAY])
        offsets.append(np.full(len(rows[-1]), known.offset))
    data = replace(RankingData.of_single(np.vstack(rows), np.concatenate(answers)), offsets=np.concatenate(offsets))
    start = data.features[:, CONTEXT_FEATURES.columns["score"]].copy()
    trees = booster(data, data.features, CONTEXT_FEATURES, start, num_leaves=8, min_data_in_leaf=100, **_SETTINGS)
    return frozen(grow(trees, data, 100), CONTEXT_FEATURES)

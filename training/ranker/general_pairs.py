"""The general pair classifier, trained on catalogs with known duplicates."""

from collections.abc import Iterator, Sequence

import numpy as np

from offermatch.jobs.dedup.listings import Listings
from offermatch.jobs.dedup.shape import odds_shift
from offermatch.model.ranking.features import PAIR_FEATURES, Features
from offermatch.model.ranking.scorer import Scorer
from offermatch.training.ranker.boosting import REPRODUCIBLE, booster, frozen, grow
from offermatch.training.ranker.duplicates import KnownCatalog
from offermatch.training.ranker.network import fit_network
from offermatch.training.ranker.ranking_data import QueryGroup, RankingData

_EASY_STRIDE = 6
_SETTINGS = {"learning_rate": 0.1, "lambda_l2": 20, **REPRODUCIBLE}


def known_pairs(catalog: KnownCatalog) -> list[QueryGroup]:
    listings = Listings(catalog.records)
    pairs = listings.near_pairs()
    products, features = np.array([catalog.products[rows[0]] for rows in listings.rows]), listings.features(pairs)
    # Public catalogs hold duplicates that their labels miss. Where nothing differs, the label is not believed.
    same = (products[pairs[:, 0]] == products[pairs[:, 1]]) | features.evidence.alike
    # What this catalog's share of duplicates adds to every score is set apart, so that all shapes teach alike.
    return list(_pair_groups(features, same, odds_shift(same.sum(), (~same).sum())))


def fit_general_pairs(groups: Sequence[QueryGroup]) -> Scorer:
    data = RankingData.of(groups)
    trees = booster(
        data, data.features, PAIR_FEATURES, np.zeros(len(groups)), num_leaves=16, feature_fraction=0.25, **_SETTINGS
    )
    return Scorer(frozen(grow(trees, data, 200), PAIR_FEATURES), network=fit_network(groups).frozen(PAIR_FEATURES))


def _pair_groups(features: Features, same: np.ndarray, offset: float) -> Iterator[QueryGroup]:
    """Most pairs are easy negatives. A few of them, at a higher weight, teach the same."""
    is_hard = same | (features["ngrams"] > 0.45)
    for row in np.flatnonzero(is_hard | (np.arange(len(is_hard)) % _EASY_STRIDE == 0)).tolist():
        weight, tokens = 1.0 if is_hard[row] else _EASY_STRIDE, [features.evidence.tokens(row).astype(np.float16)]
        values = features.values[row : row + 1].copy()
        yield QueryGroup(row, 1, weight, [int(same[row])], values, [], [], offset=offset, tokens=tokens)

"""Training dedup's context trees, on catalogs of every shape that the pair classifier has not seen.

    python -m offermatch.training.ranker.context FOLDER [FOLDER ...] --rankers WORK/general --out context.txt

The options are those of weighing.py.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from offermatch.io.reading import read_catalog, read_matches
from offermatch.jobs.dedup.context import starting_scores
from offermatch.jobs.dedup.listings import Listings
from offermatch.jobs.dedup.scoring import scored_pairs
from offermatch.model.ranking.features import CONTEXT_FEATURES
from offermatch.model.ranking.pair_classifier import PairClassifier
from offermatch.model.ranking.trees import Trees
from offermatch.training.ranker.boosting import REPRODUCIBLE, booster, frozen, grow
from offermatch.training.ranker.duplicates import KnownCatalog, with_duplicates
from offermatch.training.ranker.ranking_data import RankingData
from offermatch.training.ranker.synthetic_shop import SyntheticShop
from offermatch.training.ranker.weighing import fit_from_the_command_line

# The share of products with duplicates, how many products, and how many duplicates each may have.
_SHAPES = (*[(0.02, 2_500, 1)] * 2, (0.05, 1_200, 1), (0.03, 600, 1), (0.15, 1_000, 3), (0.5, 700, 30), (1.0, 200, 30))
_SMALL_SHAPES = ((0.05, 150, 1), (0.1, 50, 1), (0.5, 30, 3), (0.2, 10, 1))
# These were chosen for the average precision on catalogs that the trees had not seen.
_MOST_WEIGHT = 1_500  # of one catalog's pairs
_ROUNDS = 300
_SETTINGS = {"learning_rate": 0.07, "num_leaves": 20, "lambda_l2": 30, "min_data_in_leaf": 100, "feature_fraction": 0.4}


class Example(NamedTuple):
    """The pairs of one catalog that are in play."""

    features: np.ndarray
    same: np.ndarray


def examples_of(task: Path, general: str | None) -> list[Example]:
    """From its catalog.csv and matches.csv. The trees in the folder `general` must not have learned from them."""
    products, classifier = read_catalog(task / "catalog.csv"), PairClassifier.untrained(general)
    matches = [one for one in read_matches(task / "matches.csv", {one.id for one in products}) if one.product_id]
    examples: list[Example] = []
    for seed, (share, size, most) in enumerate((*_SHAPES, *_SMALL_SHAPES)):
        shuffled = random.Random(seed).sample(matches, len(matches))
        examples += _example(with_duplicates(products, shuffled, share, size, seed, most), classifier)
    return examples


def synthetic_examples(general: str | None) -> list[Example]:
    shops = [("latin", 15), ("latin", 4), ("latin", 120), ("latin", 60), ("cyrillic", 30), ("han", 50), ("thai", 30)]
    classifier, examples = PairClassifier.untrained(general), list[Example]()
    for seed, (script, families) in enumerate(shops, 100):
        shop = SyntheticShop(script, families, seed)
        offers = [one for one in shop.offers if one.product_id]
        for share in (0.03, 0.15, 0.5):
            examples += _example(with_duplicates(shop.products, offers, share, len(shop.products), seed, 2), classifier)
    return examples


def _example(catalog: KnownCatalog, classifier: PairClassifier) -> Iterator[Example]:
    found = scored_pairs(listings := Listings(catalog.records), classifier, None)
    products = np.array([catalog.products[rows[0]] for rows in listings.rows])
    # Public catalogs hold duplicates that their labels miss. Where nothing differs, the label is not believed.
    same = np.equal(*products[found.pairs.T]) | found.scored["is_alike"]
    if len(found.clues):
        yield Example(np.vstack([*found.context(listings)]).astype(np.float32), same[found.is_playing])


def fit_context(sources: Sequence[Sequence[Example]]) -> Trees:
    examples = [one for source in sources for one in source]
    data = RankingData.of_single(
        np.vstack([one.features for one in examples]), np.concatenate([one.same for one in examples])
    )
    weights = [np.full(len(one.same), min(_MOST_WEIGHT / max(one.same.sum() * 10, 1), 1)) for one in examples]
    data = replace(data, weights=np.concatenate(weights))
    trees = booster(data, data.features, CONTEXT_FEATURES, starting_scores(data.features), **_SETTINGS, **REPRODUCIBLE)
    return frozen(grow(trees, data, _ROUNDS), CONTEXT_FEATURES)


if __name__ == "__main__":
    fit_from_the_command_line(
        __doc__,
        lambda rankers: fit_context([*(examples_of(*pair) for pair in rankers.items()), synthetic_examples(None)]),
    )

"""Catalogs with known duplicates, made from confirmed matches, and the general judge that is trained on them."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from offermatch.dedup.context import CONTEXT_FEATURES, IN_PLAY, context_features
from offermatch.dedup.listings import Listings
from offermatch.ranking.features import JUDGE_FEATURES
from offermatch.ranking.judge import Judge
from offermatch.ranking.scorer import Scorer
from offermatch.ranking.trees import Trees
from offermatch.records import ConfirmedOffer, Product, Record, text_of
from offermatch.training.ranker.boosting import booster, frozen, grow
from offermatch.training.ranker.lists import Lists

_SETTINGS = {"learning_rate": 0.1, "lambda_l2": 20}


class KnownCatalog(NamedTuple):
    """`products` gives each record's product."""

    records: list[Record]
    products: list[str]


class KnownPairs(NamedTuple):
    records: list[Record]  # one a listing
    pairs: np.ndarray
    features: np.ndarray
    same: np.ndarray
    vetoed: np.ndarray


def with_duplicates(
    products: Sequence[Product], matches: Sequence[ConfirmedOffer], share: float, most_products: int, seed: int
) -> KnownCatalog:
    """Up to `most_products` products, and for `share` of them their offers, as far as there are any.

    A large catalog is sampled in runs of neighbouring titles, so that products keep their siblings.
    """
    rng = random.Random(seed)
    offers = defaultdict(list)
    for offer, product_id in matches:
        offers[product_id].append(offer)
    ordered = sorted(products, key=lambda product: text_of(product).casefold())
    length = 25 if len(offers) > len(products) / 10 else 5
    runs = [ordered[start : start + length] for start in range(0, len(ordered), length)]
    runs.sort(key=lambda run: rng.random() / (1 + min(sum(product.id in offers for product in run), 5)))
    chosen = [product for run in runs for product in run][:most_products]
    offered = [product.id for product in chosen if product.id in offers]
    listed: list[tuple[Record, str]] = [(product, product.id) for product in chosen]
    for product_id in rng.sample(offered, min(len(offered), round(share * len(chosen)))):
        listed += [(offer, product_id) for offer in offers[product_id][:30]]
    listed += [(offer, f"none {offer.id}") for offer in offers[""]]
    return KnownCatalog(
        [replace(record, id=str(n)) for n, (record, _) in enumerate(listed)], [id_ for _, id_ in listed]
    )


def known_pairs(catalog: KnownCatalog) -> KnownPairs:
    listings = Listings(catalog.records)
    pairs = listings.near_pairs()
    products = np.array([catalog.products[rows[0]] for rows in listings.rows])
    comparisons = listings.compare(pairs)
    # Public catalogs hold duplicates that their labels miss. Where nothing differs, the label is not believed.
    same = (products[pairs[:, 0]] == products[pairs[:, 1]]) | comparisons.alike()
    return KnownPairs(listings.records, pairs, comparisons.features(), same, comparisons.vetoed())


def fit_general_judge(for_pairs: Iterable[KnownPairs], for_context: Iterable[KnownPairs]) -> Judge:
    """The pair's own score is learned on catalogs of one shape; the context learns to tell the shapes apart."""
    features, same = (
        np.concatenate(parts) for parts in zip(*((one.features, one.same) for one in for_pairs), strict=True)
    )
    # Most pairs are easy negatives. A third of them, at three times the weight, teach the same.
    kept = same | (features[:, -2] > 0.5) | (np.arange(len(same)) % 3 == 0)
    lists = Lists.of_single(features[kept], same[kept], np.where(same | (features[:, -2] > 0.5), 1.0, 3.0)[kept])
    directions = [direction for _, direction in JUDGE_FEATURES.values()]
    trees = booster(
        lists, lists.features, directions, np.zeros(kept.sum()), num_leaves=16, feature_fraction=0.25, **_SETTINGS
    )
    scorer = Scorer(frozen(grow(trees, lists, 250)))
    return Judge(scorer, fit_context(scorer, for_context))


def fit_context(scorer: Scorer, catalogs: Iterable[KnownPairs]) -> Trees:
    rows, answers = [], []
    for known in catalogs:
        scores = scorer.general.scores(known.features)
        scores = np.where(known.vetoed, np.minimum(scores, IN_PLAY), scores)
        rows.append(context_features(known.records, known.pairs, scores))
        answers.append(known.same[scores > IN_PLAY])
    lists = Lists.of_single(np.vstack(rows), np.concatenate(answers))
    directions = [0, *list(CONTEXT_FEATURES.values())[1:]]  # the trees add to the score, so may take some of it back
    trees = booster(
        lists, lists.features, directions, lists.features[:, 0].copy(), num_leaves=8, min_data_in_leaf=100, **_SETTINGS
    )
    return frozen(grow(trees, lists, 100))

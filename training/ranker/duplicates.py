"""Catalogs with known duplicates, made from confirmed matches, and the general pair classifier trained on them."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from offermatch.dedup.context import IN_PLAY, context_features
from offermatch.dedup.listings import Listings
from offermatch.ranking.features import CONTEXT_FEATURES, PAIR_FEATURES
from offermatch.ranking.pair_classifier import PairClassifier
from offermatch.ranking.scorer import Scorer
from offermatch.ranking.trees import Trees
from offermatch.records import ConfirmedOffer, Product, Record, text_of
from offermatch.training.ranker.boosting import REPRODUCIBLE, booster, frozen, grow
from offermatch.training.ranker.ranking_data import RankingData

_SETTINGS = {"learning_rate": 0.1, "lambda_l2": 20, **REPRODUCIBLE}


class KnownCatalog(NamedTuple):
    """`products` gives each record's product."""

    records: list[Record]
    products: list[str]


class KnownPairs(NamedTuple):
    records: list[Record]  # one a listing
    pairs: np.ndarray
    features: np.ndarray
    same: np.ndarray
    cannot_link: np.ndarray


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
    evidence = listings.features(pairs).evidence
    # Public catalogs hold duplicates that their labels miss. Where nothing differs, the label is not believed.
    same = (products[pairs[:, 0]] == products[pairs[:, 1]]) | evidence.alike
    return KnownPairs(listings.records, pairs, evidence.features.copy(), same, evidence.cannot_link)


def fit_general_classifier(for_pairs: Iterable[KnownPairs], for_context: Iterable[KnownPairs]) -> PairClassifier:
    """The pair's own score is learned on catalogs of one shape; the context learns to tell the shapes apart."""
    features, same = (
        np.concatenate(parts) for parts in zip(*((one.features, one.same) for one in for_pairs), strict=True)
    )
    # Most pairs are easy negatives. A third of them, at three times the weight, teach the same.
    is_hard = same | (features[:, PAIR_FEATURES.columns["ngrams"]] > 0.5)
    kept = is_hard | (np.arange(len(same)) % 3 == 0)
    data = RankingData.of_single(features[kept], same[kept], np.where(is_hard, 1.0, 3.0)[kept])
    trees = booster(
        data, data.features, PAIR_FEATURES, np.zeros(kept.sum()), num_leaves=16, feature_fraction=0.25, **_SETTINGS
    )
    scorer = Scorer(frozen(grow(trees, data, 250), PAIR_FEATURES))
    return PairClassifier(scorer, fit_context(scorer, for_context))


def fit_context(scorer: Scorer, catalogs: Iterable[KnownPairs]) -> Trees:
    rows, answers = [], []
    for known in catalogs:
        scores = scorer.general.scores(known.features)
        scores = np.where(known.cannot_link, np.minimum(scores, IN_PLAY), scores)
        rows.append(context_features(known.records, known.pairs, scores))
        answers.append(known.same[scores > IN_PLAY])
    data = RankingData.of_single(np.vstack(rows), np.concatenate(answers))
    start = data.features[:, CONTEXT_FEATURES.columns["score"]].copy()
    trees = booster(data, data.features, CONTEXT_FEATURES, start, num_leaves=8, min_data_in_leaf=100, **_SETTINGS)
    return frozen(grow(trees, data, 100), CONTEXT_FEATURES)

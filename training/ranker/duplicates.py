"""Catalogs with known duplicates, made from confirmed matches, and the judge that is trained on them."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import lightgbm
import numpy as np
from scipy import optimize

from offermatch.dedup.context import CONTEXT_FEATURES, IN_PLAY, context_features
from offermatch.dedup.listings import Listings
from offermatch.encoding import Encoder
from offermatch.progress import progress_bar
from offermatch.ranking.judge import JUDGE_FEATURES, Judge, vetoed
from offermatch.ranking.lexicon import differences
from offermatch.ranking.scorer import Scorer
from offermatch.records import ConfirmedOffer, Product, Record, text_of
from offermatch.training.config import TrainingConfig
from offermatch.training.ranker.adaptation import adapt
from offermatch.training.ranker.boosting import booster, grow
from offermatch.training.ranker.lists import Exercise, Lists

_FEWEST_MATCHES = 50
_MOST_PRODUCTS = 3_000
_PLAINLY_DIFFERENT = -5.5
_SETTINGS = {"learning_rate": 0.1, "lambda_l2": 20}


class KnownCatalog(NamedTuple):
    """`products` gives each record's product."""

    records: list[Record]
    products: list[str]


class KnownPairs(NamedTuple):
    listings: int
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
    alike = [not (one.pair.offer.missing or one.pair.product.missing or one.conflicts) for one in comparisons]
    same = (products[pairs[:, 0]] == products[pairs[:, 1]]) | alike
    features = np.array([one.features for one in comparisons], np.float32)
    return KnownPairs(
        len(listings.rows), pairs, features, same, np.array([vetoed(one.conflicts) for one in comparisons])
    )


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
    scorer = Scorer(_frozen(grow(trees, lists, 250)))

    rows, answers = [], []
    for known in for_context:
        scores = scorer.scores(known.features, [])
        scores = np.where(known.vetoed, np.minimum(scores, IN_PLAY), scores)
        rows.append(context_features(known.listings, known.pairs, scores))
        answers.append(known.same[scores > IN_PLAY])
    lists = Lists.of_single(np.vstack(rows), np.concatenate(answers))
    directions = [0, *list(CONTEXT_FEATURES.values())[1:]]  # the trees add to the score, so may take some of it back
    trees = booster(
        lists, lists.features, directions, lists.features[:, 0].copy(), num_leaves=8, min_data_in_leaf=100, **_SETTINGS
    )
    return Judge(scorer, _frozen(grow(trees, lists, 100)))


def fit_judge(
    products: Sequence[Product],
    seen: Sequence[ConfirmedOffer],
    unseen: Sequence[ConfirmedOffer],
    encoder: Encoder,
    config: TrainingConfig,
    show: bool,
) -> Judge:
    """The general judge, corrected by this catalog's matches. The encoder was trained on `seen` only."""
    judge = Judge.untrained(config.general_ranker)
    if len(seen) + len(unseen) < _FEWEST_MATCHES:
        return judge
    catalog = with_duplicates(products, [*unseen, *seen], 0.6, _MOST_PRODUCTS, config.seed)
    listings = Listings(catalog.records)
    numbers = np.unique([catalog.products[rows[0]] for rows in listings.rows], return_inverse=True)[1]
    pairs, exercises = listings.near_pairs(), []
    with progress_bar("duplicates", len(pairs), "pair", show) as bar:
        for start in range(0, len(pairs), 2_000):
            comparisons = listings.compare(pairs[start : start + 2_000])
            features = np.array([one.features for one in comparisons], np.float32)
            for row in np.flatnonzero(judge.scorer.scores(features, []) > _PLAINLY_DIFFERENT).tolist():
                first, second = numbers[pairs[start + row]].tolist()
                named = [differences(comparisons[row].pair)]
                exercises.append(Exercise(start + row, first, 1.0, [second], features[row : row + 1], named, [False]))
            bar.update(len(comparisons))
    lists = Lists.of(exercises)
    if lists.right.sum() < _FEWEST_MATCHES / 2:
        return judge
    judge.scorer, scores = adapt(judge.scorer, lists, JUDGE_FEATURES)

    texts = [text_of(profile.record) for profile in listings.profiles]
    memorised = {text_of(match.offer) for match in seen}
    ends = pairs[[exercise.offer for exercise in exercises]]
    fresh = np.array([text not in memorised for text in texts])[ends].all(1)
    if lists.right[fresh].sum() >= _FEWEST_MATCHES / 2:
        vectors = encoder.encode(texts)
        cosines = (vectors[ends[fresh, 0]] * vectors[ends[fresh, 1]]).sum(1)
        judge.blend = _blend(lists.part(fresh), scores[fresh], cosines)
    return judge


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


def _frozen(trees: lightgbm.Booster) -> lightgbm.Booster:
    return lightgbm.Booster(model_str=trees.model_to_string())

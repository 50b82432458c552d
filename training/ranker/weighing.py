"""Training the stage that weighs a file, on files of many sizes that a ranker has scored without having seen them.

    python -m offermatch.training.ranker.weighing FOLDER [FOLDER ...] --rankers WORK/general --out weighing.txt

Each folder holds one for each catalog. `--rankers` holds, under each one's name, the general ranker that the benchmarks
fit without it. A catalog that has none there is left out.
"""

import argparse
import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from offermatch.core.records import ConfirmedOffer, Product
from offermatch.io.reading import read_catalog, read_matches
from offermatch.model.ranking.features import WEIGHING_FEATURES
from offermatch.model.ranking.groups import Groups
from offermatch.model.ranking.ranker import Ranker
from offermatch.model.ranking.scorer import Scorer
from offermatch.model.ranking.trees import Trees
from offermatch.store.database import DATABASE
from offermatch.store.model import Model
from offermatch.store.store import Store
from offermatch.training.ranker.boosting import REPRODUCIBLE, booster, frozen, grow
from offermatch.training.ranker.general import catalogs_in
from offermatch.training.ranker.look_alikes import LookAlikes
from offermatch.training.ranker.ranking_data import RankingData

# These were chosen for the average precision on the matches.csv of catalogs that the trees had not seen.
_MOST_OFFERS, _MOST_PRODUCTS, _REMOVED = 3_000, 8_000, 0.3
_SHORT_FILES = ((300, 1), (60, 3), (8, 8), (1, 100))  # offers, and how many such files
_SMALL_CATALOGS = (150, 40, 10)  # products
_TIDY_SHOPS = ((300, 1), (100, 3), (12, 8))  # products, and how many such shops
_WHOLE_WEIGHT, _SHORT_WEIGHT, _SMALL_WEIGHT, _MADE_UP_WEIGHT, _MIXED_IN = 1_500, 0.5, 0.2, 0.3, 0.06
_LEAST_LOG_ODDS = -7
_ROUNDS = 120
_SETTINGS = {"learning_rate": 0.11, "num_leaves": 12, "lambda_l2": 50, "min_data_in_leaf": 100, "feature_fraction": 0.5}
_SCORE, _COMPETITION = (WEIGHING_FEATURES.columns[name] for name in ("score", "competition"))


class Example(NamedTuple):
    """One file. Arrays have a row an offer and a column a candidate."""

    features: np.ndarray
    right: np.ndarray
    kind: Literal["whole", "short", "small", "made-up"]


def examples_of(task: Path, general: Scorer) -> list[Example]:
    """From its catalog.csv and matches.csv. `general` must not have learned from them."""
    rng, everything = random.Random(0), read_catalog(task / "catalog.csv")
    labelled = read_matches(task / "matches.csv", {product.id for product in everything})
    products, offers = _cut_down(everything, labelled, rng)
    examples, made = [], LookAlikes(everything, rng)
    with TemporaryDirectory() as folder:
        model = _model(products, general, folder)
        examples.append(_example(model, offers, "whole"))
        present = [offer for offer, product_id in offers if product_id]
        mixed = [*offers, *filter(None, map(made.of, rng.sample(present, int(_MIXED_IN * len(present)) * bool(made))))]
        for size, count in _SHORT_FILES:
            examples += [_example(model, rng.sample(mixed, min(size, len(mixed))), "short") for _ in range(count)]
    for size in _SMALL_CATALOGS:
        named = sorted({id_ for _, id_ in offers if id_})
        kept = set(rng.sample(named, min(size, len(named))))
        own = [
            one for one in mixed if one.product_id in kept or (not one.product_id and rng.random() < size / len(named))
        ]
        with TemporaryDirectory() as folder:
            model = _model([one for one in products if one.id in kept], general, folder)
            examples.append(_example(model, own[: 3 * size], "small"))
    for shop, shop_offers in _tidy_shops(everything, made, rng) if made else ():
        with TemporaryDirectory() as folder:
            model = _model(shop, general, folder)
            examples.append(_example(model, shop_offers, "made-up"))
            examples += [_example(model, [one], "made-up") for one in shop_offers[::12]]
    return examples


def _cut_down(
    products: Sequence[Product], labelled: Sequence[ConfirmedOffer], rng: random.Random
) -> tuple[list[Product], list[ConfirmedOffer]]:
    """A product keeps all its offers, so that they compete as they really do. Some offers are absent."""
    lots = {product.id: rng.random() for product in products}
    offers = sorted(labelled, key=lambda one: lots.get(one.product_id) or rng.random())[:_MOST_OFFERS]
    needed = {one.product_id for one in offers}
    removed = set() if "" in needed else {id_ for id_ in sorted(needed) if rng.random() < _REMOVED}
    kept = [one for one in products if one.id in needed or lots[one.id] < _MOST_PRODUCTS / len(products)]
    offers = [ConfirmedOffer(offer, "" if id_ in removed else id_) for offer, id_ in offers]
    return [one for one in kept if one.id not in removed], offers


def _tidy_shops(
    products: Sequence[Product], made: LookAlikes, rng: random.Random
) -> Iterator[tuple[list[Product], list[ConfirmedOffer]]]:
    """Small catalogs, in which no sibling shows how fine the distinctions are, each with one seller's offers."""
    for size in (size for size, count in _TIDY_SHOPS for _ in range(count)):
        is_priced, ratio, spread = rng.random() < 0.75, math.exp(rng.gauss(0, 0.1)), rng.choice((0.04, 0.07, 0.12, 0.2))
        shop = [
            replace(one, price=(one.price or math.exp(rng.gauss(3, 1))) * is_priced or None, description="")
            for one in rng.sample(list(products), min(size, len(products)))
        ]
        offers, share = list[ConfirmedOffer](), rng.uniform(0.15, 0.6)
        for product in shop:
            if rng.random() < 0.6:
                offers.append(ConfirmedOffer(made.reworded(product, ratio, spread), product.id))
            if rng.random() < share and (other := made.of(made.reworded(product, ratio, spread))):
                offers.append(other)
        if offers:
            yield shop, offers


def _model(products: Sequence[Product], general: Scorer, folder: str) -> Model:
    return replace(Model.untrained(Store.create(Path(folder, DATABASE), products)), ranker=Ranker(general))


def _example(
    model: Model, offers: Sequence[ConfirmedOffer], kind: Literal["whole", "short", "small", "made-up"]
) -> Example:
    rows, features = model.pipeline.file(offer for offer, _ in offers).stage_inputs()
    right = np.array([model.catalog.row_of(id_) if id_ else -2 for _, id_ in offers])
    return Example(features, rows == right[:, None], kind)


def fit_stage(sources: Sequence[Sequence[Example]], seed: int = 0) -> Trees:
    """A catalog's scores are first moved as a whole, as its decoys and its absent share will move them."""
    parts = []
    for examples in sources:
        [whole] = (one for one in examples if one.kind == "whole")
        weights = {
            "whole": min(_WHOLE_WEIGHT / len(whole.right), 1),
            "short": _SHORT_WEIGHT,
            "small": _SMALL_WEIGHT,
            "made-up": _MADE_UP_WEIGHT,
        }
        real = _offset(whole)
        parts += [_data(one, weights[one.kind], real * (one.kind in ("whole", "short"))) for one in examples]
    table, sizes = np.concatenate([one.features for one in parts]), np.cumsum([0, *(len(one.weights) for one in parts)])
    owners = np.concatenate([one.owner + start for one, start in zip(parts, sizes, strict=False)])
    columns = (np.concatenate([getattr(one, name) for one in parts]) for name in ("right", "weights", "offsets"))
    data = RankingData([], table, Groups.of(owners), *columns)
    trees = booster(data, table, WEIGHING_FEATURES, _start(table), seed=seed, **_SETTINGS, **REPRODUCIBLE)
    return frozen(grow(trees, data, _ROUNDS), WEIGHING_FEATURES)


def _data(example: Example, weight: float, offset: float) -> RankingData:
    is_kept = example.features[..., _SCORE] > _LEAST_LOG_ODDS
    groups, right = Groups.of(np.nonzero(is_kept)[0]), example.right[is_kept]
    weights, offsets = np.full(is_kept.any(1).sum(), weight), np.full(len(right), offset)
    return RankingData([], example.features[is_kept], groups, right, weights, offsets)


def _start(table: np.ndarray) -> np.ndarray:
    return np.asarray(table[:, _SCORE] + table[:, _COMPETITION], float)


def _offset(example: Example) -> float:
    data = _data(example, 1, 0)
    scores = _start(data.features)
    return float(minimize_scalar(lambda offset: data.losses(scores + offset).sum(), bounds=(-6, 6), method="bounded").x)


def fit_from_the_command_line(about: str | None, fit: Callable[[dict[Path, str]], Trees]) -> None:
    """`fit` is given each catalog, with the folder of the general trees that have not seen it."""
    parser = argparse.ArgumentParser(description=about, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--rankers", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    tasks = sorted(catalogs_in(options.folders), key=lambda one: one.name)
    fit({task: str(own) for task in tasks if (own := options.rankers / task.name).is_dir()}).write(options.out)


if __name__ == "__main__":
    fit_from_the_command_line(
        __doc__,
        lambda rankers: fit_stage(
            [examples_of(task, Scorer.untrained("ranker", own)) for task, own in rankers.items()]
        ),
    )

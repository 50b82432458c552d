"""Rebuild the general ranker that ships with the package.

    python -m offermatch.training.ranker.general TASKS --out matcher/ranking/general.txt

TASKS holds a folder for each catalog, with a catalog.csv and a matches.csv. Nothing else in it is read.
"""

import argparse
import random
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from biip.checksums import gs1_standard_check_digit

from offermatch.facts.profile import parse
from offermatch.formats.reading import read_catalog, read_matches
from offermatch.ranking.evidence import FEATURES
from offermatch.ranking.vocabulary import Vocabulary
from offermatch.records import ConfirmedOffer, Product
from offermatch.retrieval.catalog import Catalog
from offermatch.training.ranker.boosting import booster, grow
from offermatch.training.ranker.invented import InventedShop
from offermatch.training.ranker.lists import Exercise, Lists, exercises

OFFERS_PER_TASK = 1_500
_BARCODED_PER_TASK = 100
_INVENTED_WEIGHT = 0.5
_ROUNDS = 300


def task_exercises(task: Path) -> list[Exercise]:
    """Half of them as a user without labels would meet them; a few with barcodes, which public data lacks."""
    products = read_catalog(task / "catalog.csv")
    matches = read_matches(task / "matches.csv", {product.id for product in products})
    rng = random.Random(0)
    offers = rng.sample(matches, min(len(matches), OFFERS_PER_TASK))
    products, barcoded = _with_barcodes(products, offers[:_BARCODED_PER_TASK], rng)
    profiles = [parse(product) for product in products]
    vocabulary = Vocabulary.of(profiles)
    with_labels = Catalog.build(products, [match for match in matches if match.product_id], profiles)
    without = Catalog.build(products, [], profiles)
    return [
        *exercises(with_labels, vocabulary, offers[::2], 0),
        *exercises(without, vocabulary, offers[1::2] + barcoded, 0),
    ]


def invented_exercises() -> list[Exercise]:
    found = []
    shops = [("latin", 15)] * 10 + [("latin", 120), ("cyrillic", 30), ("han", 20), ("han", 50)]
    for seed, (script, families) in enumerate(shops):
        shop = InventedShop(script, families, seed)
        products, barcoded = _with_barcodes(shop.products, shop.offers[::8], random.Random(seed))
        profiles = [parse(product) for product in products]
        catalog = Catalog.build(products, [], profiles)
        found += exercises(catalog, Vocabulary.of(profiles), shop.offers + barcoded, seed)
    return [exercise._replace(weight=exercise.weight * _INVENTED_WEIGHT) for exercise in found]


def fit_general(all_exercises: Iterable[Exercise], rounds: int = _ROUNDS) -> str:
    """The ranker, as LightGBM text."""
    lists = Lists.of(all_exercises)
    directions = [direction for _, direction in FEATURES.values()]
    start = np.zeros(len(lists.right))
    trees = booster(
        lists, lists.features, directions, start, learning_rate=0.08, num_leaves=16, lambda_l2=20, feature_fraction=0.2
    )
    return grow(trees, lists, rounds).model_to_string()


def _with_barcodes(
    products: Sequence[Product], offers: Sequence[ConfirmedOffer], rng: random.Random
) -> tuple[list[Product], list[ConfirmedOffer]]:
    """Invented barcodes, with the faults of real ones: missing, shared, new, or copied from another product."""

    def barcode() -> str:
        digits = f"952{rng.randrange(10**9):09}"
        return f"{digits}{gs1_standard_check_digit(digits)}"

    ordered = sorted(products, key=lambda product: product.title.casefold())
    barcodes, neighbours = {}, {}
    for previous, product in zip([ordered[-1], *ordered], ordered, strict=False):
        neighbours[product.id] = previous.id
        barcodes[product.id] = (
            barcodes.get(previous.id, "") if rng.random() < 0.03 else barcode() * (rng.random() < 0.85)
        )
    barcoded = []
    for offer, product_id in offers:
        own, sibling = barcodes.get(product_id), barcodes.get(neighbours.get(product_id, ""))
        gtin = rng.choices([own, sibling, barcodes[rng.choice(ordered).id], None], [93, 2, 1, 4])[0] or barcode()
        words = offer.title.split()
        if gtin == own and rng.random() < 0.4:  # sellers who give a barcode often write little else
            offer = replace(offer, title=" ".join(words[: rng.randint(2, 3)]))
        barcoded.append(ConfirmedOffer(replace(offer, gtin=gtin), product_id))
    return [replace(product, gtin=barcodes[product.id]) for product in products], barcoded


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    real = [
        exercise for file in sorted(options.tasks.glob("*/matches.csv")) for exercise in task_exercises(file.parent)
    ]
    options.out.write_text(fit_general(real + invented_exercises()))


if __name__ == "__main__":
    main()

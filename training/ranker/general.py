"""Rebuild the general ranker and pair classifier that ship with the package.

    python -m offermatch.training.ranker.general FOLDER [FOLDER ...] --out matcher/model/ranking/general

Each holds a folder for each catalog, with a catalog.csv and a matches.csv. Nothing else in them is read.
The same files and library versions give the same trees, byte for byte; provenance.json records both.
"""

import argparse
import json
import platform
import random
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np
from biip.checksums import gs1_standard_check_digit

from offermatch.core.records import ConfirmedOffer, Product
from offermatch.io.reading import as_offer, read_catalog, read_matches
from offermatch.model.calibration.odds import USUAL_ABSENT
from offermatch.model.ranking.features import MATCH_FEATURES
from offermatch.model.ranking.scorer import Scorer
from offermatch.store.directory import checksum
from offermatch.training.ranker.boosting import REPRODUCIBLE, booster, frozen, grow
from offermatch.training.ranker.dictionary import with_dictionary
from offermatch.training.ranker.duplicates import with_duplicates
from offermatch.training.ranker.general_pairs import fit_general_pairs, known_pairs
from offermatch.training.ranker.made_up_languages import LANGUAGES, translated
from offermatch.training.ranker.network import fit_network
from offermatch.training.ranker.prevalence import as_sampled
from offermatch.training.ranker.ranking_data import LabelledCatalog, QueryGroup, RankingData, query_groups
from offermatch.training.ranker.synthetic_shop import SyntheticShop

# Set by hand; the `accuracy` benchmark shows a change.
OFFERS_PER_TASK = 1_500
_BARCODED_PER_TASK, _SIBLINGS_PER_TASK, _FOREIGN_PER_LANGUAGE = 100, 200, 100
_ABSENT_SHARE = 0.5  # made up by hiding products, where a task has no absent offers of its own
_CANDIDATES = 8
_SYNTHETIC_WEIGHT = 0.5
# The share of products with duplicates, and how many products.
_SHAPES = ((0.02, 2_500), (0.15, 1_500), (0.25, 2_500), (0.5, 900), (1.0, 200))
_LIBRARIES = ("lightgbm", "numpy", "scipy", "regex", "tokenizers", "torch")
_OTHER_FILES = ("provenance", "weighing", "context")  # the last two are made by the modules of those names
_ROUNDS = 300
_SETTINGS = {"learning_rate": 0.12, "num_leaves": 16, "lambda_l2": 20, "feature_fraction": 0.2, **REPRODUCIBLE}


class TrainingSet(NamedTuple):
    """What one source teaches."""

    groups: list[QueryGroup]
    catalogs: list[list[QueryGroup]]  # the pairs of each; with duplicates, from very few to very many


def task_training_set(task: Path) -> TrainingSet:
    """Half of the offers as a user without labels would meet them; a few with barcodes, which public data lacks."""
    plain = read_catalog(task / "catalog.csv")
    labelled = read_matches(task / "matches.csv", {product.id for product in plain})
    matches, rng = [match for match in labelled if match.product_id], random.Random(0)
    offers = rng.sample(matches, min(len(matches), OFFERS_PER_TASK))
    absent = [match for match in labelled if not match.product_id][:OFFERS_PER_TASK]
    products, barcoded = _with_barcodes(plain, offers, rng)
    share = USUAL_ABSENT if absent else _ABSENT_SHARE
    _, taught = with_dictionary(LabelledCatalog.of(products, matches), products)
    groups = list(query_groups(taught, offers[::2] + absent[::2], 0, share))
    unlabelled = offers[1::2] + absent[1::2] + barcoded[:_BARCODED_PER_TASK]
    bare = LabelledCatalog.of(products, [])
    groups += query_groups(bare, unlabelled, 0, share)
    made_up = _siblings(bare, plain, rng), _foreign(bare, plain, offers)
    groups = [_nearest(group) for source in (groups, *made_up) for group in as_sampled(source)]
    shapes = [with_duplicates(plain, matches, *shape, seed) for seed, shape in enumerate(_SHAPES)]
    shapes.append(with_duplicates(products, barcoded, 0.4, _BARCODED_PER_TASK, seed=0))
    return TrainingSet(groups, list(map(known_pairs, shapes)))


def _siblings(catalog: LabelledCatalog, products: Sequence[Product], rng: random.Random) -> list[QueryGroup]:
    """A product's own title, as an offer, with the product and without it. Its siblings are then absent near twins."""
    sample = rng.sample(products, min(len(products), _SIBLINGS_PER_TASK))
    offers = [ConfirmedOffer(replace(as_offer(one), description="", price=None), one.id) for one in sample]
    covers = [MATCH_FEATURES.columns[name] for name in ("offer_cover", "product_cover")]
    return [
        group._replace(weight=group.weight * _SYNTHETIC_WEIGHT)
        for group in query_groups(catalog, offers, 0, _ABSENT_SHARE)
        # Public catalogs hold duplicates. Where no word differs, the label is not believed.
        if not (group.is_absent and (group.features[:, covers] == 1).all(1).any())
    ]


def _foreign(catalog: LabelledCatalog, plain: Sequence[Product], offers: Sequence[ConfirmedOffer]) -> list[QueryGroup]:
    foreign = []
    for number, language in enumerate(LANGUAGES):
        foreign += translated(offers[number :: len(LANGUAGES)][:_FOREIGN_PER_LANGUAGE], plain, language)
    return [group._replace(weight=group.weight * _SYNTHETIC_WEIGHT) for group in query_groups(catalog, foreign, 0)]


def _nearest(group: QueryGroup) -> QueryGroup:
    """The distant candidates teach little, and would double the time."""
    columns = [MATCH_FEATURES.columns[name] for name in ("known_ngrams", "barcode_agrees", "bridge")]
    is_foreign = not np.isnan(group.features[:, columns[-1]]).all()  # then the right one is often far down
    order = np.argsort(-np.nansum(group.features[:, columns], 1), kind="stable")
    return group.among(order[: _CANDIDATES * (1 + is_foreign)].tolist())


def synthetic_training_set() -> TrainingSet:
    sources = TrainingSet([], [])
    shops = [("latin", 15)] * 10 + [("latin", 120), ("cyrillic", 30), ("han", 20), ("han", 50)]
    shops += [("thai", 30), ("thai", 80)]
    for seed, (script, families) in enumerate(shops):
        shop = SyntheticShop(script, families, seed)
        products, barcoded = _with_barcodes(shop.products, shop.offers[::8], random.Random(seed))
        found = query_groups(LabelledCatalog.of(products, []), shop.offers + barcoded, seed)
        sources.groups.extend(_nearest(one)._replace(weight=one.weight * _SYNTHETIC_WEIGHT) for one in found)
        for share in (0.1, 0.5):
            listed, offers = (products, shop.offers + barcoded) if share > 0.1 else (shop.products, shop.offers)
            known = with_duplicates(listed, offers, share, len(products), seed)
            sources.catalogs.append(known_pairs(known))
    return sources


def fit_general_ranker(groups: Sequence[QueryGroup], seed: int = 0) -> Scorer:
    data, settings = RankingData.of(groups), {**_SETTINGS, "seed": seed}
    trees = grow(booster(data, data.features, MATCH_FEATURES, np.zeros(len(data.right)), **settings), data, _ROUNDS)
    return Scorer(frozen(trees, MATCH_FEATURES), network=fit_network(groups, seed).frozen(MATCH_FEATURES))


def write_general(sources: Sequence[TrainingSet], folder: Path) -> None:
    """Fit and write the folder that `TrainingConfig.general_ranker` can name."""
    ranker = fit_general_ranker([group for source in sources for group in source.groups])
    pairs = fit_general_pairs([group for source in sources for known in source.catalogs for group in known])
    folder.mkdir(parents=True, exist_ok=True)
    pairs.write_general(folder, "pairs")
    ranker.write_general(folder, "ranker")


def _with_barcodes(
    products: Sequence[Product], offers: Sequence[ConfirmedOffer], rng: random.Random
) -> tuple[list[Product], list[ConfirmedOffer]]:
    """Synthetic barcodes, with the faults of real ones: missing, shared, new, or copied from another product."""

    def barcode() -> str:
        digits = f"952{rng.randrange(10**9):09}"
        return f"{digits}{gs1_standard_check_digit(digits)}"

    ordered = sorted(products, key=lambda product: product.title.casefold())
    barcodes: dict[str, str] = {}
    neighbours = {}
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


def catalogs_in(folders: Sequence[Path]) -> list[Path]:
    return [file.parent for folder in folders for file in sorted(folder.glob("*/matches.csv"))]


def provenance(tasks: Sequence[Path], folder: Path) -> dict[str, object]:
    """What the trees in `folder` were built from, with a SHA-256 of each file."""
    inputs = [task / name for task in tasks for name in ("catalog.csv", "matches.csv")]
    return {
        "inputs": {"/".join(file.resolve().parts[-3:]): checksum(file) for file in inputs},
        "versions": {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES},
        "machine": platform.machine(),
        "trees": {file.name: checksum(file) for file in sorted(folder.iterdir()) if file.stem not in _OTHER_FILES},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    tasks = catalogs_in(options.folders)
    write_general([*map(task_training_set, tasks), synthetic_training_set()], options.out)
    (options.out / "provenance.json").write_text(json.dumps(provenance(tasks, options.out), indent=1) + "\n")


if __name__ == "__main__":
    main()

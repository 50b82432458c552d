"""One task's files. Only the scoring methods read a truth file."""

import csv
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks.results import Row, percent
from offermatch.core.errors import InputError
from offermatch.core.records import ConfirmedOffer, Match, Offer, Product
from offermatch.io.reader import record_cells
from offermatch.io.reading import read_catalog, read_matches, read_offers, read_products
from offermatch.training.evaluation import metrics

FILES = ("catalog.csv", "offers.csv", "offers-truth.csv")


@dataclass(frozen=True)
class Task:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def has_records(self) -> bool:
        return (self.folder / "records.csv").is_file() and (self.folder / "records-truth.csv").is_file()

    @cached_property
    def products(self) -> list[Product]:
        return read_catalog(self.folder / "catalog.csv")

    @cached_property
    def matches(self) -> list[ConfirmedOffer]:
        file = self.folder / "matches.csv"
        matches = read_matches(file, {product.id for product in self.products}) if file.is_file() else []
        return [match for match in matches if match.product_id]

    @cached_property
    def offers(self) -> list[Offer]:
        return list(read_offers(self.folder / "offers.csv"))

    @cached_property
    def records(self) -> list[Product]:
        return read_products(self.folder / "records.csv")

    def offers_truth(self) -> list[Row]:
        """`product_id` and `kind`, in the order of the offers."""
        return self._truth("offers", [offer.id for offer in self.offers])

    def score_matches(self, matches: Iterable[Match]) -> Row:
        answers = [
            metrics.Answer.of(match, truth["product_id"], truth["kind"])
            for match, truth in zip(matches, self.offers_truth(), strict=True)
        ]
        return {name: percent(value) for name, value in metrics.figures(answers).items()}

    def score_clusters(self, clusters: Iterable[Hashable]) -> Row:
        """`clusters` names each record's."""
        return pairwise_scores(clusters, (row["cluster"] for row in self.records_truth()))

    def records_truth(self) -> list[Row]:
        """`cluster`, and perhaps `family`, in the order of the records."""
        return self._truth("records", [record.id for record in self.records])

    def _truth(self, name: str, ids: list[str]) -> list[Row]:
        with (self.folder / f"{name}-truth.csv").open(encoding="utf-8-sig", newline="") as stream:
            truth = {row["id"]: row for row in csv.DictReader(stream)}
        if truth.keys() != set(ids):
            raise InputError(f"{self.folder}: {name}.csv and {name}-truth.csv do not hold the same ids.")
        return [truth[id_] for id_ in ids]


def pairwise_scores(found: Iterable[Hashable], true: Iterable[Hashable]) -> Row:
    """In percent, over all pairs of records."""
    both = list(zip(found, true, strict=True))
    products = Counter(cluster for cluster, _ in set(both))
    mixed = percent(metrics.mean(products[cluster] > 1 for cluster, _ in both))
    return {**f1_scores(*(_pairs(clusters) for clusters in (both, *zip(*both, strict=True)))), "wrongly_merged": mixed}


def f1_scores(right: int, found: int, true: int) -> Row:
    shares = {"precision": (right, found), "recall": (right, true), "f1": (2 * right, found + true)}
    return {name: percent(part / whole if whole else None) for name, (part, whole) in shares.items()}


def _pairs(clusters: Iterable[Hashable]) -> int:
    return sum(size * (size - 1) // 2 for size in Counter(clusters).values())


def labelled_rows(matches: Iterable[ConfirmedOffer]) -> list[Mapping[str, object]]:
    """As `train` takes them."""
    return [{**record_cells(offer), "product_id": product_id} for offer, product_id in matches]

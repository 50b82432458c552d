"""The products and their confirmed offers, searchable by n-grams and barcodes."""

from collections import defaultdict
from collections.abc import Container, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from offermatch.facts.barcodes import parse_barcodes
from offermatch.facts.profile import Profile, parse
from offermatch.records import ConfirmedOffer, Product
from offermatch.retrieval.ngrams import NgramIndex, TermWeights

BY_TITLE = 14
_BY_CONFIRMED_OFFERS = 6
_CONFIRMED_SEARCHED = 32
_BY_BARCODE = 10
_PROFILES_KEPT = 50_000


class Found(NamedTuple):
    """A candidate, and how it was found."""

    row: int
    cosine: float  # of n-grams
    confirmed: list[tuple[int, float]]  # its confirmed offers that are near, and their cosines; nearest first
    barcode_holders: int  # how many products have the offer's barcode, if this one has it


class Catalog:
    def __init__(
        self,
        products: list[Product],
        confirmed: list[ConfirmedOffer],
        weights: TermWeights,
        product_vectors: sparse.csr_array,
        confirmed_vectors: sparse.csr_array,
    ) -> None:
        self.products, self.confirmed = products, confirmed
        self.rows = {product.id: row for row, product in enumerate(products)}
        self.weights = weights
        self._products, self._confirmed = NgramIndex(product_vectors), NgramIndex(confirmed_vectors)
        self.profile = lru_cache(_PROFILES_KEPT)(lambda row: parse(products[row]))
        self.confirmed_profile = lru_cache(_PROFILES_KEPT)(lambda row: parse(confirmed[row].offer))

    @classmethod
    def build(cls, products: list[Product], confirmed: list[ConfirmedOffer], profiles: Sequence[Profile]) -> Self:
        """`profiles` are those of the products."""
        offers = [parse(match.offer) for match in confirmed]
        weights = TermWeights.fit(profiles, offers)
        return cls(products, confirmed, weights, weights.vectorize(profiles), weights.vectorize(offers))

    @cached_property
    def _barcodes(self) -> dict[str, list[int]]:
        holders = defaultdict(list)
        for row, product in enumerate(self.products):
            for barcode in parse_barcodes(product.gtin):
                holders[barcode].append(row)
        return dict(holders)

    def candidates(
        self,
        offers: Sequence[Profile],
        also: Sequence[np.ndarray] | None = None,
        hidden: Sequence[Container[int]] | None = None,
        count: int = BY_TITLE,
    ) -> list[list[Found]]:
        """For each offer, the products that any index proposes.

        `also` holds the rows that the encoder proposes. `hidden` holds confirmed offers to pass over, so that
        training never finds an offer through itself.
        """
        if not offers:
            return []
        queries = self.weights.vectorize(offers)
        by_title = self._products.search(queries, count)
        by_offers = self._confirmed.search(queries, _CONFIRMED_SEARCHED)
        offer_cosines = self._confirmed.cosines(queries, by_offers)
        rows, near, holders = [], [], []
        for number, offer in enumerate(offers):
            confirmed: dict[int, list[tuple[int, float]]] = defaultdict(list)
            for row, cosine in zip(by_offers[number].tolist(), offer_cosines[number].tolist(), strict=True):
                if hidden is None or row not in hidden[number]:
                    confirmed[self.rows[self.confirmed[row].product_id]].append((row, cosine))
            by_barcode = sorted({row for barcode in offer.barcodes for row in self._barcodes.get(barcode, ())})
            proposed = [*by_title[number], *list(confirmed)[:_BY_CONFIRMED_OFFERS], *by_barcode[:_BY_BARCODE]]
            rows.append(np.array(list(dict.fromkeys([*proposed, *(also[number] if also else ())])), dtype=np.int64))
            near.append(confirmed)
            holders.append(dict.fromkeys(by_barcode, len(by_barcode)))
        return [
            [
                Found(row, cosine, near[number].get(row, []), holders[number].get(row, 0))
                for row, cosine in zip(rows[number].tolist(), cosines.tolist(), strict=True)
            ]
            for number, cosines in enumerate(self._products.cosines(queries, rows))
        ]

    def save_indexes(self, folder: Path) -> None:
        np.savez(folder / "terms.npz", terms=self.weights.terms, weights=self.weights.weights)
        sparse.save_npz(folder / "product-ngrams.npz", self._products.documents, compressed=False)
        sparse.save_npz(folder / "offer-ngrams.npz", self._confirmed.documents, compressed=False)

    @classmethod
    def load(cls, products: list[Product], confirmed: list[ConfirmedOffer], folder: Path) -> Self:
        with np.load(folder / "terms.npz") as saved:
            weights = TermWeights(saved["terms"], saved["weights"])
        vectors = (sparse.load_npz(folder / name) for name in ("product-ngrams.npz", "offer-ngrams.npz"))
        return cls(products, confirmed, weights, *vectors)

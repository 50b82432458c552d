"""The products by what their titles mean, for offers in another language."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from offermatch._native import NgramIndex
from offermatch.core.records import Offer
from offermatch.model.encoding.multilingual import MultilingualEncoder
from offermatch.model.retrieval.cells import Vectors

# Set by hand; the `languages` benchmark shows a change.
_SEARCHED = 150


class Meanings(NamedTuple):
    """Nearness is a cosine, in standard deviations of unrelated records' cosines."""

    encoder: MultilingualEncoder
    products: Vectors

    def of_offers(self, offers: Sequence[Offer], packed: Sequence[bytes], ngrams: NgramIndex) -> np.ndarray:
        """Encoding is slow. An offer gets NaN if the catalog has its barcode or most of its words, which say more."""
        asked = [row for row, one in enumerate(packed) if ngrams.is_foreign(one) and not ngrams.holders(one)]
        vectors = np.full((len(offers), len(self.encoder.mean)), np.nan, np.float32)
        vectors[asked] = self.encoder.encode([offers[row] for row in asked])
        return vectors

    def nearest(self, vectors: np.ndarray) -> list[list[tuple[int, float]]]:
        """For each, rows and their nearness, nearest first."""
        found: list[list[tuple[int, float]]] = [[] for _ in vectors]
        asked = np.flatnonzero(~np.isnan(vectors[:, 0]))
        for place, rows in zip(asked, self.products.search(vectors[asked], _SEARCHED), strict=True):
            found[place] += zip(rows, self.nearness(np.array(rows, int), vectors[place]).tolist(), strict=True)
        return found

    def nearness(self, rows: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        return np.asarray((self.products.vectors(rows) * vectors).sum(1) / self.encoder.spread)

"""The retrieval stage: for a batch of offers, a table of the products that each could be."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Self

import numpy as np

from offermatch import _native
from offermatch.core.records import Offer
from offermatch.facts.glossary import USUAL, Glossary
from offermatch.facts.parsing import pack
from offermatch.model.encoding.encoder import Encoder
from offermatch.model.retrieval.cells import Vectors
from offermatch.model.retrieval.meanings import Meanings
from offermatch.model.retrieval.ngrams import NgramIndexes
from offermatch.runtime.parallel import turn

BY_TITLE = 14
BY_ENCODER = 5

Rows = Sequence[Sequence[int]]  # for each offer


@dataclass(frozen=True)
class Queries:
    """A batch of offers, ready to be searched for."""

    offers: Sequence[Offer]
    packed: list[bytes]
    vectors: np.ndarray | None  # the encoder's
    excluded: Rows  # products that a person ruled out
    hidden: Rows  # confirmed offers to pass over, so that training never finds an offer through itself

    @classmethod
    def of(
        cls,
        offers: Sequence[Offer],
        encoder: Encoder | None = None,
        excluded: Rows = (),
        hidden: Rows = (),
        glossaries: Iterable[Glossary] = repeat(USUAL),
    ) -> Self:
        """Each offer is read by its own of the `glossaries`."""
        vectors, nothing = encoder.encode(offers) if encoder else None, [()] * len(offers)
        with turn():
            packed = list(map(pack, offers, glossaries, repeat(True)))
        return cls(offers, packed, vectors, excluded or nothing, hidden or nothing)


@dataclass(frozen=True)
class Candidates:
    """A row for each product that an offer could be, in the order of the offers. `candidates["row"]` is a column.

    offer             the offer's position in the batch
    row               the product's row in the catalog
    ngram_cosine      between the offer and the product
    confirmed         the rows of the product's nearest confirmed offers, padded with -1
    confirmed_cosine  between the offer and the first of those
    barcode_holders   how many products have the offer's barcode, if this one has it
    bridge            for a foreign offer, the cosine by what other languages keep; otherwise NaN
    meaning           the nearness by the multilingual encoder, where it was asked; otherwise NaN
    """

    queries: Queries
    table: np.ndarray
    encoder_cosine: np.ndarray  # zero without an encoder

    def __getitem__(self, name: str) -> np.ndarray:
        return self.table[name]

    def among(self, kept: np.ndarray) -> Self:
        return type(self)(self.queries, self.table[kept], self.encoder_cosine[kept])


def retrieve(
    queries: Queries,
    ngrams: NgramIndexes,
    vectors: Vectors | None = None,
    meanings: Meanings | None = None,
    by_title: int = BY_TITLE,
    prune: bool = True,
) -> Candidates:
    """The candidates come from the n-grams of products and confirmed offers, from barcodes, and from the encoders.

    Pruning cuts the distant ones before the costly features. Training keeps them, since it hides the nearest.
    """
    encoded, sources = queries.vectors, list[Rows]()
    if vectors is not None and encoded is not None:
        sources.append(vectors.search(encoded, BY_ENCODER, vectors.matching_beam))
    meant: list[list[tuple[int, float]]] = [[]] * len(queries.packed)
    if meanings:
        multilingual = meanings.of_offers(queries.offers, queries.packed, ngrams.products)
        meant = meanings.nearest(multilingual)
    asked = [
        _native.Query(packed, proposed, nearest, excluded, hidden)
        for packed, nearest, excluded, hidden, *proposed in zip(
            queries.packed, meant, queries.excluded, queries.hidden, *sources, strict=True
        )
    ]
    table = _native.retrieve(asked, by_title, prune, ngrams.products, ngrams.confirmed, ngrams.owners)
    if meanings:
        table["meaning"] = meanings.nearness(table["row"], multilingual[table["offer"]])
    if vectors is None or encoded is None:
        return Candidates(queries, table, np.zeros(len(table)))
    return Candidates(queries, table, np.einsum("ij,ij->i", vectors.vectors(table["row"]), encoded[table["offer"]]))

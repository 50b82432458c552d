"""The products and their confirmed offers, searchable by n-grams and barcodes."""

import os
import zlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from offermatch._native import Draft, NgramIndex, Shard, Tally, inverse_norms
from offermatch.core.labels import key_of
from offermatch.core.records import ConfirmedOffer, Product, Record
from offermatch.facts.glossary import USUAL, Glossary
from offermatch.facts.parsing import pack
from offermatch.model.retrieval.arrays import Arrays, let_go, mapped_arrays, mapped_shards, save_arrays, shard_folder
from offermatch.runtime.parallel import batched

NO_OWNER = -1
PRODUCTS, _CONFIRMED = "products", "confirmed"  # how their files' names begin
_READ_BY_ROW = 2**25  # bytes: the rows of a larger file are read one by one
_DRAFTED = 2_000  # records at a time
_TALLIED = 250_000  # records' worth of counts at a time

Drafted = tuple[Arrays, Arrays]  # what `Draft.finish` gives


def packed(records: Iterable[Record | None], glossary: Glossary = USUAL) -> list[bytes]:
    """None keeps a row's place."""
    return [pack(record, glossary) if record else b"" for record in records]


def open_shard(arrays: Arrays, number: int, shards: int) -> Shard:
    shard = Shard(arrays, number, shards)
    for array, read_from in ((arrays["packed"], shard.read_packed_from), (arrays["terms"], shard.read_terms_from)):
        if isinstance(array, np.memmap) and array.filename and array.nbytes > _READ_BY_ROW:
            read_from(os.fsencode(array.filename), array.offset)
    return shard


class IndexArrays(NamedTuple):
    """An n-gram index as it was built. Unlike the index itself, this can be saved, or sent to another process."""

    statistics: Arrays  # of all shards together
    shards: list[Arrays]

    @classmethod
    def of(cls, records: Sequence[bytes], products: "IndexArrays | None" = None) -> Self:
        """In one shard. Offers take the weights of `products`."""
        draft = Draft(counts_words=not products)
        for batch in batched(records, _DRAFTED):
            draft.add(batch)
        return cls.of_drafts([draft.finish()], products)

    @classmethod
    def of_drafts(cls, drafts: Sequence[Drafted], products: "IndexArrays | None" = None) -> Self:
        tally, counts = Tally(), [counts for _, counts in drafts]
        parts = 1 + sum(int(own["filled"][0]) for own in counts) // _TALLIED
        for part in range(parts):
            tally.add(counts, part, parts)
            let_go(*counts)
        unweighed = cls(tally.finish(), [shard for shard, _ in drafts])
        return cls(unweighed.statistics, unweighed.weighed_by((products or unweighed).statistics).shards)

    def weighed_by(self, statistics: Arrays) -> Self:
        """Which must have all of its terms."""
        shards = []
        for shard in self.shards:
            shards.append({**shard, "inverse_norms": inverse_norms(shard, statistics)})
            let_go(shard)
        return type(self)(statistics, shards)

    def opened(self, products: NgramIndex | None = None) -> NgramIndex:
        shards = [open_shard(arrays, number, len(self.shards)) for number, arrays in enumerate(self.shards)]
        return NgramIndex(self.statistics, shards, products)

    def save(self, folder: Path, name: str) -> None:
        save_arrays(self.statistics, folder, name)
        for number, arrays in enumerate(self.shards):
            save_arrays(arrays, shard_folder(folder, number), name)

    @classmethod
    def load(cls, folder: Path, name: str, shards: int) -> Self:
        return cls(mapped_arrays(folder, name), mapped_shards(folder, name, shards))


class NgramIndexes:
    """`owners` gives each confirmed offer's product. Words keep the weights that they had when this was built."""

    def __init__(self, products: IndexArrays, confirmed: IndexArrays, owners: np.ndarray) -> None:
        self._products, self._confirmed, self.owners, self.shards = products, confirmed, owners, len(products.shards)
        self.products = products.opened()
        self.confirmed = confirmed.opened(self.products)

    @classmethod
    def build(cls, products: IndexArrays, confirmed: Sequence[bytes], owners: Sequence[int] | np.ndarray) -> Self:
        return cls(products, IndexArrays.of(confirmed, products), np.array(owners, np.int32))

    @classmethod
    def of(cls, products: Sequence[Product], confirmed: Sequence[ConfirmedOffer], glossary: Glossary = USUAL) -> Self:
        rows = {product.id: row for row, product in enumerate(products)}
        owners = [rows.get(match.product_id, NO_OWNER) for match in confirmed]
        offers = packed((offer if product_id else None for offer, product_id in confirmed), glossary)
        return cls.build(IndexArrays.of(packed(products, glossary)), offers, owners)

    @cached_property
    def counts_key(self) -> int:
        """Of the counts that weigh terms and words."""
        return key_of(repr([zlib.crc32(array.data) for _, array in sorted(self._products.statistics.items())]))

    def with_products(self, products: IndexArrays) -> Self:
        """The same confirmed offers, under the weights of these."""
        confirmed = [*map(self.confirmed.packed, range(len(self.confirmed)))]
        return self.build(products, confirmed, self.owners[: len(confirmed)])

    def with_confirmed(self, confirmed: Sequence[bytes], owners: Sequence[int]) -> Self:
        """The same products, as they were built."""
        return self.build(self._products, confirmed, owners)

    def let_go(self) -> None:
        """Of the pages that searches have touched, when none will follow for a while."""
        let_go(self._products.statistics, *self._products.shards)

    def add_confirmed(self, offer: bytes) -> None:
        if len(self.owners) == len(self.confirmed):
            self.owners = np.pad(self.owners, (0, len(self.owners) + 1), constant_values=NO_OWNER)
        self.confirmed.put(len(self.confirmed), offer)

    def save(self, folder: Path) -> None:
        """As it was built."""
        np.save(folder / "owners.npy", self.owners)
        self._products.save(folder, PRODUCTS)
        self._confirmed.save(folder, _CONFIRMED)

    @classmethod
    def load(cls, folder: Path, shards: int) -> Self:
        products, confirmed = IndexArrays.load(folder, PRODUCTS, shards), IndexArrays.load(folder, _CONFIRMED, 1)
        return cls(products, confirmed, np.load(folder / "owners.npy"))

"""The live catalog: indexes that follow the database's log of changes, whichever thread or process wrote it."""

import logging
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from offermatch.encoding.encoder import Encoder
from offermatch.facts.barcodes import parse_barcodes
from offermatch.facts.glossary import Glossary
from offermatch.facts.parsing import parse
from offermatch.locks import SharedLock
from offermatch.records import Offer, Product, text_of
from offermatch.retrieval.ngrams import NO_OWNER, packed
from offermatch.store import labels, products
from offermatch.store.database import changes_since
from offermatch.store.directory import INDEXES
from offermatch.store.indexes import Indexes
from offermatch.store.store import Store

_LOG = logging.getLogger("offermatch")
_SHORTEST_BARCODE = 8
_REMEMBERED = 30_000  # products
# Changes lie beside the built indexes until there are this many, or one for every 20 rows. Rebuilding then costs a
# constant a change. Every start replays them, so a start rebuilds sooner.
_FEWEST_FOLDED, _MOST_REPLAYED = 100, 2_000


class Catalog:
    def __init__(self, store: Store, encoder: Encoder, glossary: Glossary, indexes: Indexes | None = None) -> None:
        database = store.database
        self.store, self._database, self._encoder, self.glossary = store, database, encoder, glossary
        self._lock, self._updating = SharedLock(), threading.RLock()
        self._remembered: dict[int, Product] = {}
        saved = indexes or Indexes.load(self._folder, database, encoder)
        if saved is None:
            _LOG.warning("%s: the indexes are missing, stale or damaged, and are built again.", self._folder.parent)
        self._indexes = saved or Indexes.build(database, encoder, glossary)
        self._built = self._indexes.version
        if saved is None:
            self._keep()
        self.update(_MOST_REPLAYED)

    @property
    def _folder(self) -> Path:
        return self._database.file.with_name(INDEXES)

    @contextmanager
    def indexes(self) -> Iterator[Indexes]:
        """With every change so far, and none while the block runs."""
        if self._database.version() != self._indexes.version:
            self.update()
        with self._lock.shared():
            yield self._indexes

    def update(self, most_unfolded: float = np.inf) -> None:
        with self._updating:
            if not self._database.has_passed(self._indexes.version):  # a backup was copied over the database
                self._start_again()
            if self._database.version() != self._indexes.version:
                self._replay()
            limit = min(max(_FEWEST_FOLDED, len(self._indexes.vectors) / 20), most_unfolded)
            if self._indexes.version.number - self._built.number > limit:
                self._fold()
                self._keep()

    def _start_again(self) -> None:
        indexes = Indexes.build(self._database, self._encoder, self.glossary)
        with self._lock.exclusive():
            self._indexes, self._built, self._remembered = indexes, indexes.version, {}
        self._keep()

    def _replay(self) -> None:
        indexes = self._indexes
        ngrams, vectors, meanings = indexes.ngrams, indexes.vectors, indexes.meanings
        with self._database.reading() as sql:
            version, changed = self._database.version(), changes_since(sql, indexes.version, "product")
            added = [product for product, _ in products.from_row(sql, len(vectors))]
            removed, decided = products.removed_among(sql, changed), labels.after(sql, len(ngrams.confirmed))
            owners = labels.owners(sql, changes_since(sql, indexes.version, "decision"), changed)
        encoded, records = self._encoder.encode_products(added, ()), packed(added, self.glossary)
        offers = packed((one.offer if one.kind == "confirm" else None for one in decided), self.glossary)
        first, meant = len(vectors), meanings.encoder.encode(added) if meanings else encoded[:0]
        with self._lock.exclusive():
            for row, (vector, record) in enumerate(zip(encoded, records, strict=True), first):
                if row == len(ngrams.products):  # an interrupted replay may have come this far
                    ngrams.products.add(record)
                if meanings and row == len(meanings.products):
                    meanings.products.add(meant[row - first])
                vectors.add(vector)
            for row in removed:
                ngrams.products.remove(row)
                vectors.remove(row)
                if meanings:
                    meanings.products.remove(row)
            for offer in offers:
                ngrams.add_confirmed(offer)
            for number, owner in owners.items():
                ngrams.owners[number - 1] = NO_OWNER if owner is None else owner
            indexes.version = version

    def _fold(self) -> None:
        ngrams = self._indexes.ngrams.rebuilt()
        with self._lock.exclusive():
            self._indexes.ngrams, self._built = ngrams, self._indexes.version

    def _keep(self) -> None:
        if not self._database.is_replaced():
            with suppress(OSError):  # read-only or full: the next start does the work again
                self._indexes.save(self._folder, self._encoder)

    @contextmanager
    def held_still(self) -> Iterator[Indexes]:
        """For a copy: indexes that can be saved, and a database that this process leaves alone meanwhile."""
        with self._updating:
            self.update()
            if self._built != self._indexes.version:
                self._fold()
            with self._database.reading():
                yield self._indexes

    def at_rows(self, rows: Collection[int]) -> dict[int, Product]:
        remembered = self._remembered
        if missing := [row for row in rows if row not in remembered]:
            with self._database.reading() as sql:
                remembered.update(products.at_rows(sql, missing))
            if len(remembered) > _REMEMBERED:
                self._remembered = {}
        return {row: remembered[row] for row in rows}

    def product(self, product_id: str) -> Product | None:
        row = self.row_of(product_id)
        return None if row is None else self.at_rows([row])[row]

    def row_of(self, product_id: str) -> int | None:
        with self._database.reading() as sql:
            return products.row_of(sql, product_id)

    def has_phrase(self, phrase: str) -> bool:
        """Whether a product says these words."""
        words = [token.key for token in parse(Offer(title=phrase)).tokens]
        found = ([token.key for token in parse(product).tokens] for product in self._nearest(phrase, 20))
        return any(keys[n : n + len(words)] == words for keys in found for n in range(len(keys)))

    def search(self, words: str, count: int) -> list[Product]:
        """For a person who looks a product up: by its id in any letter case, its barcode, or its title's n-grams."""
        words = words.strip()
        barcodes, is_number = parse_barcodes(words), len(words) >= _SHORTEST_BARCODE and words.isdigit()
        with self.indexes() as indexes, self._database.reading() as sql:
            named = products.rows_in_any_case(sql, words)
            holders = indexes.ngrams.products.holders(parse(Offer(title="", gtin=words)).packed)
        found = list(self.at_rows(named).values())
        found += [one for one in self.at_rows(holders).values() if barcodes & parse_barcodes(one.gtin)]
        # A long number's neighbours by n-grams have nothing to do with it.
        found += [one for one in self._nearest(words, count) if not (barcodes or is_number) or words in text_of(one)]
        return list(dict.fromkeys(found))[:count]

    def _nearest(self, words: str, count: int) -> list[Product]:
        with self.indexes() as indexes:
            rows = indexes.ngrams.products.search(parse(Offer(title=words), self.glossary).packed, count)
        return list(self.at_rows(rows).values())

    def confirmed_at(self, rows: Collection[int]) -> dict[int, Offer]:
        """The offers at these rows of the index of confirmed ones."""
        if not rows:
            return {}
        with self._database.reading() as sql:
            return {number - 1: offer for number, offer in labels.offers_of(sql, [row + 1 for row in rows]).items()}

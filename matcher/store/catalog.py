"""The live catalog: indexes that follow the database's log of changes, whichever thread or process wrote it."""

import logging
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from offermatch.encoding.encoder import Encoder
from offermatch.facts.profile import parse
from offermatch.locks import SharedLock
from offermatch.records import ConfirmedOffer, Offer, Product
from offermatch.retrieval.shelves import NO_OWNER, packed
from offermatch.store import products, verdicts
from offermatch.store.database import Database, changes_since
from offermatch.store.directory import INDEXES
from offermatch.store.indexes import Indexes

_LOG = logging.getLogger("offermatch")
_REMEMBERED = 30_000  # products
# Changes lie beside the built indexes until there are this many, or one for every 20 rows. Rebuilding then costs a
# constant a change. Every start replays them, so a start rebuilds sooner.
_FEWEST_FOLDED, _MOST_REPLAYED = 100, 2_000


class Catalog:
    def __init__(self, database: Database, encoder: Encoder, indexes: Indexes | None = None) -> None:
        self.database, self._encoder = database, encoder
        self._lock, self._updating = SharedLock(), threading.RLock()
        self._remembered: dict[int, Product] = {}
        saved = indexes or Indexes.load(self._folder, database, encoder)
        if saved is None:
            _LOG.warning("%s: the indexes are missing, stale or damaged, and are built again.", self._folder.parent)
        self._indexes = saved or Indexes.build(database, encoder)
        self._built = self._indexes.version
        if saved is None:
            self._keep()
        self.update(_MOST_REPLAYED)

    @property
    def _folder(self) -> Path:
        return self.database.file.with_name(INDEXES)

    @contextmanager
    def indexes(self) -> Iterator[Indexes]:
        """With every change so far, and none while the block runs."""
        if self.database.version() != self._indexes.version:
            self.update()
        with self._lock.shared():
            yield self._indexes

    def update(self, most_unfolded: float = np.inf) -> None:
        with self._updating:
            if not self.database.has_passed(self._indexes.version):  # a backup was copied over the database
                self._start_again()
            if self.database.version() != self._indexes.version:
                self._replay()
            limit = min(max(_FEWEST_FOLDED, len(self._indexes.vectors) / 20), most_unfolded)
            if self._indexes.version.number - self._built.number > limit:
                self._fold()
                self._keep()

    def _start_again(self) -> None:
        indexes = Indexes.build(self.database, self._encoder)
        with self._lock.exclusive():
            self._indexes, self._built, self._remembered = indexes, indexes.version, {}
        self._keep()

    def _replay(self) -> None:
        indexes = self._indexes
        shelves, vectors = indexes.shelves, indexes.vectors
        with self.database.reading() as sql:
            version, changed = self.database.version(), changes_since(sql, indexes.version, "product")
            added = [product for product, _ in products.from_row(sql, len(vectors))]
            removed, decided = products.removed_among(sql, changed), verdicts.after(sql, len(shelves.confirmed))
            owners = verdicts.owners(sql, changes_since(sql, indexes.version, "decision"), changed)
        encoded, profiles = self._encoder.encode_products(added, ()), packed(added)
        offers = packed(verdict.offer if verdict.kind == "confirm" else None for verdict in decided)
        first = len(vectors)
        with self._lock.exclusive():
            for row, (vector, profile) in enumerate(zip(encoded, profiles, strict=True), first):
                if row == len(shelves.products):  # an interrupted replay may have come this far
                    shelves.products.add(profile)
                vectors.add(vector)
            for row in removed:
                shelves.products.remove(row)
                vectors.remove(row)
            for offer in offers:
                shelves.add_confirmed(offer)
            for number, owner in owners.items():
                shelves.owners[number - 1] = NO_OWNER if owner is None else owner
            indexes.version = version

    def _fold(self) -> None:
        shelves = self._indexes.shelves.rebuilt()
        with self._lock.exclusive():
            self._indexes.shelves, self._built = shelves, self._indexes.version

    def _keep(self) -> None:
        if not self.database.is_replaced():
            with suppress(OSError):  # read-only or full: the next start does the work again
                self._indexes.save(self._folder, self._encoder)

    @contextmanager
    def held_still(self) -> Iterator[Indexes]:
        """For a copy: indexes that can be saved, and a database that this process leaves alone meanwhile."""
        with self._updating:
            self.update()
            if self._built != self._indexes.version:
                self._fold()
            with self.database.reading():
                yield self._indexes

    def at_rows(self, rows: Collection[int]) -> dict[int, Product]:
        remembered = self._remembered
        if missing := [row for row in rows if row not in remembered]:
            with self.database.reading() as sql:
                remembered.update(products.at_rows(sql, missing))
            if len(remembered) > _REMEMBERED:
                self._remembered = {}
        return {row: remembered[row] for row in rows}

    def product(self, product_id: str) -> Product | None:
        with self.database.reading() as sql:
            row = products.row_of(sql, product_id)
        return None if row is None else self.at_rows([row])[row]

    def search(self, words: str, count: int) -> list[Product]:
        """For a person who looks a product up: by its id, and by its title's n-grams."""
        with self.indexes() as indexes:
            rows = indexes.shelves.products.search(parse(Offer(title=words)).packed, count)
        return list(dict.fromkeys(filter(None, [self.product(words.strip()), *self.at_rows(rows).values()])))[:count]

    def products(self) -> list[Product]:
        with self.database.reading() as sql:
            return [product for product, is_live in products.from_row(sql) if is_live]

    def confirmed(self) -> list[ConfirmedOffer]:
        with self.database.reading() as sql:
            return [match for match in verdicts.labelled(sql).values() if match.product_id]

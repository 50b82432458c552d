"""The live catalog: indexes that follow the database's log of changes, whichever thread or process wrote it."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from offermatch.core.errors import ModelError
from offermatch.core.records import Offer, Product, text_of
from offermatch.facts.barcodes import parse_barcodes
from offermatch.facts.parsing import pack, parse
from offermatch.model.retrieval.ngrams import NO_OWNER, packed
from offermatch.runtime.background import Background
from offermatch.runtime.locks import SharedLock
from offermatch.runtime.parallel import batched
from offermatch.store import labels, products
from offermatch.store.building import Builder, folded
from offermatch.store.database import changes_since
from offermatch.store.directory import INDEXES
from offermatch.store.indexes import UNREADABLE, Indexes
from offermatch.store.store import Store

_LOG = logging.getLogger("offermatch")
_SHORTEST_BARCODE = 8
_REMEMBERED = 30_000  # products
# Changes lie beside the built indexes until there are this many, or one for every 20 rows. Rebuilding then costs a
# constant a change. Every start replays them, so a start rebuilds sooner.
_FEWEST_FOLDED, _MOST_REPLAYED = 100, 2_000
_AT_ONCE = 64  # products that are changed while matches wait
_PATIENCE = 1.0  # seconds


class Catalog:
    def __init__(self, store: Store, builder: Builder, indexes: Indexes | None = None) -> None:
        self.store, self._database, self.builder, self.glossary = store, store.database, builder, builder.glossary
        self.encoder, self.rows_of, self.came_since = builder.encoder, store.rows_of, store.came_since
        self.labels_near, self.product_count = store.labels_near, store.product_count
        self._lock, self._updating = SharedLock(), threading.RLock()
        self._remembered: dict[int, Product] = {}
        self._updater: Background[None] | None = None
        self._hand_over: Callable[[Indexes], object] | None = None
        saved = indexes or Indexes.load(self._folder, self._database, builder.encoder)
        if saved is None:
            _LOG.warning("%s: the indexes are missing, stale or damaged, and are built again.", self._folder.parent)
        self._indexes, self._unfolded = saved or self._kept(builder.build(self._database)), 0
        self.update(max(_MOST_REPLAYED, len(self._indexes.ngrams.products) / 500))

    @property
    def _folder(self) -> Path:
        return self._database.file.with_name(INDEXES)

    @property
    def shards(self) -> int:
        return self._indexes.ngrams.shards

    def update_in_background(self) -> None:
        """From now on, matches wait only briefly for another process's changes, and then go on without the rest."""
        self._updater = self._updater or Background()

    @contextmanager
    def indexes(self) -> Iterator[Indexes]:
        """With every change so far, and none while the block runs."""
        for _ in range(2):  # an update that was under way may have begun before the last change
            if self._database.version() == self._indexes.version:
                break
            if self._updater:
                self._updater.start(self.update)
                self._updater.wait(self._updater.started + _PATIENCE - time.monotonic())
            else:
                self.update()
        with self._lock.shared():
            yield self._indexes

    def update(self, most_unfolded: float = np.inf) -> None:
        with self._updating:
            if not self._database.has_passed(self._indexes.version):  # a backup was copied over the database
                self._take(self._kept(self.builder.build(self._database)))
            if self._database.version() != self._indexes.version:
                self._replay()
            if self._unfolded > min(max(_FEWEST_FOLDED, len(self._indexes.ngrams.products) / 20), most_unfolded):
                with suppress(ModelError):  # without room for new shards, the changes stay beside the old ones
                    self._take(self._kept(folded(self._indexes)))

    def search_elsewhere(self, hand_over: Callable[[Indexes], object]) -> None:
        """`hand_over` has other processes search the shards of these indexes, and of any that take their place."""
        with self._updating:
            self._hand_over = hand_over
            hand_over(self._indexes)

    def _take(self, indexes: Indexes) -> None:
        if self._hand_over:
            self._hand_over(indexes)
        with self._lock.exclusive():
            self._indexes, self._unfolded, self._remembered = indexes, 0, {}

    def _replay(self) -> None:
        """In small steps, between which matches can run. Each is safe to repeat."""
        indexes, ngrams = self._indexes, self._indexes.ngrams
        with self._database.reading() as sql:
            version = self._database.version()
            removed, reworded, prices = products.changed_since(sql, indexes.version)
            decided = labels.after(sql, len(ngrams.confirmed))
            labelled = changes_since(sql, indexes.version, "decision")
            owners = labels.owners(sql, labelled, removed + reworded)
            self._unfolded += len(removed) + len(reworded) + len(prices) + len(labelled)
            if changes_since(sql, indexes.version, "sync"):  # it may have forgotten rows that these indexes still have
                removed = np.setdiff1d(np.arange(len(ngrams.products)), products.live_rows(sql)).tolist()
        offers = packed((one.offer if one.kind == "confirm" else None for one in decided), self.glossary)
        with self._lock.exclusive():
            for row in removed:
                indexes.remove(row)
        for batch in batched(prices, 50 * _AT_ONCE):
            with self._lock.exclusive():
                for row, price, currency in batch:
                    ngrams.products.reprice(row, price or 0.0, currency.casefold())
                self._forget(row for row, *_ in batch)
        for rows in batched(reworded, _AT_ONCE):
            self._put(rows)
        with self._lock.exclusive():
            for offer in offers:
                ngrams.add_confirmed(offer)
            for number, owner in owners.items():
                ngrams.owners[number - 1] = NO_OWNER if owner is None else owner
            indexes.version = version

    def _put(self, rows: list[int]) -> None:
        with self._database.reading() as sql:
            found = products.at_rows(sql, rows)
        listed = list(found.values())
        vectors, records = self.builder.vectors_of(listed), packed(listed, self.glossary)
        with self._lock.exclusive():
            for place, (row, record) in enumerate(zip(found, records, strict=True)):
                self._indexes.put(row, record, {name: own[place] for name, own in vectors.items()})
            self._forget(found)

    def _forget(self, rows: Iterable[int]) -> None:
        """In a new mapping, since another thread may be about to add what it read before the change."""
        remembered = self._remembered.copy()
        for row in rows:
            remembered.pop(row, None)
        self._remembered = remembered

    def _kept(self, indexes: Indexes) -> Indexes:
        if not self._database.is_replaced():
            with suppress(*UNREADABLE):  # read-only or full: the next start does the work again
                saved = indexes.save(self._folder)
                if indexes.scratch:  # which need not take up room twice
                    return Indexes.opened(saved, indexes.ngrams.shards, indexes.version, indexes.encoder)
        return indexes

    @contextmanager
    def held_still(self) -> Iterator[Indexes]:
        """For a copy: indexes that can be saved, and a database that this process leaves alone meanwhile."""
        with self._updating:
            self.update()
            if self._unfolded:
                self._take(folded(self._indexes))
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
        with self._database.reading() as sql:
            row = products.row_of(sql, products.resolved(sql, product_id))
            return None if row is None else products.at_rows(sql, [row])[row]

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
            named = products.rows_in_any_case(sql, products.resolved(sql, words))
            holders = indexes.ngrams.products.holders(pack(Offer(title="", gtin=words)))
        found = list(self.at_rows(named + holders).values())
        # A long number's neighbours by n-grams have nothing to do with it.
        found += [one for one in self._nearest(words, count) if not (barcodes or is_number) or words in text_of(one)]
        return list(dict.fromkeys(found))[:count]

    def _nearest(self, words: str, count: int) -> list[Product]:
        with self.indexes() as indexes:
            rows = indexes.ngrams.products.search(pack(Offer(title=words), self.glossary), count)
        return list(self.at_rows(rows).values())

    def confirmed_at(self, rows: Collection[int]) -> dict[int, Offer]:
        """The offers at these rows of the index of confirmed ones."""
        if not rows:
            return {}
        with self._database.reading() as sql:
            return {number - 1: offer for number, offer in labels.offers_of(sql, [row + 1 for row in rows]).items()}

"""A file's rows as listings: offers with their own cells, their link, and an identity that lasts to next week."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from offermatch.core.errors import InputError
from offermatch.core.labels import key_of, own_id, text_key
from offermatch.core.records import Offer, RowNumber
from offermatch.core.terms import Terms
from offermatch.io.names import LINK_KEYS, key
from offermatch.io.reader import Entry, Reader
from offermatch.io.sources import Source
from offermatch.io.values import as_json, as_written, text
from offermatch.jobs.feeds.options import FeedOptions
from offermatch.store.database import record_values
from offermatch.store.feeds import Listing, identity_of
from offermatch.store.store import Store


class Listings:
    """`columns` are the file's own. They, `count` and `is_update` are complete once the listings have been read."""

    def __init__(self, source: Source, options: FeedOptions, store: Store) -> None:
        self._spellings = store.spellings()
        stored = store.feeds.of_sellers([seller := self._spellings.name(text(options.seller))]).get(seller)
        currency = options.settings(stored)[0]
        self._reader = reader = Reader(source, "offers", Offer, seller, options.day, currency, options.is_partial)
        self.name, self.is_partial, self.is_update = Path(reader.table.name).name, options.is_partial, reader.is_update
        self._columns, self.count = dict.fromkeys(reader.table.columns or ()), 0
        self._repeats: Counter[int] = Counter()

    @property
    def columns(self) -> list[str]:
        return list(self._columns)

    def __iter__(self) -> Iterator[Listing]:
        for entry in self._latest():
            self.is_update |= entry.terms.is_deleted  # a file that flags what is gone does not say it by leaving it out
            yield self._listing(self.count, entry)
            self.count += 1
        if not self.count:  # an export that failed must not wipe out last week's
            raise InputError(f"{self._reader.table.name} holds no offers. Add a row for each offer, with a title.")

    def _latest(self) -> Iterator[Entry[Offer]]:
        """Of an offer's dated rows, only the latest counts."""
        latest: dict[tuple[str, str], Entry[Offer]] = {}
        for entry in self._reader.entries():
            if entry.record is not (respelt := self._spellings.offer(entry.record)):
                entry = entry._replace(record=respelt)
            offer, is_named = entry.record, any(entry.row.get(name) for name in entry.columns.fields.get("id", ()))
            if not (entry.terms.dated and is_named):
                yield entry
            elif (
                known := latest.get(name := (offer.seller, offer.id))
            ) is None or entry.terms.dated >= known.terms.dated:
                latest[name] = (
                    entry._replace(record=replace(offer, id=offer.id[:])) if isinstance(offer.id, RowNumber) else entry
                )
        yield from latest.values()

    def _listing(self, place: int, entry: Entry[Offer]) -> Listing:
        offer, row = entry.record, entry.row
        if self._reader.table.columns is None:
            self._columns.update(dict.fromkeys(row))
        cells = as_json([as_written(row.get(name)) for name in self._columns]).encode(errors="replace").decode()
        link = next((text(cell) for name in _link_columns(tuple(row)) if (cell := row[name])), "")
        return Listing(
            place, self._identity(offer), digest_of(offer, entry.terms, link), cells, link, 0, entry.terms, offer
        )

    def _identity(self, offer: Offer) -> str:
        if own_id(offer):
            return identity_of(offer)
        self._repeats[same := hash((offer.seller, text_key(offer)))] += 1
        return identity_of(offer, self._repeats[same])


@lru_cache(1_000)
def _link_columns(names: tuple[str, ...]) -> list[str]:
    return [name for name in names if key(name) in LINK_KEYS]


def digest_of(offer: Offer, terms: Terms, link: str) -> int:
    """Of all a listing's fields. Stored feeds depend on these values."""
    return key_of(repr((list(record_values(offer)[1:]), terms.currency, link)))

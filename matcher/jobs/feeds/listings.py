"""A file's rows as listings: offers with their own cells, their link, and an identity that lasts to next week."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator

from offermatch.core.labels import own_id, text_key
from offermatch.core.records import Offer
from offermatch.io.currencies import currency_code, currency_in, currency_of_column
from offermatch.io.names import LINK_KEYS, key
from offermatch.io.reader import Entry, Reader
from offermatch.io.values import as_written, text
from offermatch.store.database import record_values
from offermatch.store.feeds import Listing, identity_of


class Listings:
    """`columns` are the file's own, and complete once the listings have been read."""

    def __init__(self, reader: Reader[Offer]) -> None:
        self._reader = reader
        self._columns = dict.fromkeys(reader.table.columns or ())
        self._repeats: Counter[int] = Counter()

    @property
    def columns(self) -> list[str]:
        return list(self._columns)

    def __iter__(self) -> Iterator[Listing]:
        return (self._listing(place, entry) for place, entry in enumerate(self._reader.entries()))

    def _listing(self, place: int, entry: Entry[Offer]) -> Listing:
        offer, row = entry.record, entry.row
        if self._reader.table.columns is None:
            self._columns.update(dict.fromkeys(row))
        cells = json.dumps([as_written(row.get(name)) for name in self._columns], ensure_ascii=False)
        link = next((text(cell) for name, cell in row.items() if cell and key(name) in LINK_KEYS), "")
        priced = entry.columns.fields.get("price", ())
        column = next((name for name in priced if row.get(name)), "")
        currency = currency_code(offer.currency) or currency_in(row.get(column)) or currency_of_column(column)
        return Listing(
            place,
            self._identity(offer),
            _digest(offer, currency, link),
            cells.encode(errors="replace").decode(),
            link,
            currency,
            offer,
        )

    def _identity(self, offer: Offer) -> str:
        if own_id(offer):
            return identity_of(offer)
        self._repeats[same := hash((offer.seller, text_key(offer)))] += 1
        return identity_of(offer, self._repeats[same])


def _digest(offer: Offer, currency: str, link: str) -> int:
    _, *fields = record_values(offer)
    return int.from_bytes(hashlib.blake2b(repr((fields, currency, link)).encode(), digest_size=8).digest(), signed=True)

"""A file that only updates a feed: what it leaves as it is, and what its rows leave unsaid."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from offermatch.core.records import has_title
from offermatch.core.terms import Terms
from offermatch.io.values import as_json
from offermatch.jobs.feeds.listings import Listings, digest_of
from offermatch.store.feeds import Answer, Listing, StoredFeed
from offermatch.store.store import Store


def completed(listings: Listings, store: Store) -> Iterator[Listing]:
    """A row of an update may hold only an id and a price. It then keeps its stored text and terms."""
    for listing in listings:
        offer, is_update = listing.offer, listings.is_partial or listings.is_update
        if is_update and not has_title(offer):
            for stored, _ in store.feeds.with_identities(offer.seller, [listing.identity]):
                terms, price = _updated(stored.terms, listing.terms), offer.price
                if terms.basis != listing.terms.basis:
                    price = price / terms.per if price and terms.basis == "piece" else None
                if not _has_price(listing.terms):
                    price = stored.offer.price
                whole = replace(stored.offer, price=price, currency=offer.currency or stored.offer.currency)
                link = listing.link or stored.link
                listing = listing._replace(offer=whole, link=link, terms=terms, digest=digest_of(whole, terms, link))
        yield listing


def _has_price(terms: Terms) -> bool:
    return bool(terms.regular or terms.sale or terms.written)


def _updated(stored: Terms, given: Terms) -> Terms:
    """A new price replaces the old one and its sale. All else stays unless the row says otherwise."""
    said = {name: value for name, value in given._asdict().items() if value != Terms._field_defaults[name]}
    replaced = ["regular", "sale", "sale_from", "sale_until", "written"] * _has_price(given)
    replaced += ["per"] * bool(given.basis) + ["is_inactive"] * bool(given.availability) + ["is_deleted", "dated"]
    return stored._replace(**said | {name: getattr(given, name) for name in replaced})


def carried(
    store: Store, feeds: Mapping[str, StoredFeed], read: Iterable[Sequence[Listing]], columns: Sequence[str]
) -> Iterator[list[tuple[Listing, Answer]]]:
    """The stored offers that the file does not name, with their cells under these `columns`."""
    named = {(listing.offer.seller, listing.identity) for batch in read for listing in batch}
    for seller, feed in feeds.items():
        for batch in store.feeds.offers(seller):
            yield [
                (listing._replace(cells=_moved(listing.cells, feed.columns, columns)), answer)
                for listing, answer in batch
                if (seller, listing.identity) not in named
            ]


def _moved(cells: str, old: Sequence[str], new: Sequence[str]) -> str:
    if list(old) == list(new):
        return cells
    by_name = dict(zip(old, json.loads(cells), strict=False))
    return as_json([by_name.get(name, "") for name in new])

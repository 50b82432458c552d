"""A file that only updates a feed: what it leaves as it is, and what its rows leave unsaid."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from offermatch.core.records import has_title
from offermatch.jobs.feeds.listings import Listings, digest_of
from offermatch.store.feeds import Answer, Listing, StoredFeed
from offermatch.store.store import Store


def completed(listings: Listings, store: Store) -> Iterator[Listing]:
    """A row of an update may hold only an id and a price. It then keeps its stored text."""
    for listing in listings:
        offer, is_update = listing.offer, listings.is_partial or listings.is_update
        if is_update and not has_title(offer):
            for stored, _ in store.feeds.with_identities(offer.seller, [listing.identity]):
                whole = replace(stored.offer, price=offer.price, currency=offer.currency or stored.offer.currency)
                listing = listing._replace(offer=whole, link=listing.link or stored.link)
                listing = listing._replace(digest=digest_of(listing, listing.terms))
        yield listing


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
    return json.dumps([by_name.get(name, "") for name in new], ensure_ascii=False)

"""How one seller's file differs from what is known of that seller: the offers that are new, changed and gone."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from offermatch.core.labels import text_key
from offermatch.core.records import Change, Offer
from offermatch.facts.parsing import parse
from offermatch.jobs.feeds.listings import digest_of
from offermatch.runtime.parallel import batched
from offermatch.store.feeds import Listing
from offermatch.store.history import FEEDS_A_DAY, GoneOffer, Known, State, Status, first_stamp
from offermatch.store.store import Store

_BATCH = 2_000


class Tracked(NamedTuple):
    listing: Listing  # with its track, or 0 if it is new
    change: Change
    state: State | None  # if it differs from the last one
    known: Known | None


class Tracker:
    def __init__(self, store: Store, seller: str, day: str, is_partial: bool) -> None:
        self._store, self._seller, self._day, self._is_partial = store, seller, day, is_partial
        self.stamps = store.history.stamps(seller)
        earlier = [stamp for stamp, _ in self.stamps if stamp < first_stamp(day) + FEEDS_A_DAY]
        self.stamp = max(first_stamp(day), max(earlier, default=0) + 1)
        self.is_first_of_its_day = self.stamp == first_stamp(day)
        later = self.stamps[len(earlier) :]
        # For an older file: the next feed that showed all offers, or else the latest.
        self.following = next((stamp for stamp, is_part in later if not is_part), later[-1][0]) if later else None
        self.size = store.feeds.size(seller)  # of the stored feed
        self._claimed = array("q")
        self._by_text: dict[int, list[str]] | None = None  # the stored identities, where the seller has new ids

    def look_for_new_ids(self, sample: Sequence[Listing]) -> None:
        """The ids have changed if most offers lack their old title under their id, and have it under another."""
        if self._is_partial or not self.stamps:
            return
        known = self._store.history.known(self._seller, [one.identity for one in sample], self.stamp)
        kept = sum(one.identity in known and known[one.identity].title == one.offer.title for one in sample)
        if 2 * kept > len(sample):
            return
        by_text = defaultdict(list)
        for listing, _ in (pair for batch in self._store.feeds.offers(self._seller) for pair in batch):
            by_text[text_key(listing.offer)].append(listing.identity)
        if 2 * sum(text_key(one.offer) in by_text for one in sample) > len(sample):
            self._by_text = by_text

    def tracked(self, listings: Sequence[Listing]) -> Iterator[Tracked]:
        identities = [self._earlier_identity(one) for one in listings]
        found = self._store.history.known(self._seller, identities, self.stamp) if self.stamps else {}
        for listing, identity in zip(listings, identities, strict=True):
            known, terms = found.get(identity), listing.terms
            if known and not self._is_partial and self.following is None and _is_reused(known, listing):
                known = None
            last = known.state if known else None
            state = State.of(terms, self._day, last)
            if terms.is_deleted:
                state = (last or state)._replace(status=Status.GONE)
            elif last and terms.price_on(self._day) is None and last.terms != terms:  # a failed scrape
                priced = replace(listing.offer, price=last.terms.regular)
                listing = listing._replace(digest=digest_of(priced, last.terms, listing.link))
            change: Change = "gone" if terms.is_deleted else "new"
            if known:
                self._claimed.append(known.track)
            if known and last and last.status != Status.GONE and not terms.is_deleted:
                is_same = state.equals(last) and (self.following is not None or known.digest == listing.digest)
                change = "same" if is_same else "changed"
            listing = listing._replace(track=known.track if known else 0)
            yield Tracked(listing, change, None if state.equals(last) else state, known)

    def _earlier_identity(self, listing: Listing) -> str:
        if self._by_text is None:
            return listing.identity
        own = self._by_text.get(text_key(listing.offer))
        return own.pop(0) if own else ""

    def missing(self) -> Iterator[tuple[str, Known]]:
        """By identity, the offers that were listed and that the file lacks. It is complete once all were tracked."""
        if self._is_partial:
            return
        history, claimed = self._store.history, np.sort(np.array(self._claimed))
        batches = history.identities(self._seller)
        gone = history.gone(self._seller) if self.following is not None else ()
        for batch in (*batches, *([one[:2] for one in batch] for batch in gone)):
            is_missing = np.isin([track for track, _ in batch], claimed, invert=True)
            for some in batched(
                (identity for (_, identity), flag in zip(batch, is_missing, strict=True) if flag), _BATCH
            ):
                found = history.known(self._seller, some, self.stamp)
                yield from ((name, one) for name, one in found.items() if one.state and one.state.status != Status.GONE)


def _is_reused(known: Known, listing: Listing) -> bool:
    """Whether the id now names something else, whose prices must not follow on from the earlier ones."""
    if known.title == listing.offer.title:
        return False
    old, new = ({token.key for token in parse(Offer(title=one)).tokens} for one in (known.title, listing.offer.title))
    return bool(old and new) and old.isdisjoint(new)


def as_gone(listing: Listing, product_id: str) -> GoneOffer:
    return GoneOffer(listing.track, listing.identity, product_id, replace(listing.offer, description="", category=""))

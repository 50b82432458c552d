"""Which known seller an uploaded file is probably from, so that its name does not make a second one."""

import re
from collections.abc import Sequence

from offermatch.core.records import Offer, Record
from offermatch.store.feeds import StoredFeed, identity_of
from offermatch.store.store import Store

_SHARED = 0.3  # of the file's first offers; set by hand
_SELLERS_TRIED = 200


def likely_seller(store: Store, name: str, offers: Sequence[Record]) -> str:
    """The one whose stored feed has these offers, or else whose last file had such a name. Empty for none."""
    feeds = sorted((one for one in store.feeds.all() if one.seller), key=lambda one: one.judged_at)[-_SELLERS_TRIED:]
    titles = {identity_of(offer): offer.title for offer in offers if isinstance(offer, Offer)}

    def shared(feed: StoredFeed) -> int:
        stored = store.feeds.with_identities(feed.seller, list(titles))
        return sum(titles[listing.identity] == listing.offer.title for listing, _ in stored)

    counts = {feed.seller: shared(feed) for feed in reversed(feeds)}
    if max(counts.values(), default=0) > _SHARED * len(titles):
        return max(counts, key=counts.__getitem__)
    alike = [
        one.seller for one in feeds if _words(name) == _words(one.file) or set() < _words(one.seller) <= _words(name)
    ]
    return alike[0] if len(alike) == 1 else ""


def _words(name: str) -> set[str]:
    """Without its dates and numbers."""
    return set(re.findall(r"[^\W\d_]+", name.casefold()))

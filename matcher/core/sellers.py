"""One seller, however their name is spelt."""

import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from offermatch.core.records import Offer


@lru_cache(10_000)
def folded_name(seller: str) -> str:
    """Stored models depend on these values."""
    return " ".join(unicodedata.normalize("NFKC", seller).casefold().split())


class Spellings:
    """Gives each seller the spelling that is `known`, by folded name, or else the first one that it meets."""

    def __init__(self, known: Mapping[str, str]) -> None:
        self._known, self._met = known, dict[str, str]()

    def name(self, seller: str) -> str:
        return self._known.get(key := folded_name(seller)) or self._met.setdefault(key, seller)

    def offer(self, offer: Offer) -> Offer:
        return offer if (name := self.name(offer.seller)) == offer.seller else replace(offer, seller=name)

"""People's answers, and the keys by which one finds the offers that it may be about."""

import hashlib
from typing import NamedTuple

from offermatch.core.records import LabelKind, Offer, Record, RowNumber, text_of


class Label(NamedTuple):
    number: int
    kind: LabelKind
    product_id: str
    offer: Offer
    key: int  # of the offer's text
    watermark: int  # how many rows the catalog had when it was given
    reviewer: str
    quantity: int
    is_audited: bool  # a no in an audit, which says nothing about the other products


class Mark(NamedTuple):
    """A person's answer about two records of the catalog."""

    first: str
    second: str
    same: bool
    place: str  # for messages
    reviewer: str = ""


def own_id(offer: Offer) -> str:
    return "" if isinstance(offer.id, RowNumber) else offer.id


def text_key(offer: Offer) -> int:
    return key_of(f"{text_of(offer).casefold()}\n{offer.gtin}")


def title_key(offer: Offer) -> int:
    return key_of(f"{offer.title.casefold()}\n")


def content_key(one: Record, *others: object) -> int:
    """Of all that can be compared or quoted, and of the `others`. The id may be only a row's number."""
    fields = one.title, one.brand, one.category, one.gtin, one.mpn, one.price, one.currency, one.description
    return key_of(repr((fields, sorted(one.attributes.items()), others)))


def key_of(text: str) -> int:
    """Stored labels and feeds depend on these values."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)

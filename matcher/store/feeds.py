"""The tables of feeds: each seller's latest file, with the answer for each of its offers."""

import json
from collections.abc import Collection, Iterator, Sequence
from sqlite3 import Connection
from typing import Any, NamedTuple

import numpy as np

from offermatch._native import SIGHTING
from offermatch.core.labels import own_id, text_key
from offermatch.core.records import Change, Decision, Offer, RowNumber
from offermatch.core.terms import Terms
from offermatch.facts.boilerplate import Boilerplate
from offermatch.model.deciding import Hold, Odds
from offermatch.model.reasons import quantity_in
from offermatch.model.weighing.habits import merged
from offermatch.model.weighing.profiles import Profile
from offermatch.store.database import RECORD, RECORD_SLOTS, Database, record_of, record_values

_BATCH = 2_000


class StoredFeed(NamedTuple):
    seller: str
    file: str
    columns: list[str]  # the file's own
    judged_at: str  # ISO 8601, in UTC
    model: str  # the fingerprint of the weights that judged it
    precision: float
    absent_share: float
    boilerplate: Boilerplate
    lessons: str  # the key of the answers that had taught the calibration by then
    judge_summary: str  # empty if there was no judge
    currency: str  # these three are as in `FeedOptions`
    tax: float | None
    is_net: bool


class Listing(NamedTuple):
    """An offer as its file gave it."""

    place: int  # in the file
    identity: str  # by which next week's file is compared: its id or, without one, its text
    digest: int  # of all its fields
    cells: str  # the file's own, as a JSON list
    link: str
    track: int  # by which its history is kept
    terms: Terms
    offer: Offer

    @property
    def price_currency(self) -> str:
        return self.terms.currency

    def values(self) -> tuple[Any, ...]:
        terms, offer = self.terms, self.offer
        is_plain = terms == Terms(offer.price, currency=terms.currency)
        saved = terms.currency, "" if is_plain else json.dumps(terms, ensure_ascii=False, separators=(",", ":"))
        return *self[:-2], *saved, isinstance(offer.id, RowNumber), *record_values(offer)

    @classmethod
    def of(cls, values: Sequence[Any], seller: str) -> "Listing":
        place, identity, digest, cells, link, track, currency, saved, is_numbered, id_, *rest = values
        offer = record_of(Offer, [RowNumber(id_) if is_numbered else id_, *rest], seller)
        terms = Terms(*json.loads(saved)) if saved else Terms(offer.price, currency=currency)
        return cls(place, identity, digest, cells, link, track, terms, offer)


class Answer(NamedTuple):
    decision: Decision
    candidate_id: str
    probability: float
    reasons: str  # joined by line ends
    estimate: float  # this and the next three are its Odds
    runner_up: float
    others: float
    hold: Hold
    adjustments: bytes  # these four are as in `Judged`
    words: bytes
    taught: int
    said: int
    opinions: str  # the judge's Opinion as JSON, or empty
    opinion: float | None  # and its chance for the candidate
    change: Change = "new"  # since the seller's previous feed

    @property
    def is_persons(self) -> bool:
        return self.hold == "answered"

    @property
    def product_id(self) -> str:
        return self.candidate_id if self.decision == "match" else ""

    @property
    def odds(self) -> Odds:
        return Odds(self.estimate, self.runner_up, self.others, self.hold, bool(self.opinions))


class Doubt(NamedTuple):
    """What was stated about an offer that went to review."""

    model: str
    candidate_id: str
    estimate: float
    is_judged: bool


LISTING = f"place, identity, digest, cells, link, track, price_currency, terms, is_numbered, {RECORD}"
TRACK = Listing._fields.index("track")
LISTING_SLOTS = f"?, ?, ?, ?, ?, ?, ?, ?, ?, {RECORD_SLOTS}"
_ANSWER = ", ".join(Answer._fields)
_OF_SELLER = "feed = (SELECT number FROM feeds WHERE seller = ?)"


def any_feed(sql: Connection) -> bool:
    return bool(sql.execute("SELECT 1 FROM feeds").fetchone())


def stored_offer(sql: Connection, seller: str, identity: str) -> Offer | None:
    query = f"SELECT {LISTING} FROM feed_offers INDEXED BY feed_offers_by_identity WHERE {_OF_SELLER} AND identity = ?"
    found = sql.execute(query, (seller, identity)).fetchone()
    return Listing.of(found, seller).offer if found else None


def identity_of(offer: Offer, repeat: int = 1) -> str:
    """An offer without an id is known by its text, and by which `repeat` of that text it is."""
    return f"id {offer.id}" if own_id(offer) else f"text {text_key(offer)} {repeat}"


def doubted(sql: Connection, offer: Offer) -> Doubt | None:
    query = """SELECT model, candidate_id, estimate, opinions != '' FROM feeds
        JOIN feed_offers INDEXED BY feed_offers_by_identity ON feed = number
        WHERE seller = ? AND identity = ? AND title = ? AND decision = 'review'
        AND hold IN ('', 'disputed', 'doubted') AND NOT said"""
    found = sql.execute(query, (offer.seller, identity_of(offer), offer.title)).fetchone()
    return Doubt._make(found) if found else None


def stated_quantity(sql: Connection, offer: Offer, product_id: str) -> int:
    """How many of this product the stored offer was said to be."""
    query = f"""SELECT reasons FROM feed_offers INDEXED BY feed_offers_by_identity WHERE {_OF_SELLER} AND identity = ?
        AND candidate_id = ? AND title = ?"""
    found = sql.execute(query, (offer.seller, identity_of(offer), product_id, offer.title)).fetchone()
    return quantity_in(found[0].split("\n")) if found else 1


def has_opinion(sql: Connection, offer: Offer) -> bool:
    query = f"""SELECT 1 FROM feed_offers INDEXED BY feed_offers_by_identity WHERE {_OF_SELLER} AND identity = ?
        AND opinions != ''"""
    return bool(sql.execute(query, (offer.seller, identity_of(offer))).fetchone())


def matched_offers(sql: Connection, count: int) -> list[Offer]:
    """A sample that is much the same from week to week."""
    query = f"""SELECT (SELECT seller FROM feeds WHERE number = feed), {LISTING} FROM feed_offers
        WHERE feed IN (SELECT number FROM feeds) AND decision = 'match' AND hold = '' ORDER BY digest LIMIT ?"""
    return [Listing.of(values, seller).offer for seller, *values in sql.execute(query, (count,))]


class FeedTables:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[StoredFeed]:
        return self._feeds("ORDER BY seller")

    def of_sellers(self, sellers: Collection[str]) -> dict[str, StoredFeed]:
        found = self._feeds("WHERE seller IN (SELECT value FROM json_each(?))", json.dumps(list(sellers)))
        return {feed.seller: feed for feed in found}

    def _feeds(self, rest: str, *values: object) -> list[StoredFeed]:
        with self._database.reading() as sql:
            rows = sql.execute(f"SELECT {', '.join(StoredFeed._fields)} FROM feeds {rest}", values).fetchall()
        found = map(StoredFeed._make, rows)
        return [
            one._replace(columns=json.loads(str(one.columns)), boilerplate=_boilerplate(str(one.boilerplate)))
            for one in found
        ]

    def profiles(self) -> dict[str, Profile]:
        with self._database.reading() as sql:
            rows = sql.execute("SELECT seller, profile FROM feeds")
            return {seller: Profile.of_saved(json.loads(saved)) for seller, saved in rows}

    def sightings(self) -> np.ndarray:
        with self._database.reading() as sql:
            return merged(np.frombuffer(blob, SIGHTING) for (blob,) in sql.execute("SELECT sightings FROM feeds"))

    def size(self, seller: str) -> int:
        with self._database.reading() as sql:
            return int(sql.execute(f"SELECT count(*) FROM feed_offers WHERE {_OF_SELLER}", (seller,)).fetchone()[0])

    def currencies(self) -> list[str]:
        """Of the stored prices. A seller's own stands for those that name none, or only a sign."""
        query = """SELECT DISTINCT
            iif(length(price_currency) < 3 AND feeds.currency != '', feeds.currency, price_currency)
            FROM feeds JOIN feed_offers ON feed = number WHERE price"""
        with self._database.reading() as sql:
            return [currency for (currency,) in sql.execute(query)]

    def offers(self, seller: str, last: int = -1) -> Iterator[list[tuple[Listing, Answer]]]:
        """Those after the place `last`, in batches and in the file's order. Writers are not kept waiting in between."""
        while rows := self._selected(seller, "AND place > ? ORDER BY place LIMIT ?", last, _BATCH):
            yield rows
            last = rows[-1][0].place

    def at_places(self, seller: str, places: Sequence[int]) -> list[tuple[Listing, Answer]]:
        return self._selected(seller, "AND place IN (SELECT value FROM json_each(?))", json.dumps(places))

    def with_identity(self, seller: str, identity: str) -> list[tuple[Listing, Answer]]:
        """The one offer, or none."""
        return self._selected(seller, "AND identity = ?", identity)

    def with_identities(self, seller: str, identities: Sequence[str]) -> list[tuple[Listing, Answer]]:
        some = f"""SELECT place FROM feed_offers INDEXED BY feed_offers_by_identity
            WHERE {_OF_SELLER} AND identity IN (SELECT value FROM json_each(?))"""
        return self._selected(seller, f"AND place IN ({some})", seller, json.dumps(identities))

    def _selected(self, seller: str, rest: str, *values: object) -> list[tuple[Listing, Answer]]:
        query, width = f"SELECT {_ANSWER}, {LISTING} FROM feed_offers WHERE {_OF_SELLER} {rest}", len(Answer._fields)
        with self._database.reading() as sql:
            rows = sql.execute(query, (seller, *values)).fetchall()
        return [(Listing.of(row[width:], seller), Answer._make(row[:width])) for row in rows]

    def places_with(self, seller: str, words: Sequence[str]) -> list[int]:
        """Of the offers that have each of the words in one of their cells, or in their candidate's id."""
        query = f"SELECT place, id || ' ' || candidate_id || ' ' || cells FROM feed_offers WHERE {_OF_SELLER}"
        with self._database.reading() as sql:
            texts = ((place, text.casefold()) for place, text in sql.execute(query, (seller,)))
            return [place for place, text in texts if all(word.casefold() in text for word in words)]


def _boilerplate(text: str) -> Boilerplate:
    return Boilerplate(**{name: tuple(phrases) for name, phrases in json.loads(text).items()})

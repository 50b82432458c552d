"""The tables of feeds: each seller's latest file, with the answer for each of its offers."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from sqlite3 import Connection
from typing import Any, Literal, NamedTuple

from offermatch.core.records import Change, Decision, Offer, RowNumber
from offermatch.facts.boilerplate import Boilerplate
from offermatch.store.database import RECORD, RECORD_SLOTS, Database, log_changes, record_fields, record_values

# Why an offer's probability does not decide alone: a hard conflict, a person's answer, one that no longer holds, or a
# script that the model cannot read.
Hold = Literal["", "conflict", "answered", "outdated", "unread"]
_BATCH = 2_000


class StoredFeed(NamedTuple):
    seller: str
    file: str
    columns: list[str]  # the file's own
    judged_at: str  # ISO 8601, in UTC
    model: str  # the fingerprint of the weights that judged it
    precision: float
    absent_share: float
    threshold: float
    boilerplate: Boilerplate


class Listing(NamedTuple):
    """An offer as its file gave it."""

    place: int  # in the file
    identity: str  # by which next week's file is compared: its id or, without one, its text
    digest: int  # of all its fields
    cells: str  # the file's own, as a JSON list
    link: str
    price_currency: str  # from its own column, or from the sign in the price
    offer: Offer

    def values(self) -> tuple[Any, ...]:
        return *self[:-1], isinstance(self.offer.id, RowNumber), *record_values(self.offer)

    @classmethod
    def of(cls, values: Sequence[Any], seller: str) -> "Listing":
        place, identity, digest, cells, link, currency, is_numbered, id_, *rest = values
        offer = Offer(**record_fields([RowNumber(id_) if is_numbered else id_, *rest]), seller=seller)
        return cls(place, identity, digest, cells, link, currency, offer)


class Answer(NamedTuple):
    decision: Decision
    candidate_id: str
    probability: float
    reasons: str  # joined by line ends
    estimate: float  # the probability before any audit
    runner_up: float  # the second candidate's share of what the best one leaves
    others: float  # and that of all the other candidates
    hold: Hold
    change: Change = "new"  # since the seller's previous feed


LISTING = f"place, identity, digest, cells, link, price_currency, is_numbered, {RECORD}"
LISTING_SLOTS = f"?, ?, ?, ?, ?, ?, ?, {RECORD_SLOTS}"
_ANSWER = ", ".join(Answer._fields)
_OF_SELLER = "feed = (SELECT number FROM feeds WHERE seller = ?)"


def any_feed(sql: Connection) -> bool:
    return bool(sql.execute("SELECT 1 FROM feeds").fetchone())


def stored_offer(sql: Connection, seller: str, identity: str) -> Offer | None:
    query = f"SELECT {LISTING} FROM feed_offers INDEXED BY feed_offers_by_identity WHERE {_OF_SELLER} AND identity = ?"
    found = sql.execute(query, (seller, identity)).fetchone()
    return Listing.of(found, seller).offer if found else None


class FeedTables:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[StoredFeed]:
        with self._database.reading() as sql:
            rows = sql.execute(f"SELECT {', '.join(StoredFeed._fields)} FROM feeds ORDER BY seller").fetchall()
        found = map(StoredFeed._make, rows)
        return [
            one._replace(columns=json.loads(str(one.columns)), boilerplate=_boilerplate(str(one.boilerplate)))
            for one in found
        ]

    def boilerplate(self) -> dict[str, Boilerplate]:
        with self._database.reading() as sql:
            return {seller: _boilerplate(text) for seller, text in sql.execute("SELECT seller, boilerplate FROM feeds")}

    def counts(self, seller: str) -> Counter[str]:
        """Of each decision."""
        query = f"SELECT decision, count(*) FROM feed_offers WHERE {_OF_SELLER} GROUP BY decision"
        with self._database.reading() as sql:
            return Counter(dict(sql.execute(query, (seller,))))

    def earlier(self, seller: str, identities: Sequence[str]) -> dict[str, tuple[int, Decision]]:
        """The digest and the decision that each of these offers has in the stored feed."""
        query = f"""SELECT identity, digest, decision FROM feed_offers INDEXED BY feed_offers_by_identity
            WHERE {_OF_SELLER} AND identity IN (SELECT value FROM json_each(?))"""
        with self._database.reading() as sql:
            rows = sql.execute(query, (seller, json.dumps(identities)))
            return {identity: (digest, decision) for identity, digest, decision in rows}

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

    def remove(self, sellers: Iterable[str]) -> None:
        """People's answers stay."""
        with self._database.writing() as sql:
            for seller in sellers:
                sql.execute(f"DELETE FROM feed_offers WHERE {_OF_SELLER}", (seller,))
                gone = sql.execute("DELETE FROM feeds WHERE seller = ? RETURNING number", (seller,)).fetchall()
                log_changes(sql, "feed", [number for (number,) in gone])

    def replace(self, feeds: Sequence[StoredFeed], rows: Iterable[Sequence[Any]]) -> None:
        """Each row holds a seller's position among `feeds`, the values of a listing, and an answer."""
        with self._database.writing() as sql:
            self.remove(feed.seller for feed in feeds)
            (first,) = sql.execute("SELECT coalesce(max(number), 0) + 1 FROM feeds").fetchone()
            for number, feed in enumerate(feeds, first):
                as_text = {"columns": json.dumps(feed.columns), "boilerplate": json.dumps(asdict(feed.boilerplate))}
                slots = ", ".join(f":{name}" for name in ("number", *StoredFeed._fields))
                sql.execute(f"INSERT INTO feeds VALUES ({slots})", {**feed._asdict(), **as_text, "number": number})
            slots = f"{first} + ?, {LISTING_SLOTS}, {', '.join('?' * len(Answer._fields))}"
            sql.executemany(f"INSERT INTO feed_offers (feed, {LISTING}, {_ANSWER}) VALUES ({slots})", rows)
            log_changes(sql, "feed", range(first, first + len(feeds)))

    def decide_again(self, feed: StoredFeed, threshold: float, answers: Iterable[tuple[Decision, float, int]]) -> None:
        """`answers` gives a decision and a probability for each place. A feed that was replaced meanwhile stays."""
        with self._database.writing() as sql:
            if feed not in self.all():
                return
            (number,) = sql.execute("SELECT number FROM feeds WHERE seller = ?", (feed.seller,)).fetchone()
            sql.execute("UPDATE feeds SET threshold = ? WHERE number = ?", (threshold, number))
            query = f"UPDATE feed_offers SET decision = ?, probability = ? WHERE feed = {number} AND place = ?"
            sql.executemany(query, answers)
            log_changes(sql, "feed", [number])


def _boilerplate(text: str) -> Boilerplate:
    return Boilerplate(**{name: tuple(phrases) for name, phrases in json.loads(text).items()})

"""The history of offers. Only changes are kept: each is the state that an offer had from one feed on.

An offer is followed by its `track`, a number that outlasts its id. A `stamp` is a day, and which feed of that day.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from enum import IntEnum
from operator import attrgetter
from sqlite3 import Connection
from typing import Any, NamedTuple

from offermatch.core.records import Offer, RowNumber
from offermatch.core.terms import Terms
from offermatch.store.database import RECORD, RECORD_SLOTS, Database, record_of, record_values

FEEDS_A_DAY = 10_000
_BATCH = 2_000
_FORM = ("currency", "basis", "per", "is_net", "tax")
_form_of = attrgetter(*_FORM)
_PLAIN_FORM = _form_of(Terms())[1:]  # in any currency
_STATE_AT = """LEFT JOIN states ON states.track = own.track
    AND stamp = (SELECT max(stamp) FROM states WHERE track = own.track AND stamp <= :stamp)"""
_OF_FEED = "feed = (SELECT number FROM feeds WHERE seller = :seller)"
_WANTED = "identity IN (SELECT value FROM json_each(:identities))"


class Status(IntEnum):
    GONE = 0
    LISTED = 1
    SOLD_OUT = 2


class State(NamedTuple):
    price: float | None  # as the file stated it, so that a seller's currency or tax can be given later
    form: str  # its currency, or as JSON all that says what the price is for
    status: int

    @classmethod
    def of(cls, terms: Terms, day: str, last: "State | None") -> "State":
        """A failed scrape is no change of price."""
        status = Status.SOLD_OUT if terms.availability == "sold out" else Status.LISTED
        if (price := terms.price_on(day)) is None and last:
            return last._replace(status=status) if terms.availability or last.status == Status.GONE else last
        form = _form_of(terms)
        return cls(price, terms.currency if form[1:] == _PLAIN_FORM else json.dumps(form), status)

    @property
    def terms(self) -> Terms:
        form: dict[str, Any] = dict(zip(_FORM, json.loads(self.form), strict=True)) if "[" in self.form else {}
        return Terms(self.price, currency=self.form)._replace(**form)

    def has_price_of(self, other: "State") -> bool:
        """Naming a currency that was not named before is no change, and neither is naming a rate of tax."""
        one, two = self.terms, other.terms
        is_alike = (one.regular, one.basis, one.per, one.is_net) == (two.regular, two.basis, two.per, two.is_net)
        return is_alike and (one.currency == two.currency or min(len(one.currency), len(two.currency)) < 3)

    def equals(self, other: "State | None") -> bool:
        if self == other or self.status == Status.GONE == (other.status if other else Status.GONE):
            return True
        return other is not None and self.status == other.status and self.has_price_of(other)


class Known(NamedTuple):
    """An offer that a seller has, or had."""

    track: int
    title: str
    state: State | None  # at the stamp that was asked for
    digest: int | None  # this and the next are of its row in the stored feed; None if it has left that
    decision: str | None


class GoneOffer(NamedTuple):
    track: int
    identity: str
    product_id: str  # that it was last matched to
    offer: Offer  # without its description


def day_of(stamp: int) -> str:
    return date.fromordinal(stamp // FEEDS_A_DAY).isoformat()


def first_stamp(day: str) -> int:
    return date.fromisoformat(day).toordinal() * FEEDS_A_DAY


def put_state(sql: Connection, track: int, stamp: int, state: State, following: int | None) -> None:
    """For an older file, what the feed at the stamp `following` showed must stay true."""
    if following is not None:
        columns = "SELECT stamp, price, form, status FROM states WHERE track = ? AND stamp"
        before = sql.execute(f"{columns} <= ? ORDER BY stamp DESC", (track, stamp)).fetchone()
        after = sql.execute(f"{columns} > ? ORDER BY stamp", (track, stamp)).fetchone()
        if not after or after[0] > following:
            after = following, *(before[1:] if before else state._replace(status=Status.GONE))
            sql.execute("INSERT INTO states VALUES (?, ?, ?, ?, ?)", (track, *after))
        if State(*after[1:]).equals(state):
            sql.execute("DELETE FROM states WHERE track = ? AND stamp = ?", (track, after[0]))
    sql.execute("INSERT OR REPLACE INTO states VALUES (?, ?, ?, ?, ?)", (track, stamp, *state))


def keep_gone(sql: Connection, gone: Iterable[GoneOffer]) -> None:
    query = f"""INSERT OR REPLACE INTO gone_offers (track, seller, identity, product_id, is_numbered, {RECORD})
        VALUES (?, ?, ?, ?, ?, {RECORD_SLOTS})"""
    rows = (
        (track, offer.seller, identity, product_id, isinstance(offer.id, RowNumber), *record_values(offer))
        for track, identity, product_id, offer in gone
    )
    sql.executemany(query, rows)


class History:
    def __init__(self, database: Database) -> None:
        self._database = database

    def stamps(self, seller: str) -> list[tuple[int, bool]]:
        """Of this seller's feeds, oldest first, each with whether it was partial."""
        with self._database.reading() as sql:
            return sql.execute(
                "SELECT stamp, is_partial FROM feed_days WHERE seller = ? ORDER BY 1", (seller,)
            ).fetchall()

    def known(self, seller: str, identities: Sequence[str], stamp: int) -> dict[str, Known]:
        columns = "SELECT identity, own.track, title, states.price, form, status"
        gone = f"{columns}, NULL, NULL FROM gone_offers AS own {_STATE_AT} WHERE seller = :seller"
        listed = f"""{columns}, digest, decision FROM feed_offers AS own INDEXED BY feed_offers_by_identity {_STATE_AT}
            WHERE {_OF_FEED}"""
        asked = {"seller": seller, "identities": json.dumps(identities), "stamp": stamp}
        with self._database.reading() as sql:
            rows = [row for query in (gone, listed) for row in sql.execute(f"{query} AND {_WANTED}", asked)]
        return {
            identity: Known(track, title, None if status is None else State(price, form, status), *rest)
            for identity, track, title, price, form, status, *rest in rows
        }

    def identities(self, seller: str) -> Iterator[list[tuple[int, str]]]:
        """The track and the identity of each offer in the stored feed, in batches."""
        query = (
            f"SELECT place, track, identity FROM feed_offers WHERE {_OF_FEED} AND place > :last ORDER BY 1 LIMIT :size"
        )
        asked = {"seller": seller, "last": -1, "size": 10 * _BATCH}
        while rows := self._fetched(query, asked):
            yield [row[1:] for row in rows]
            asked["last"] = rows[-1][0]

    def gone(self, seller: str) -> Iterator[list[GoneOffer]]:
        query = f"""SELECT track, identity, product_id, is_numbered, {RECORD} FROM gone_offers
            WHERE seller = :seller AND (identity, track) > (:identity, :track) ORDER BY identity, track LIMIT :size"""
        asked = {"seller": seller, "identity": "", "track": 0, "size": _BATCH}
        while rows := self._fetched(query, asked):
            yield [
                GoneOffer(
                    track,
                    identity,
                    product_id,
                    record_of(Offer, [RowNumber(id_) if numbered else id_, *rest], seller),
                )
                for track, identity, product_id, numbered, id_, *rest in rows
            ]
            asked["track"], asked["identity"] = rows[-1][:2]

    def states(self, tracks: Sequence[int]) -> dict[int, list[tuple[int, State]]]:
        """Each with its stamp, oldest first."""
        query = "SELECT * FROM states WHERE track IN (SELECT value FROM json_each(:tracks)) ORDER BY track, stamp"
        found: dict[int, list[tuple[int, State]]] = {track: [] for track in tracks}
        for track, stamp, *state in self._fetched(query, {"tracks": json.dumps(tracks)}):
            found[track].append((stamp, State(*state)))
        return found

    def _fetched(self, query: str, asked: dict[str, Any]) -> list[Any]:
        with self._database.reading() as sql:
            return sql.execute(query, asked).fetchall()

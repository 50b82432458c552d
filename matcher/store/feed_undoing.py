"""Keeping what a feed replaces, and putting it back. Of an offer that stayed the same, only a few numbers are kept."""

import json
from collections.abc import Iterable, Iterator
from itertools import accumulate
from sqlite3 import Connection
from typing import Any

from offermatch.model.weighing.habits import of_seller
from offermatch.store import journal
from offermatch.store.database import RECORD, Database, log_changes
from offermatch.store.feeds import LISTING, Answer
from offermatch.store.journal import Steps
from offermatch.store.staging import retire

_OFFER = [*LISTING.split(", "), *Answer._fields]
_KEPT = ["place", "probability", "estimate", "change"]
_DRIFTING = ("runner_up", "others", "adjustments")  # a little with every file, which is not worth keeping
_SHARED = [name for name in _OFFER if name not in _KEPT]
_GONE = f"track, identity, product_id, is_numbered, {RECORD}"
_BATCH = 4_000


def feed_number(sql: Connection, seller: str) -> int | None:
    return next((number for (number,) in sql.execute("SELECT number FROM feeds WHERE seller = ?", (seller,))), None)


def keep_offers(database: Database, steps: Steps, seller: str, old: int, new: int | None) -> None:
    """Those of the feed with the number `old`, as they differ from the `new` one's."""
    same = " AND ".join(f"new.{name} IS old.{name}" for name in _SHARED if name not in _DRIFTING)
    query = f"""SELECT old.place, (SELECT new.place FROM feed_offers AS new INDEXED BY feed_offers_by_identity
        WHERE new.feed = :new AND new.identity = old.identity AND {same}), probability, round(estimate, 5), change
        FROM feed_offers AS old WHERE feed = :old AND place > :last ORDER BY place LIMIT {_BATCH}"""
    whole = f"SELECT {', '.join(_OFFER)} FROM feed_offers WHERE feed = ? AND place IN (SELECT value FROM json_each(?))"
    last = -1
    while True:
        with database.reading() as sql:
            rows = sql.execute(query, {"old": old, "new": new, "last": last}).fetchall()
            differing = json.dumps([place for place, twin, *_ in rows if twin is None])
            changed = sql.execute(whole, (old, differing)).fetchall()
        if not rows:
            return
        steps.extend("offers", changed, seller)
        if columns := list(zip(*(row for row in rows if row[1] is not None), strict=True)):
            gaps = ([now - before for before, now in zip((0, *own), own, strict=False)] for own in columns[:2])
            steps.add("same offers", [*gaps, *columns[2:]], seller)
        last = rows[-1][0]


def keep_feed(sql: Connection, steps: Steps, seller: str) -> None:
    """Its row, or None."""
    found = sql.execute("SELECT * FROM feeds WHERE seller = ?", (seller,))
    names, row = [column[0] for column in found.description], found.fetchone()
    steps.add("feed", row and {**dict(zip(names, row, strict=True)), "seller": ""}, seller)


def keep_past(sql: Connection, steps: Steps, seller: str, tracks: Iterable[int], stamp: int) -> None:
    """These offers' states from the stamp on, and the rows of those that are gone."""
    for track in tracks:
        states = sql.execute("SELECT * FROM states WHERE track = ? AND stamp >= ?", (track, stamp)).fetchall()
        gone = sql.execute(f"SELECT {_GONE} FROM gone_offers WHERE track = ?", (track,)).fetchone()
        steps.add("past", [track, stamp, states, gone], seller)


def put_back(sql: Connection, number: int, sellers: Iterable[str]) -> None:
    """The feeds and the history, as they were before the change with this number."""
    for first, end in journal.items(sql, number, "new tracks"):
        for table in ("states", "gone_offers"):
            sql.execute(f"DELETE FROM {table} WHERE track >= ? AND track < ?", (first, end))
    for seller in sellers:
        for track, stamp, states, gone in journal.items(sql, number, "past", seller):
            sql.execute("DELETE FROM states WHERE track = ? AND stamp >= ?", (track, stamp))
            sql.executemany("INSERT INTO states VALUES (?, ?, ?, ?, ?)", states)
            sql.execute("DELETE FROM gone_offers WHERE track = ?", (track,))
            if gone:
                sql.execute(f"INSERT INTO gone_offers (seller, {_GONE}) VALUES (?{', ?' * len(gone)})", (seller, *gone))
        for stamp in journal.items(sql, number, "new day", seller):
            sql.execute("DELETE FROM feed_days WHERE seller = ? AND stamp = ?", (seller, stamp))
        for day in journal.items(sql, number, "days", seller):
            sql.execute("INSERT INTO feed_days VALUES (?, ?, ?)", (seller, *day))
        for row in journal.items(sql, number, "feed", seller):
            _put_feed_back(sql, number, seller, row)
    log_changes(sql, "feed", [0])


def _put_feed_back(sql: Connection, number: int, seller: str, row: dict[str, Any] | None) -> None:
    if (current := feed_number(sql, seller)) is not None:
        sql.execute("DELETE FROM feeds WHERE number = ?", (current,))
        retire(sql, current)
    if row is None:
        return
    [(feed,)] = sql.execute("UPDATE counters SET feeds = feeds + 1 RETURNING feeds - 1").fetchall()
    row |= {"number": feed, "seller": seller, "sightings": of_seller(row["sightings"], seller)}
    sql.execute(f"INSERT INTO feeds ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()])
    insert = f"INSERT INTO feed_offers (feed, {', '.join(_OFFER)}) VALUES ({feed}{', ?' * len(_OFFER)})"
    sql.executemany(insert, journal.items(sql, number, "offers", seller))
    copy = f"""INSERT INTO feed_offers (feed, {", ".join(_KEPT + _SHARED)})
        SELECT {feed}, ?1, ?3, ?4, ?5, {", ".join(_SHARED)}
        FROM feed_offers WHERE feed = {current or 0} AND place = ?2"""
    sql.executemany(copy, _same_offers(journal.items(sql, number, "same offers", seller)))


def _same_offers(batches: Iterable[list[list[Any]]]) -> Iterator[tuple[Any, ...]]:
    for old, new, *others in batches:
        yield from zip(accumulate(old), accumulate(new), *others, strict=True)

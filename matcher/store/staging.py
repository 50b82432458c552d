"""Writing a feed without keeping readers waiting.

Its rows go in a little at a time, under a number that no feed has yet, so nobody sees them. One short transaction then
puts the feed in place, and the old rows go as the new ones came. What a killed run left behind, a later one clears.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from sqlite3 import Connection
from typing import Any

from offermatch.core.errors import ModelError
from offermatch.runtime.parallel import batched
from offermatch.store.database import PAUSE, Database

_AT_ONCE = 4_000  # rows; a reader then waits about a tenth of a second
_ABANDONED = 6 * 3_600  # seconds


class Staging:
    def __init__(self, database: Database, feeds: int, tracks: int) -> None:
        """Reserves so many numbers for feeds, from `first_feed` on, and for new offers, from `first_track` on."""
        self._database = database
        with database.writing() as sql:
            query = "UPDATE counters SET feeds = feeds + ?1, tracks = tracks + ?2 RETURNING feeds - ?1, tracks - ?2"
            [(self.first_feed, self.first_track)] = sql.execute(query, (feeds, tracks)).fetchall()
            spans = self.first_feed, self.first_feed + feeds, self.first_track, self.first_track + tracks
            sql.execute("INSERT INTO unseen VALUES (?, ?, ?, ?, ?)", (*spans, time.time() + _ABANDONED))

    def insert(self, query: str, rows: Iterable[Sequence[Any]]) -> None:
        for number, batch in enumerate(batched(rows, _AT_ONCE)):
            time.sleep(PAUSE * bool(number))
            with self._database.writing() as sql:
                sql.executemany(query, batch)

    @contextmanager
    def publishing(self) -> Iterator[Connection]:
        with self._database.writing() as sql:
            query = "DELETE FROM unseen WHERE first_feed = ? AND due > ? RETURNING 1"
            if not sql.execute(query, (self.first_feed, time.time())).fetchall():
                raise ModelError("Storing the feed took hours, or a seller was erased meanwhile. Give it again.")
            yield sql

    def clear(self) -> None:
        """Its own rows unless they were published, and all others that are due. A failure leaves them for later."""
        with suppress(ModelError):
            with self._database.writing() as sql:
                sql.execute("UPDATE unseen SET due = 0 WHERE first_feed = ? AND first_track", (self.first_feed,))
            clear_unseen(self._database)


def retire(sql: Connection, feed: int) -> None:
    sql.execute("INSERT INTO unseen VALUES (?1, ?1 + 1, 0, 0, 0)", (feed,))


def clear_unseen(database: Database) -> None:
    with database.reading() as sql:
        due = sql.execute("SELECT rowid, * FROM unseen WHERE due < ?", (time.time(),)).fetchall()
    for rowid, first_feed, end_feed, first_track, end_track, _ in due:
        _delete(database, "feed_offers", "feed, place", "feed", first_feed, end_feed)
        _delete(database, "states", "track, stamp", "track", first_track, end_track)
        with database.writing() as sql:
            sql.execute("DELETE FROM unseen WHERE rowid = ? AND first_feed = ?", (rowid, first_feed))
    database.give_back_space()


def _delete(database: Database, table: str, key: str, column: str, first: int, end: int) -> None:
    some = f"SELECT {key} FROM {table} WHERE {column} >= ? AND {column} < ? LIMIT {_AT_ONCE}"
    while first < end:
        with database.writing() as sql:
            if sql.execute(f"DELETE FROM {table} WHERE ({key}) IN ({some})", (first, end)).rowcount < _AT_ONCE:
                return
        time.sleep(PAUSE)

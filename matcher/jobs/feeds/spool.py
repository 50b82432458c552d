"""A file's listings and their answers in a temporary database, so that memory does not grow with the file."""

import sqlite3
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from offermatch.core.errors import FREE_SPACE, InputError
from offermatch.store.feeds import LISTING, LISTING_SLOTS, Answer, Listing

_ANSWER = ", ".join(Answer._fields)


class Spool:
    """`sellers` are in the order in which they first came. Reading and writing go in the order of the file."""

    def __init__(self) -> None:
        self._sql = sqlite3.connect("", check_same_thread=False)  # a temporary file, once its cache is full
        weakref.finalize(self, self._sql.close)
        self._sql.executescript(f"""
            PRAGMA journal_mode = OFF;
            CREATE TABLE listings (seller, {LISTING});
            CREATE TABLE reasons (reasons);
            CREATE TABLE answers ({_ANSWER});""")
        self.sellers: list[str] = []
        self._numbers: dict[str, int] = {}

    def add(self, listings: Sequence[Listing]) -> list[int]:
        """Returns the position of each one's seller."""
        numbers = [self._numbers.setdefault(one.offer.seller, len(self._numbers)) for one in listings]
        self.sellers = list(self._numbers) if len(self._numbers) > len(self.sellers) else self.sellers
        rows = ((number, *one.values()) for number, one in zip(numbers, listings, strict=True))
        self._insert(f"listings VALUES (?, {LISTING_SLOTS})", rows)
        return numbers

    def add_reasons(self, reasons: Iterable[str]) -> None:
        self._insert("reasons VALUES (?)", zip(reasons))

    def add_answers(self, answers: Iterable[Answer]) -> None:
        self._insert(f"answers VALUES ({', '.join('?' * len(Answer._fields))})", answers)

    def listings(self, places: Sequence[int] | None = None) -> Iterator[Listing]:
        query = f"SELECT seller, {LISTING} FROM listings"
        chosen = (self._sql.execute(f"{query} WHERE rowid = ?", (place + 1,)).fetchone() for place in places or ())
        for seller, *values in self._sql.execute(query) if places is None else chosen:
            yield Listing.of(values, self.sellers[seller])

    def scored(self) -> Iterator[tuple[str, int, str]]:
        """Each listing's identity and digest, and the reasons for its first candidate."""
        return self._sql.execute(
            "SELECT identity, digest, reasons FROM listings JOIN reasons ON listings.rowid = reasons.rowid"
        )

    def answered(self) -> Iterator[tuple[Listing, Answer]]:
        width = len(Answer._fields)
        for seller, *values in self._joined(f"seller, {_ANSWER}, {LISTING}"):
            yield Listing.of(values[width:], self.sellers[seller]), Answer._make(values[:width])

    def rows_to_store(self) -> Iterator[Sequence[Any]]:
        return self._joined(f"seller, {LISTING}, {_ANSWER}")

    def _joined(self, columns: str) -> sqlite3.Cursor:
        return self._sql.execute(f"SELECT {columns} FROM listings CROSS JOIN answers ON listings.rowid = answers.rowid")

    def _insert(self, into: str, rows: Iterable[Sequence[Any]]) -> None:
        with _explained():
            self._sql.executemany(f"INSERT INTO {into}", rows)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise InputError(
            f"The temporary copy of the feed cannot be written: {error}. Nothing was changed.", FREE_SPACE
        ) from error

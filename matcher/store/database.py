"""The SQLite file that is the truth about a model's products and decisions, and its log of changes."""

import json
import os
import secrets
import sqlite3
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from offermatch.errors import ModelBusyError, ModelError
from offermatch.records import Record

DATABASE = "catalog.sqlite"
_FIELDS = ("id", "title", "brand", "category", "gtin", "mpn", "price", "currency", "description")
RECORD = ", ".join((*_FIELDS, "attributes"))
RECORD_SLOTS = ", ".join("?" * (len(_FIELDS) + 1))
_RECORD_COLUMNS = """
    id TEXT NOT NULL, title TEXT NOT NULL, brand TEXT NOT NULL, category TEXT NOT NULL, gtin TEXT NOT NULL,
    mpn TEXT NOT NULL, price REAL, currency TEXT NOT NULL, description TEXT NOT NULL, attributes TEXT NOT NULL"""
_SCHEMA = f"""
    CREATE TABLE products (row INTEGER PRIMARY KEY, removed INTEGER NOT NULL DEFAULT 0, {_RECORD_COLUMNS});
    CREATE UNIQUE INDEX live_products ON products (id) WHERE removed = 0;
    CREATE INDEX removed_products ON products (id) WHERE removed = 1;
    CREATE TABLE decisions (
        number INTEGER PRIMARY KEY, kind TEXT NOT NULL, product_id TEXT NOT NULL, made_at TEXT NOT NULL,
        by_person INTEGER NOT NULL, text_key INTEGER NOT NULL, horizon INTEGER NOT NULL,
        undone INTEGER NOT NULL DEFAULT 0, standing INTEGER NOT NULL DEFAULT 1, {_RECORD_COLUMNS});
    CREATE INDEX decisions_by_offer ON decisions (id) WHERE id != '';
    CREATE INDEX decisions_by_text ON decisions (text_key);
    CREATE INDEX decisions_by_product ON decisions (product_id);
    CREATE INDEX decisions_by_people ON decisions (number) WHERE by_person = 1;
    CREATE TABLE changes (number INTEGER PRIMARY KEY, subject TEXT NOT NULL, row INTEGER NOT NULL, token TEXT NOT NULL);
"""
_PATIENCE = 30  # seconds, for another process's write
_UNWRITABLE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)


class Version(NamedTuple):
    """A place in the log. The token tells apart copies that have since gone their own ways."""

    number: int
    token: str


class Database:
    """Safe under threads, and beside other processes. It keeps a rollback journal, so at rest it is one file."""

    def __init__(self, file: Path) -> None:
        self._lock = threading.RLock()
        self.move_to(file)

    @staticmethod
    def create(file: Path, token: str) -> "Database":
        with _explained(file), closing(sqlite3.connect(file)) as sql, sql:
            sql.executescript(f"BEGIN; {_SCHEMA}")
            sql.execute("INSERT INTO changes VALUES (0, 'training', 0, ?)", (token,))
        return Database(file)

    def move_to(self, file: Path) -> None:
        if not file.is_file():
            raise ModelError(f"{file.parent} is incomplete: {file.name} is missing. Copy the whole directory again.")
        with self._lock, _explained(file):
            self.file, self._identity = file.resolve(), file.stat()
            uri = f"{self.file.as_uri()}?mode=rw"
            self._sql = sqlite3.connect(uri, _PATIENCE, isolation_level=None, check_same_thread=False, uri=True)
            self._sql.execute("PRAGMA synchronous = EXTRA")
            weakref.finalize(self, self._sql.close)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._transaction("DEFERRED") as sql:
            yield sql

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """All of the block or none of it, and on disk when it ends."""
        self._require_in_place()
        with self._transaction("IMMEDIATE") as sql:
            self._require_in_place()  # it may have been replaced while this waited for its turn
            yield sql

    def _require_in_place(self) -> None:
        if self.is_replaced():
            raise ModelError(f"{self.file.parent} was moved or replaced since it was opened. Load the model again.")

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """No process can write while the block runs."""
        with self.writing() as sql:
            yield
            sql.rollback()  # a commit would wait for readers

    @contextmanager
    def _transaction(self, mode: str) -> Iterator[sqlite3.Connection]:
        with self._lock, _explained(self.file):
            if self._sql.in_transaction:
                yield self._sql
                return
            if self.is_replaced() and self.file.exists():  # or SQLite would take that file's journal for its own
                self._sql.execute("PRAGMA locking_mode = EXCLUSIVE")
            self._sql.execute(f"BEGIN {mode}")
            with self._sql:
                yield self._sql

    def is_replaced(self) -> bool:
        try:
            return not os.path.samestat(self._identity, self.file.stat())
        except OSError:
            return True

    def version(self) -> Version:
        with self.reading() as sql:
            return Version(*sql.execute("SELECT number, token FROM changes ORDER BY number DESC LIMIT 1").fetchone())

    def has_passed(self, version: Version) -> bool:
        with self.reading() as sql:
            return bool(sql.execute("SELECT 1 FROM changes WHERE number = ? AND token = ?", version).fetchone())

    def check(self) -> None:
        with self.reading() as sql:
            if (finding := sql.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(finding.splitlines()[-1])

    def copy(self, file: Path) -> None:
        with self.reading() as sql, _explained(file), closing(sqlite3.connect(file)) as target:
            sql.backup(target)


def log_changes(sql: sqlite3.Connection, subject: Literal["product", "decision"], rows: Iterable[int]) -> None:
    token = secrets.token_hex(6)
    sql.executemany("INSERT INTO changes VALUES (NULL, ?, ?, ?)", ((subject, row, token) for row in rows))


def changes_since(sql: sqlite3.Connection, version: Version, subject: Literal["product", "decision"]) -> list[int]:
    query = "SELECT DISTINCT row FROM changes WHERE number > ? AND subject = ? ORDER BY row"
    return [row for (row,) in sql.execute(query, (version.number, subject))]


def record_values(record: Record) -> tuple[Any, ...]:
    attributes = json.dumps(dict(record.attributes), ensure_ascii=False) if record.attributes else "{}"
    return *(getattr(record, name) for name in _FIELDS), attributes


def record_fields(values: Sequence[Any]) -> dict[str, Any]:
    return dict(zip(_FIELDS, values, strict=False), attributes={} if values[-1] == "{}" else json.loads(values[-1]))


@contextmanager
def _explained(file: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_BUSY:
            waited = f"did not finish in {_PATIENCE} seconds"
            raise ModelBusyError(f"{file.parent} is in use by another process, which {waited}. Try again.") from error
        if code in _UNWRITABLE:
            problem = f"cannot be written: {error}. Nothing was changed. Check the free space and the permissions"
        else:
            problem = f"is damaged: {file.name} cannot be read ({error}). Restore it from a copy, or train anew"
        raise ModelError(f"{file.parent} {problem}.") from error

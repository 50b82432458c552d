"""The SQLite file that is the truth about a model's products and labels, and its log of changes."""

import json
import os
import secrets
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, NamedTuple

from offermatch.core.errors import ModelBusyError, ModelError, ModelVersionError, Remedy
from offermatch.core.records import R, Record, from_values
from offermatch.store.migrations import FIRST_SCHEMA, migrate, steps_behind

DATABASE = "catalog.sqlite"
_FIELDS = ("id", "title", "brand", "category", "gtin", "mpn", "price", "currency", "description")
_AFTER_ID = attrgetter(*_FIELDS[1:])
RECORD = ", ".join((*_FIELDS, "attributes"))
RECORD_SLOTS = ", ".join("?" * (len(_FIELDS) + 1))
_OLDEST_SQLITE = (3, 35)  # for RETURNING
_PATIENCE = 30  # seconds, for another process's write
PAUSE = 0.02  # seconds between the parts of a long write, in which another process gets its turn
_REBUILD = "PRAGMA auto_vacuum = INCREMENTAL; VACUUM"
_FREED_AT_ONCE, _LEAST_FREED = 4_000, 64  # pages
_UNWRITABLE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)

Subject = Literal["product", "sync", "decision", "feed", "review"]


class Version(NamedTuple):
    """A place in the log. The token tells apart copies that have since gone their own ways."""

    number: int
    token: str


class Database:
    """Safe under threads, and beside other processes. It keeps a rollback journal, so at rest it is one file."""

    def __init__(self, file: Path) -> None:
        check_sqlite()
        self._lock, self._is_closed = threading.RLock(), False
        self.move_to(file)

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return Database, (self.file,)

    @staticmethod
    def create(file: Path) -> "Database":
        with _explained(file), closing(sqlite3.connect(file)) as sql, sql:
            sql.executescript(f"PRAGMA auto_vacuum = INCREMENTAL; BEGIN; {FIRST_SCHEMA}")
            sql.execute("INSERT INTO changes VALUES (0, 'training', 0, '')")
        return Database(file)

    def move_to(self, file: Path) -> None:
        if not file.is_file():
            raise ModelError(
                f"is incomplete: {file.name} is missing. Copy the whole directory again.", path=file.parent
            )
        with self._lock, _explained(file):
            self.file, self._identity = file.resolve(), file.stat()
            uri = f"{self.file.as_uri()}?mode=rw"
            self._sql = self._on_disk = self._connected(uri)
            self._sql.execute("PRAGMA synchronous = EXTRA")
            self._bring_up_to_date(must_write=False)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._sql.close()
            self._on_disk.close()

    def _connected(self, uri: str) -> sqlite3.Connection:
        sql = sqlite3.connect(uri, _PATIENCE, isolation_level=None, check_same_thread=False, uri=True)
        weakref.finalize(self, sql.close)
        return sql

    def _bring_up_to_date(self, must_write: bool) -> None:
        """An old file on a read-only or full disk is read through a migrated copy in memory."""
        if (behind := steps_behind(self._on_disk)) < 0:
            raise ModelVersionError("was changed by a newer offermatch. Upgrade offermatch.", path=self.file.parent)
        try:
            if behind:
                migrate(self._on_disk)
        except sqlite3.DatabaseError as error:
            if must_write or _code(error) not in _UNWRITABLE:
                raise
            self._copied_at = self._changes_on_disk()
            self._sql = self._connected(":memory:") if self._sql is self._on_disk else self._sql
            self._on_disk.backup(self._sql)
            migrate(self._sql)
        else:
            self._sql = self._on_disk

    def _changes_on_disk(self) -> int:
        return int(self._on_disk.execute("PRAGMA data_version").fetchone()[0])

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._transaction("DEFERRED")

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """All of the block or none of it, and on disk when it ends."""
        self._require_in_place()
        with self._transaction("IMMEDIATE") as sql:
            self._require_in_place()  # it may have been replaced while this waited for its turn
            yield sql

    @contextmanager
    def shredding(self) -> Iterator[sqlite3.Connection]:
        """Like `writing`, but afterwards the file holds no trace of anything that was ever deleted."""
        with self.writing() as sql:
            yield sql
        try:
            with self._lock:
                self._sql.executescript(_REBUILD)
        except sqlite3.DatabaseError as error:
            problem = f"was changed, but its file could not be rewritten ({error}), and still holds deleted bytes."
            remedy = Remedy(f"Make room, stop other writers, and run: sqlite3 {self.file} VACUUM")
            raise ModelError(problem, remedy, path=self.file.parent) from error

    def give_back_space(self) -> None:
        """A little at a time, so that readers get their turn. A failure leaves it for the next change."""
        with suppress(sqlite3.DatabaseError):
            while True:
                with self._lock:
                    sql = self._sql
                    if sql.in_transaction or sql.execute("PRAGMA freelist_count").fetchone()[0] < _LEAST_FREED:
                        return
                    is_ready = sql.execute("PRAGMA auto_vacuum").fetchone()[0]  # an older file is rewritten once
                    sql.executescript(f"PRAGMA incremental_vacuum({_FREED_AT_ONCE})" if is_ready else _REBUILD)
                time.sleep(PAUSE)

    def _require_in_place(self) -> None:
        if self.is_replaced():
            remedy = Remedy("Load the model again.", "Try again, which works if it was only retrained.")
            raise ModelError("was moved or replaced since it was opened.", remedy, path=self.file.parent)

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """No process can write while the block runs."""
        with self.writing() as sql:
            yield
            sql.rollback()  # a commit would wait for readers

    @contextmanager
    def _transaction(self, mode: str) -> Iterator[sqlite3.Connection]:
        with self._lock, _explained(self.file):
            if self._is_closed:
                raise ModelError("has been closed. Load it again.", path=self.file.parent)
            if self._sql.in_transaction:
                yield self._sql
                return
            if self.is_replaced() and self.file.exists():  # or SQLite would take that file's journal for its own
                self._on_disk.execute("PRAGMA locking_mode = EXCLUSIVE")
            if self._sql is not self._on_disk and (mode == "IMMEDIATE" or self._changes_on_disk() != self._copied_at):
                self._bring_up_to_date(must_write=mode == "IMMEDIATE")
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


def name_origin(sql: sqlite3.Connection, token: str) -> None:
    """Of a new database, so that its indexes are not taken for another's."""
    sql.execute("UPDATE changes SET token = ? WHERE number = 0", (token,))


def log_changes(sql: sqlite3.Connection, subject: Subject, rows: Iterable[int]) -> None:
    token = secrets.token_hex(6)
    sql.executemany("INSERT INTO changes VALUES (NULL, ?, ?, ?)", ((subject, row, token) for row in rows))


def log_change(sql: sqlite3.Connection, subject: Subject) -> int:
    """One entry for a change of any size. Returns its number."""
    log_changes(sql, subject, [0])
    return int(sql.execute("SELECT max(number) FROM changes").fetchone()[0])


def changes_since(sql: sqlite3.Connection, version: Version, subject: Subject) -> list[int]:
    query = "SELECT DISTINCT row FROM changes WHERE number > ? AND subject = ? ORDER BY row"
    return [row for (row,) in sql.execute(query, (version.number, subject))]


def record_values(record: Record) -> tuple[Any, ...]:
    attributes = json.dumps(dict(record.attributes), ensure_ascii=False) if record.attributes else "{}"
    return str(record.id), *_AFTER_ID(record), attributes


def record_of(kind: type[R], values: Sequence[Any], *others: str) -> R:
    """From what `record_values` gave, and the `others` that this kind adds to every record's fields."""
    return from_values(kind, (*values[:-1], {} if values[-1] == "{}" else json.loads(values[-1]), *others))


def check_sqlite() -> None:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise ModelVersionError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and models need {'.'.join(map(str, _OLDEST_SQLITE))} "
            "or later. The model is not at fault. Upgrade SQLite, or use a Python that brings a newer one."
        )


def _code(error: sqlite3.DatabaseError) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


@contextmanager
def _explained(file: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = _code(error)
        if code == sqlite3.SQLITE_BUSY:
            problem = f"is in use by another process, which did not finish in {_PATIENCE} seconds. Try again."
            raise ModelBusyError(problem, path=file.parent) from error
        if code in _UNWRITABLE:
            problem = f"cannot be written: {error}. Nothing was changed. Check the free space and the permissions"
        else:
            problem = f"is damaged: {file.name} cannot be read ({error}). Restore it from a copy, or train anew"
        raise ModelError(f"{problem}.", path=file.parent) from error

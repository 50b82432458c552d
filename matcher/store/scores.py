"""The scores of the stored feeds' offers, for their next feeds. They are a cache, so trouble with them is no error."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from offermatch import model
from offermatch.facts.digest import code_digest
from offermatch.model.scored import ToKeep
from offermatch.model.weighing.habits import seller_key
from offermatch.store.database import Database
from offermatch.store.directory import SCORES

_CODE = code_digest(model)
_PATIENCE = 5  # seconds
_TROUBLE = sqlite3.DatabaseError, TypeError, UnicodeDecodeError  # the last two come from damaged cells and names
_MOST_HOLES = 0.15  # that forgotten entries have left, as a share of the entries
_SCHEMA = """PRAGMA page_size = 16384; PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS scores (key INTEGER, seller INTEGER, checksum INTEGER, entry BLOB);
    CREATE UNIQUE INDEX IF NOT EXISTS by_key ON scores (key, seller);
    CREATE TEMP TABLE used (key INTEGER PRIMARY KEY);"""
_FIND = "SELECT key, checksum, entry FROM scores WHERE key IN (SELECT value FROM json_each(?))"
_FORGET = """DELETE FROM scores WHERE rowid IN (SELECT rowid FROM scores INDEXED BY by_key
    WHERE seller NOT IN (SELECT value FROM json_each(?)) AND key NOT IN used)"""


@dataclass(frozen=True)
class ScoreFile:
    file: Path
    scorer: str

    @classmethod
    def beside(cls, database: Database, fingerprint: str) -> Self:
        return cls(database.file.with_name(SCORES), f"{fingerprint} {_CODE}")

    def find(self, keys: Sequence[int]) -> dict[int, bytes]:
        with suppress(*_TROUBLE), self._connected("ro") as sql:
            rows = sql.execute(_FIND, (json.dumps(keys),))
            return {key: entry for key, checksum, entry in rows if checksum == _checksum(key, entry)}
        return {}

    def replace(self, batches: Iterable[Sequence[ToKeep]], others: Iterable[str]) -> None:
        """All else is forgotten, but for the offers of the `others`, who are sellers."""
        try:
            with self._connected("rwc") as sql:
                sql.executescript(_SCHEMA)
                holes = _count(sql) + sum(_put(sql, batch) for batch in batches)
                sql.execute(_FORGET, (json.dumps([seller_key(seller) >> 1 for seller in others]),))
                holes += sql.execute("PRAGMA user_version").fetchone()[0] - (count := _count(sql))
                is_sparse = holes > _MOST_HOLES * count
                sql.execute(f"PRAGMA user_version = {0 if is_sparse else holes}")
                sql.commit()
                if is_sparse:
                    sql.execute("VACUUM")
        except _TROUBLE as error:
            if getattr(error, "sqlite_errorcode", 0) != sqlite3.SQLITE_BUSY:  # it is damaged, or the disk is full
                self.forget()

    def forget(self) -> None:
        with suppress(OSError):
            forget_scores(self.file.parent)

    def _connected(self, mode: str) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(f"{self.file.as_uri()}?mode={mode}", _PATIENCE, uri=True))


def forget_scores(folder: Path) -> None:
    for file in folder.glob(f"{SCORES}*"):
        file.unlink(missing_ok=True)


def _put(sql: sqlite3.Connection, batch: Sequence[ToKeep]) -> int:
    """Returns how many entries were written."""
    rows = [(key, seller >> 1, _checksum(key, entry), entry) for key, seller, entry in batch if entry]
    sql.executemany("INSERT OR REPLACE INTO scores VALUES (?, ?, ?, ?)", rows)
    sql.execute("INSERT OR IGNORE INTO used SELECT value FROM json_each(?)", (json.dumps([key for key, *_ in batch]),))
    return len(rows)


def _count(sql: sqlite3.Connection) -> int:
    return int(sql.execute("SELECT count(*) FROM scores").fetchone()[0])


def _checksum(key: int, entry: bytes) -> int:
    return zlib.crc32(entry, key % 2**32)

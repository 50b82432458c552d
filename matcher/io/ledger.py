"""Something to remember about every row, without memory that grows with the file."""

import json
import sqlite3
import weakref
from typing import Any


class Ledger:
    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)  # a temporary file, once its cache is full
        self._database.execute("CREATE TABLE entries (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID")
        weakref.finalize(self, self._database.close)

    def add(self, key: str, value: Any) -> bool:
        """False if the key is there already."""
        entry = key, json.dumps(value)
        return self._database.execute("INSERT OR IGNORE INTO entries VALUES (?, ?)", entry).rowcount == 1

    def get(self, key: str) -> Any:
        found = self._database.execute("SELECT value FROM entries WHERE key = ?", (key,)).fetchone()
        return json.loads(found[0]) if found else None

"""The list of changes that users see, and for the recent ones the steps that take them back.

A step is a compressed JSON list of items of one kind. Those about one seller name it beside the data, never in it.
"""

import base64
import json
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from sqlite3 import Connection
from typing import Any, Literal, NamedTuple

from offermatch.store.database import Database

Kind = Literal["feed", "feed removal", "sync", "add", "removal", "import", "merge", "rename", "erasure", "retraining"]
State = Literal["can be undone", "undone", "final"]

# How many of a kind, about the same sellers, can be undone. Two a day for a month were the aim.
KEPT: dict[Kind, int] = {"feed": 62, "sync": 62, "retraining": 2}
_OTHERS_KEPT, _LISTED, _MOST_BYTES = 2_000, 10_000, 128 * 2**20
_ITEMS = 5_000  # in a step


class Entry(NamedTuple):
    number: int
    made_at: str  # ISO 8601, in UTC
    kind: Kind
    summary: str
    state: State
    sellers: list[str]
    last_label: int  # when it was made


class Steps:
    """What takes a change back. It can be gathered before the change's transaction begins."""

    def __init__(self) -> None:
        self.summary = ""
        self._open: dict[tuple[str, str | None], list[Any]] = defaultdict(list)
        self._packed: list[tuple[str, str | None, bytes]] = []

    def add(self, kind: str, item: Any, seller: str | None = None) -> None:
        (items := self._open[kind, seller]).append(item)
        if len(items) == _ITEMS:
            self._pack(kind, seller)

    def extend(self, kind: str, items: Iterable[Any], seller: str | None = None) -> None:
        for item in items:
            self.add(kind, item, seller)

    def _pack(self, kind: str, seller: str | None) -> None:
        text = json.dumps(self._open.pop((kind, seller)), separators=(",", ":"), default=_as_json, ensure_ascii=False)
        self._packed.append((kind, seller, zlib.compress(text.encode())))

    def packed(self) -> list[tuple[str, str | None, bytes]]:
        for key in list(self._open):
            self._pack(*key)
        return self._packed


def _as_json(value: bytes) -> dict[str, str]:
    return {"bytes": base64.b64encode(value).decode()}


def _of_json(found: dict[str, Any]) -> Any:
    return base64.b64decode(found["bytes"]) if found.keys() == {"bytes"} else found


@contextmanager
def changing(database: Database, kind: Kind) -> Iterator[tuple[Connection, Steps]]:
    """One transaction, which is listed under the summary that the block gives its steps."""
    with database.writing() as sql:
        yield sql, (steps := Steps())
        if sql.in_transaction:  # a dry run has rolled it back
            record(sql, kind, steps)
    database.give_back_space()


def record(sql: Connection, kind: Kind, steps: Steps, sellers: Collection[str] = ()) -> int:
    query = "INSERT INTO journal SELECT NULL, ?, ?, ?, ?, ?, coalesce(max(number), 0) FROM decisions"
    now, state = datetime.now(UTC).isoformat(timespec="seconds"), "final" if kind == "erasure" else "can be undone"
    number = sql.execute(query, (now, kind, steps.summary, state, listed := json.dumps(sorted(sellers)))).lastrowid or 0
    sql.executemany("INSERT INTO undo_steps VALUES (?, ?, ?, ?)", ((number, *step) for step in steps.packed()))

    open_ = "SELECT number FROM journal WHERE state = 'can be undone'"
    older = f"{open_} AND kind = ? AND sellers = ? ORDER BY 1 DESC LIMIT -1 OFFSET ?"
    sizes = "SELECT change, sum(length(step)) OVER (ORDER BY change DESC) AS total FROM undo_steps"
    too_much = (
        f"{open_} AND number < ? AND number <= max(?, (SELECT coalesce(max(change), 0) FROM ({sizes}) WHERE total > ?))"
    )
    expired = sql.execute(older, (kind, listed, KEPT.get(kind, _OTHERS_KEPT))).fetchall()
    for (old,) in expired + sql.execute(too_much, (number, number - _LISTED, _MOST_BYTES)).fetchall():
        close(sql, old, "final")
    sql.execute("DELETE FROM journal WHERE number <= ?", (number - _LISTED,))
    return number


def close(sql: Connection, number: int, state: State) -> None:
    sql.execute("UPDATE journal SET state = ? WHERE number = ?", (state, number))
    sql.execute("DELETE FROM undo_steps WHERE change = ?", (number,))


def entries(sql: Connection, first: int = 0, most: int = -1) -> list[Entry]:
    """Oldest first."""
    rows = sql.execute("SELECT * FROM journal WHERE number >= ? ORDER BY number LIMIT ?", (first, most))
    return [Entry._make((*head, json.loads(sellers), last)) for *head, sellers, last in rows]


def items(sql: Connection, number: int, kind: str, seller: str | None = None) -> Iterator[Any]:
    query = "SELECT rowid FROM undo_steps WHERE change = ? AND kind = ? AND seller IS ? ORDER BY 1"
    for (rowid,) in sql.execute(query, (number, kind, seller)).fetchall():
        (step,) = sql.execute("SELECT step FROM undo_steps WHERE rowid = ?", (rowid,)).fetchone()
        yield from json.loads(zlib.decompress(step), object_hook=_of_json)

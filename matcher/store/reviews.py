"""What reviewers did on the review page, step by step, and the keys that make a request safe to repeat."""

import json
import time
from collections.abc import Sequence
from sqlite3 import Connection
from typing import Any, Literal, NamedTuple

from offermatch.store.database import Database, log_change

KEY_SECONDS = 7 * 24 * 3_600
PAIRS = "pairs"  # the queue whose answers are dedup's marks


class Step(NamedTuple):
    key: str  # chosen by the page, so that a repeated request is known again
    reviewer: str
    queue: str
    subject: str  # what was asked, as a JSON list
    action: Literal["answer", "skip", "restore", "finish"]
    value: str = ""  # the chosen product; empty for "no"
    words: str = ""  # for people
    labels: Sequence[int] = ()  # that it recorded


_STEP = ", ".join(Step._fields)


def any_step(sql: Connection) -> bool:
    return bool(sql.execute("SELECT 1 FROM review_steps WHERE action = 'answer' AND NOT undone").fetchone())


class ReviewTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def has(self, key: str) -> bool:
        """Also if it was undone."""
        with self._database.reading() as sql:
            return bool(sql.execute("SELECT 1 FROM review_steps WHERE key = ?", (key,)).fetchone())

    def add(self, step: Step) -> None:
        with self._database.writing() as sql:
            slots = ", ".join("?" * len(step))
            sql.execute(f"INSERT INTO review_steps ({_STEP}) VALUES ({slots})", (*step[:-1], json.dumps(step.labels)))
            log_change(sql, "review")

    def take_back(self, steps: Sequence[Step]) -> None:
        with self._database.writing() as sql:
            sql.executemany("UPDATE review_steps SET undone = 1 WHERE key = ?", ((step.key,) for step in steps))
            log_change(sql, "review")

    def standing(self, most: int = -1, queues: Sequence[str] = (), **wanted: str) -> list[Step]:
        """The steps with these values that nobody has undone, latest first."""
        conditions = " AND ".join(f"{name} = :{name}" for name in Step._fields if name in wanted)
        conditions += " AND queue IN (SELECT value FROM json_each(:queues))" * bool(queues)
        query = f"SELECT {_STEP} FROM review_steps WHERE NOT undone AND {conditions} ORDER BY number DESC LIMIT :most"
        with self._database.reading() as sql:
            rows = sql.execute(query, {**wanted, "most": most, "queues": json.dumps(queues)}).fetchall()
        return [Step._make((*row[:-1], json.loads(row[-1]))) for row in rows]

    def answered_request(self, key: str) -> tuple[str, Any, bool] | None:
        """The request that came with this key, its answer, and whether the label in that has been undone since."""
        query = """SELECT request, answer,
            (SELECT undone FROM decisions WHERE number = json_extract(answer, '$.number'))
            FROM request_keys WHERE key = ? AND made_at > ?"""
        with self._database.reading() as sql:
            found = sql.execute(query, (key, time.time() - KEY_SECONDS)).fetchone()
        return (found[0], json.loads(found[1]), bool(found[2])) if found else None

    def keep_answer(self, key: str, request: str, answer: Any) -> None:
        with self._database.writing() as sql:
            sql.execute("DELETE FROM request_keys WHERE made_at <= ?", (time.time() - KEY_SECONDS,))
            sql.execute(
                "REPLACE INTO request_keys VALUES (?, ?, ?, ?)", (key, request, json.dumps(answer), time.time())
            )

"""The tables about judges: each language model's standing, and the answers that it has given."""

import json
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import asdict

from offermatch.core.errors import ModelError
from offermatch.core.records import Offer
from offermatch.model.judging.exam import Control, Standing, in_turn
from offermatch.model.judging.llm import LLM
from offermatch.model.judging.notebook import Notebook
from offermatch.model.judging.questions import Chances, Judge, Question, question_key, sellers_of
from offermatch.store import labels, products
from offermatch.store.database import Database
from offermatch.store.feeds import matched_offers

_PEOPLES = 12  # answers of each kind in an exam; set by hand
_FAILURE_SECONDS = 3_600
_OF_JUDGE = "judge = (SELECT number FROM judges WHERE identity = ?)"


class StoredNotebook(Notebook):
    def __init__(self, database: Database) -> None:
        super().__init__()
        self._database = database

    def standing(self, judge: Judge) -> Standing | None:
        if isinstance(judge, LLM):
            self._forget_failures()
            query = "SELECT standing FROM judges WHERE identity = ? AND standing != ''"
            with self._database.reading() as sql:
                if found := sql.execute(query, (judge.identity,)).fetchone():
                    return Standing(**json.loads(found[0]))
        return super().standing(judge)

    def _forget_failures(self) -> None:
        """A server that failed may have been mended under the same name, so its answers are kept only for a while."""
        old, until = "FROM judges WHERE failed_at < ?", (time.time() - _FAILURE_SECONDS,)
        with self._database.reading() as sql:
            if not sql.execute(f"SELECT 1 {old}", until).fetchone():
                return
        with suppress(ModelError), self._database.writing() as sql:
            sql.execute(f"DELETE FROM opinions WHERE judge IN (SELECT number {old})", until)
            sql.execute(f"DELETE {old}", until)

    def keep_standing(self, judge: Judge, standing: Standing | None) -> None:
        super().keep_standing(judge, standing)
        if isinstance(judge, LLM):
            query = """INSERT INTO judges VALUES (NULL, ?1, ?2, ?3)
                ON CONFLICT (identity) DO UPDATE SET (standing, failed_at) = (?2, ?3)"""
            failed_at = time.time() if standing and standing.trust != "trusted" else None
            with suppress(ModelError), self._database.writing() as sql:
                sql.execute(query, (judge.identity, json.dumps(asdict(standing)) if standing else "", failed_at))

    def knows(self, judge: LLM) -> bool:
        with self._database.reading() as sql:
            return bool(sql.execute("SELECT 1 FROM judges WHERE identity = ?", (judge.identity,)).fetchone())

    def answers(self, judge: LLM, keys: Collection[int]) -> dict[int, Chances]:
        query = (
            f"SELECT question, chances FROM opinions WHERE {_OF_JUDGE} AND question IN (SELECT value FROM json_each(?))"
        )
        with self._database.reading() as sql:
            return {key: json.loads(text) for key, text in sql.execute(query, (judge.identity, json.dumps(list(keys))))}

    def keep_answers(self, judge: LLM, answered: Iterable[tuple[Question, Chances]]) -> bool:
        query = "INSERT OR REPLACE INTO opinions SELECT number, ?, ?, ? FROM judges WHERE identity = ?"
        rows = [
            (question_key(question), json.dumps(sellers_of(question)), json.dumps(chances), judge.identity)
            for question, chances in answered
        ]
        try:
            with self._database.writing() as sql:
                sql.execute("INSERT OR IGNORE INTO judges VALUES (NULL, ?, '', NULL)", (judge.identity,))
                sql.executemany(query, rows)
        except ModelError:
            return False
        return True

    def peoples_answers(self) -> list[Control]:
        controls: dict[str, list[Control]] = {"confirm": [], "reject": []}
        with self._database.reading() as sql:
            for kind, own in controls.items():
                for verdict in labels.latest_unswayed(sql, kind, _PEOPLES):
                    if (row := products.row_of(sql, verdict.product_id)) is not None:
                        question = Question(verdict.offer, list(products.at_rows(sql, [row]).values()))
                        own.append(Control(question, "plain" if kind == "confirm" else "decoy"))
        return in_turn(*controls.values())

    def matched_offers(self, count: int) -> list[Offer]:
        with self._database.reading() as sql:
            return matched_offers(sql, count)

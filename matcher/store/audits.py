"""The table of audits: each offer that a sample asked about, and the label that answers it once there is one."""

import json
from collections.abc import Sequence
from sqlite3 import Connection
from typing import NamedTuple, cast

from offermatch.core.errors import InputError
from offermatch.core.records import LabelKind, Offer, RowNumber
from offermatch.store import labels, products
from offermatch.store.database import Database, log_change, log_changes, record_of, record_values
from offermatch.store.journal import Steps
from offermatch.store.spellings import spelling

_QUESTION = "audits.seller = ? AND offer_id = ? AND sample = ?"


class Question(NamedTuple):
    offer: Offer
    candidate_id: str
    estimate: float  # the probability before calibration
    matches: int  # for an automatic match, how many there were to draw from; 0 for any other offer
    is_judged: bool  # the estimate holds a judge's opinion


class Reply(NamedTuple):
    place: str  # for messages
    seller: str
    offer_id: str
    candidate_id: str
    is_right: bool


class Outcome(NamedTuple):
    label: int
    matches: int
    is_right: bool


class AuditTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def next_sample(self) -> int:
        with self._database.reading() as sql:
            return int(sql.execute("SELECT coalesce(max(sample), 0) + 1 FROM audits").fetchone()[0])

    def ask(self, questions: Sequence[Question], model: str) -> None:
        with self._database.writing() as sql:
            sample = self.next_sample()
            for offer, candidate_id, estimate, matches, is_judged in questions:
                stored = json.dumps([isinstance(offer.id, RowNumber), *record_values(offer)])
                values = sample, model, offer.seller, offer.id, candidate_id, stored, estimate, matches, is_judged
                sql.execute("INSERT INTO audits VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL, ?)", values)
            log_change(sql, "review")

    def answer(self, replies: Sequence[Reply], reviewer: str = "", steps: Steps | None = None) -> int:
        """Each reply becomes a label. Returns the sample that they answer: the one that asked most of them."""
        asked = "SELECT sample, offer FROM audits WHERE seller = ? AND offer_id = ? AND candidate_id = ?"
        with self._database.writing() as sql:
            replies = [
                one._replace(seller=spelling(sql, one.seller), candidate_id=products.resolved(sql, one.candidate_id))
                for one in replies
            ]
            found = [dict(sql.execute(asked, (one.seller, one.offer_id, one.candidate_id))) for one in replies]
            for reply, offers in zip(replies, found, strict=True):
                if not offers:
                    raise InputError(
                        f"{reply.place}: no sample asked whether the offer '{reply.offer_id}' is "
                        f"'{reply.candidate_id}'. Change only the column 'answer'. If a spreadsheet has changed the "
                        "ids, draw the sample as .xlsx."
                    )
            sample = max(set().union(*found), key=lambda number: (sum(number in one for one in found), number))
            for reply, offers in zip(replies, found, strict=True):
                own = sample if sample in offers else max(offers)
                self._record(sql, reply, own, _offer(offers[own], reply.seller), reviewer, steps or Steps())
        return int(sample)

    @staticmethod
    def _record(sql: Connection, reply: Reply, sample: int, offer: Offer, reviewer: str, steps: Steps) -> None:
        key, kind = (reply.seller, reply.offer_id, sample), cast(LabelKind, "confirm" if reply.is_right else "reject")
        query = f"""SELECT audits.model, audits.estimate, is_judged, kind FROM audits
            LEFT JOIN decisions ON number = label WHERE {_QUESTION}"""
        model, estimate, is_judged, earlier = sql.execute(query, key).fetchone()
        if earlier == kind:  # it was imported before, and someone may have corrected it since
            return
        label = labels.already_stands(sql, kind, offer, reply.candidate_id)
        number = (label or labels.record(sql, kind, offer, reply.candidate_id, False, reviewer)).number
        steps.extend("labels", [number] * (label is None))
        steps.add("audit answers", number)
        labels.teach(sql, number, model, estimate, reply.is_right, is_judged)
        sql.execute(f"UPDATE audits SET label = ? WHERE {_QUESTION}", (number, *key))
        log_changes(sql, "decision", [number])

    def has_answer(self, reply: Reply) -> bool:
        query = """SELECT 1 FROM audits JOIN decisions ON number = label
            WHERE audits.seller = ? AND offer_id = ? AND candidate_id = ? AND (kind = 'confirm') = ?"""
        with self._database.reading() as sql:
            asked = spelling(sql, reply.seller), reply.offer_id, products.resolved(sql, reply.candidate_id)
            return bool(sql.execute(query, (*asked, reply.is_right)).fetchone())

    def questions(self, sample: int) -> list[tuple[Question, bool]]:
        """In the order in which they were drawn, each with whether it has an answer."""
        query = """SELECT offer, seller, candidate_id, estimate, matches, is_judged, label IS NOT NULL FROM audits
            WHERE sample = ? ORDER BY rowid"""
        with self._database.reading() as sql:
            rows = sql.execute(query, (sample,)).fetchall()
        return [(Question(_offer(offer, seller), *rest), bool(flag)) for offer, seller, *rest, flag in rows]

    def reopen(self, sample: int, seller: str, offer_id: str) -> None:
        query = f"UPDATE audits SET label = NULL WHERE {_QUESTION}"
        with self._database.writing() as sql:
            sql.execute(query, (seller, offer_id, sample))

    def outcomes(self, sample: int) -> list[Outcome]:
        """The answers that nobody has undone."""
        query = """SELECT label, matches, kind = 'confirm' FROM audits JOIN decisions ON number = label
            WHERE NOT undone AND sample = ?"""
        with self._database.reading() as sql:
            return list(map(Outcome._make, sql.execute(query, (sample,))))


def _offer(stored: str, seller: str) -> Offer:
    is_numbered, id_, *rest = json.loads(stored)
    return record_of(Offer, [RowNumber(id_) if is_numbered else id_, *rest], seller)

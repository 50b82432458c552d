"""The table of audits: each offer that a sample asked about, and its answer once there is one."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from offermatch.core.errors import InputError
from offermatch.core.records import Offer, RowNumber
from offermatch.store import labels
from offermatch.store.database import Database, log_change, record_fields, record_values


class Question(NamedTuple):
    offer: Offer
    candidate_id: str
    estimate: float  # the probability before any audit
    matches: int  # for an automatic match, how many there were to draw from; 0 for any other offer


class Reply(NamedTuple):
    place: str  # for messages
    seller: str
    offer_id: str
    candidate_id: str
    is_right: bool


class Outcome(NamedTuple):
    sample: int
    seller: str
    estimate: float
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
            for offer, candidate_id, estimate, matches in questions:
                stored = json.dumps([isinstance(offer.id, RowNumber), *record_values(offer)])
                values = sample, model, offer.seller, offer.id, candidate_id, stored, estimate, matches
                sql.execute("INSERT INTO audits VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL)", values)
            log_change(sql, "review")

    def answer(self, replies: Sequence[Reply], reviewer: str = "") -> int:
        """Each reply also becomes a label. Returns the sample that they answer: the one that asked most of them."""
        asked = "SELECT sample, offer FROM audits WHERE seller = ? AND offer_id = ? AND candidate_id = ?"
        with self._database.writing() as sql:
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
                key = reply.seller, reply.offer_id
                query = "SELECT is_right FROM audits WHERE seller = ? AND offer_id = ? AND sample = ?"
                if sql.execute(query, (*key, own)).fetchone() == (reply.is_right,):
                    continue  # it was imported before, and someone may have corrected it since
                about = _offer(offers[own], reply.seller), reply.candidate_id
                label = labels.already_stands(sql, "confirm" if reply.is_right else "reject", *about)
                label = label or labels.record(sql, "confirm" if reply.is_right else "reject", *about, False, reviewer)
                # An offer that two samples asked about counts once.
                sql.execute(
                    "UPDATE audits SET label = NULL WHERE seller = ? AND offer_id = ? AND label = ?",
                    (*key, label.number),
                )
                query = "UPDATE audits SET is_right = ?, label = ? WHERE seller = ? AND offer_id = ? AND sample = ?"
                sql.execute(query, (reply.is_right, label.number, *key, own))
        return int(sample)

    def questions(self, sample: int) -> list[tuple[Question, bool]]:
        """In the order in which they were drawn, each with whether it has an answer."""
        query = """SELECT offer, seller, candidate_id, estimate, matches, is_right IS NOT NULL FROM audits
            WHERE sample = ? ORDER BY rowid"""
        with self._database.reading() as sql:
            rows = sql.execute(query, (sample,)).fetchall()
        return [(Question(_offer(offer, seller), *rest), bool(flag)) for offer, seller, *rest, flag in rows]

    def reopen(self, sample: int, seller: str, offer_id: str) -> None:
        query = "UPDATE audits SET is_right = NULL, label = NULL WHERE seller = ? AND offer_id = ? AND sample = ?"
        with self._database.writing() as sql:
            sql.execute(query, (seller, offer_id, sample))

    def outcomes(self, model: str | None = None, sample: int | None = None) -> list[Outcome]:
        """The answers that nobody has undone: about this model's probabilities, or of this sample."""
        query = """SELECT sample, audits.seller, estimate, matches, is_right FROM audits
            JOIN decisions ON number = label WHERE NOT undone AND (model = ? OR sample = ?)"""
        with self._database.reading() as sql:
            return list(map(Outcome._make, sql.execute(query, (model, sample))))


def _offer(stored: str, seller: str) -> Offer:
    is_numbered, id_, *rest = json.loads(stored)
    return Offer(**record_fields([RowNumber(id_) if is_numbered else id_, *rest]), seller=seller)

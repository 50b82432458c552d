"""The table of labels, named `decisions`: the matches that training was given, and then people's answers.

A label stands until it is undone, or a later one about the same offer contradicts or repeats it. Its column `horizon`
is the catalog's watermark: how many rows the table of products had when the label was given. Every answer of a person
is a row here: about an offer, also in an audit, or about two products, which is a mark. An answer to something that the
model had stated keeps that `estimate`, and so teaches the calibration.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from sqlite3 import Connection
from typing import Any

from offermatch.core.errors import InputError
from offermatch.core.labels import Label, Mark, own_id, text_key, title_key
from offermatch.core.records import ConfirmedOffer, LabelKind, Offer, Verdict, has_title
from offermatch.core.sellers import Spellings
from offermatch.model.experience import Lesson
from offermatch.store import products
from offermatch.store.database import RECORD, RECORD_SLOTS, log_changes, record_of, record_values
from offermatch.store.feeds import doubted, has_opinion, stated_quantity
from offermatch.store.spellings import known, registered, spelling

_VERDICT = f"number, kind, product_id, made_at, reviewer, quantity, seller, {RECORD}"
_MOST_IN_A_PACK = 100_000
_INSERT = f"""INSERT INTO decisions
    (kind, product_id, made_at, by_person, text_key, horizon, reviewer, seller, {RECORD})
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, {RECORD_SLOTS})"""
_REACHING = 50  # of the labels with one text, the latest so many reach offers that have another id
# A label that names no seller is about that id of any seller.
_SAME_ID = "(old.id != '' AND new.id = old.id AND new.seller IN ('', old.seller))"
_SAME_TEXT = "(new.text_key = old.text_key AND new.description = old.description)"
_OVERRULES = f"""new.number > old.number AND new.by_person AND (
    ({_SAME_ID} AND new.product_id = old.product_id AND new.kind != old.kind)
    OR (new.product_id = old.product_id OR 'reject' NOT IN (new.kind, old.kind)) AND (
        ({_SAME_ID} AND (new.title = old.title OR new.text_key = old.text_key))
        OR {_SAME_TEXT} AND (old.id = '' OR (new.id = '' AND old.kind != 'reject'))))"""
# The ways in which one can overrule another. Each has an index, so that many labels with one title cost no more.
_WAYS = (
    "old.id != '' AND new.id != '' AND old.id = new.id",
    "old.text_key = new.text_key AND length(old.description) = length(new.description) AND old.id = ''",
    "old.text_key = new.text_key AND length(old.description) = length(new.description) AND new.id = ''",
)


def _about(offer: Offer) -> str:
    """Picks the labels under exactly this offer's id, or those with its text and no id."""
    return "id != '' AND id = :id" if own_id(offer) else "text_key = :key AND id = ''"


def insert_first(sql: Connection, labelled: Iterable[ConfirmedOffer]) -> None:
    watermark = products.row_count(sql)
    spellings = Spellings(known(sql))
    named = [ConfirmedOffer(spellings.offer(offer), id_) for offer, id_ in labelled]
    sql.executemany(_INSERT, (_values("confirm" if id_ else "absent", one, id_, "", watermark) for one, id_ in named))
    for seller in {offer.seller for offer, _ in named}:
        registered(sql, seller)


def _values(
    kind: LabelKind, offer: Offer, product_id: str, made_at: str, watermark: int, reviewer: str = ""
) -> tuple[Any, ...]:
    stored = record_values(replace(offer, id=own_id(offer)))
    return kind, product_id, made_at, bool(made_at), text_key(offer), watermark, reviewer, offer.seller, *stored


def record(
    sql: Connection,
    kind: LabelKind,
    offer: Offer,
    product_id: str,
    checked: bool = True,
    reviewer: str = "",
    quantity: int | None = None,
) -> Verdict:
    """Unless `checked`, the product need not be in the catalog: the decision counts once it is."""
    if not has_title(offer):
        raise InputError("The offer's title has no letter or digit, so nothing was changed. Give its title.")
    offer, product_id = replace(offer, seller=registered(sql, offer.seller)), products.resolved(sql, product_id)
    if checked and (kind == "confirm" or (kind == "reject" and products.first_row(sql, product_id) is None)):
        products.required_row(sql, product_id)
    if quantity not in (None, 1) and not (
        kind == "confirm" and isinstance(quantity, int) and 1 < quantity <= _MOST_IN_A_PACK
    ):
        raise InputError(f"The quantity is {quantity}. Give a whole number from 1, and only with a product to confirm.")
    made_at, quantity = _now(), quantity or (stated_quantity(sql, offer, product_id) if kind == "confirm" else 1)
    number = sql.execute(
        _INSERT, _values(kind, offer, product_id, made_at, products.row_count(sql), reviewer)
    ).lastrowid
    assert number is not None
    query = "UPDATE decisions SET (was_judged, quantity) = (?, ?) WHERE number = ?"
    sql.execute(query, (has_opinion(sql, offer), quantity, number))
    if (stated := doubted(sql, offer)) and (kind != "reject" or product_id == stated.candidate_id):
        query = "SELECT 1 FROM decisions WHERE text_key = ? AND estimate IS NOT NULL AND model = ? AND standing"
        if not sql.execute(query, (text_key(offer), stated.model)).fetchone():  # an offer teaches once
            was_right = (kind, product_id) == ("confirm", stated.candidate_id)
            teach(sql, number, stated.model, stated.estimate, was_right, stated.is_judged)
    log_changes(sql, "decision", [number, *_overrule(sql, number)])
    return Verdict(number, kind, offer, product_id, made_at, reviewer, quantity)


def mark(sql: Connection, first: str, second: str, same: bool, reviewer: str) -> None:
    query = f"""INSERT INTO decisions (kind, product_id, other_id, made_at, reviewer, by_person, text_key, horizon,
        {RECORD}) VALUES (?, ?, ?, ?, ?, 1, 0, 0, {RECORD_SLOTS})"""
    values = "same" if same else "different", first, second, _now(), reviewer, *record_values(Offer(title=""))
    log_changes(sql, "decision", [sql.execute(query, values).lastrowid or 0])


def marks(sql: Connection) -> list[Mark]:
    """Those that stand, latest first."""
    query = """SELECT product_id, other_id, kind = 'same', reviewer FROM decisions
        WHERE other_id != '' AND standing ORDER BY number DESC"""
    return [Mark(one, other, bool(same), "the review page", by) for one, other, same, by in sql.execute(query)]


def teach(sql: Connection, number: int, model: str, estimate: float, was_right: bool, was_judged: bool) -> None:
    """Note what the weights with the fingerprint `model` had stated, and whether the label bears it out."""
    query = "UPDATE decisions SET (model, estimate, was_right, was_judged) = (?, ?, ?, ?) WHERE number = ?"
    sql.execute(query, (model, estimate, was_right, was_judged, number))


def lessons(sql: Connection) -> list[tuple[str, Lesson]]:
    """Each with the fingerprint of the weights that it is about."""
    query = """SELECT model, number, seller, estimate, was_right, EXISTS (SELECT 1 FROM audits WHERE label = number)
        AS is_drawn, was_judged FROM decisions WHERE estimate IS NOT NULL AND NOT undone AND (standing OR is_drawn)"""
    return [(model, Lesson._make(rest)) for model, *rest in sql.execute(query)]


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def undo(sql: Connection, number: int) -> Verdict:
    query = f"SELECT {_VERDICT} FROM decisions WHERE number = ? AND by_person AND NOT undone"
    if not (found := sql.execute(query, (number,)).fetchall() if 0 < number < 2**63 else []):
        raise InputError(f"There is no decision {number} to undo. It may be undone already; list the decisions to see.")
    withdraw(sql, number)
    return _verdict(found[0])


def withdraw(sql: Connection, number: int) -> None:
    """What it had overruled stands again, unless another label overrules that too."""
    sql.execute("UPDATE decisions SET undone = 1, standing = 0 WHERE number = ?", (number,))
    others = (f"SELECT 1 FROM decisions AS new WHERE {way} AND NOT new.undone AND {_OVERRULES}" for way in _WAYS)
    query = f"""UPDATE decisions AS old SET standing = 1 WHERE number IN ({_overruled("old.standing = 0")})
        AND NOT undone AND NOT ({" OR ".join(f"EXISTS ({one})" for one in others)}) RETURNING number"""
    log_changes(sql, "decision", [number, *(one for (one,) in sql.execute(query, (number,)).fetchall())])


def _overrule(sql: Connection, number: int) -> list[int]:
    """Returns the labels that fell."""
    query = f"UPDATE decisions SET standing = 0 WHERE number IN ({_overruled('old.standing = 1')}) RETURNING number"
    return [one for (one,) in sql.execute(query, (number,)).fetchall()]


def _overruled(condition: str) -> str:
    joined = "SELECT old.number FROM decisions AS new CROSS JOIN decisions AS old WHERE new.number = ?1"
    return " UNION ".join(f"{joined} AND {way} AND {condition} AND {_OVERRULES}" for way in _WAYS)


def unteach(sql: Connection, number: int) -> None:
    """The label no longer answers an audit."""
    sql.execute("UPDATE audits SET label = NULL WHERE label = ?", (number,))
    sql.execute("UPDATE decisions SET estimate = NULL WHERE number = ?", (number,))
    log_changes(sql, "decision", [number])


def already_stands(
    sql: Connection, kind: LabelKind, offer: Offer, product_id: str, quantity: int | None = None
) -> Verdict | None:
    found = next(_given(sql, kind, offer, product_id, "AND standing"), None)
    return found if found and quantity in (None, found.quantity) else None


def was_given(sql: Connection, kind: LabelKind, offer: Offer, product_id: str) -> bool:
    """Even if it has been overruled or undone since."""
    return any(_given(sql, kind, offer, product_id, ""))


def _given(sql: Connection, kind: LabelKind, offer: Offer, product_id: str, condition: str) -> Iterator[Verdict]:
    query = f"""SELECT {_VERDICT} FROM decisions WHERE {_about(offer)} AND seller = :seller AND title = :title
        AND (+text_key = :key OR :is_bare) AND kind = :kind AND +product_id = :product AND by_person {condition}"""
    asked = {"id": offer.id, "seller": spelling(sql, offer.seller), "key": text_key(offer), "title": offer.title}
    asked |= {
        "kind": kind,
        "product": products.resolved(sql, product_id),
        "is_bare": text_key(offer) == title_key(offer),
    }
    return map(_verdict, sql.execute(f"{query} LIMIT 1", asked).fetchall())


def is_judged(sql: Connection, offer: Offer, product_id: str) -> bool:
    """Whether a person has confirmed the offer as any product, or rejected this one."""
    query = f"""SELECT 1 FROM decisions WHERE {_about(offer)} AND seller IN ('', :seller) AND standing
        AND by_person AND (kind = 'confirm' OR (kind = 'reject' AND product_id = :product))"""
    asked = {"id": offer.id, "seller": offer.seller, "key": text_key(offer), "product": product_id}
    return bool(sql.execute(query, asked).fetchone())


def by_people(sql: Connection, last: int = 0, most: int = -1) -> list[Verdict]:
    """About offers, after the number `last`."""
    query = f"""SELECT {_VERDICT} FROM decisions WHERE by_person = 1 AND number > ? AND standing AND other_id = ''
        ORDER BY number LIMIT ?"""
    return list(map(_verdict, sql.execute(query, (last, most))))


def latest_unswayed(sql: Connection, kind: str, count: int) -> list[Verdict]:
    """About offers that no judge had read. People answer a judge's mistakes first, which would be no fair exam."""
    query = f"""SELECT {_VERDICT} FROM decisions WHERE by_person = 1 AND standing AND kind = ? AND NOT was_judged
        AND quantity = 1 ORDER BY number DESC LIMIT ?"""
    return list(map(_verdict, sql.execute(query, (kind, count))))


def latest_numbers(sql: Connection, count: int) -> list[int]:
    """Of people's labels about offers that stand."""
    query = "SELECT number FROM decisions WHERE by_person = 1 AND standing AND other_id = '' ORDER BY 1 DESC LIMIT ?"
    return [number for (number,) in sql.execute(query, (count,))]


def numbered(sql: Connection, numbers: Sequence[int]) -> list[Verdict]:
    query = f"SELECT {_VERDICT} FROM decisions WHERE number IN (SELECT value FROM json_each(?))"
    return list(map(_verdict, sql.execute(query, (json.dumps(numbers),))))


def any_by_people(sql: Connection) -> bool:
    return bool(sql.execute("SELECT 1 FROM decisions WHERE by_person = 1 AND standing LIMIT 1").fetchone())


def numbers_by_people(sql: Connection) -> set[int]:
    return {number for (number,) in sql.execute("SELECT number FROM decisions WHERE by_person = 1")}


def last_number(sql: Connection) -> int:
    return int(sql.execute("SELECT coalesce(max(number), 0) FROM decisions").fetchone()[0])


def labelled(sql: Connection) -> dict[int, ConfirmedOffer]:
    """What training can learn from, by number. An absent offer counts only while no product has come since."""
    query = f"""SELECT {_VERDICT} FROM decisions WHERE standing AND (
        (kind = 'confirm' AND quantity = 1
            AND EXISTS (SELECT 1 FROM products WHERE products.id = product_id AND removed = 0))
        OR (kind = 'absent' AND horizon = ?)) ORDER BY number"""
    found = map(_verdict, sql.execute(query, (products.row_count(sql),)))
    return {verdict.number: ConfirmedOffer(verdict.offer, verdict.product_id) for verdict in found}


def after(sql: Connection, number: int) -> list[Verdict]:
    """Whether they stand or not."""
    return list(map(_verdict, sql.execute(f"SELECT {_VERDICT} FROM decisions WHERE number > ? ORDER BY 1", (number,))))


def offers_of(sql: Connection, numbers: Sequence[int]) -> dict[int, Offer]:
    query = f"SELECT number, {RECORD} FROM decisions WHERE number IN (SELECT value FROM json_each(?))"
    return {number: record_of(Offer, values, "") for number, *values in sql.execute(query, (json.dumps(numbers),))}


def owners(sql: Connection, numbers: Sequence[int], product_rows: Sequence[int]) -> dict[int, int | None]:
    """For these labels, and those about these products: the row of the product that each now confirms."""
    query = """SELECT number, (SELECT row FROM products
            WHERE products.id = product_id AND removed = 0 AND standing AND kind = 'confirm' AND quantity = 1)
        FROM decisions WHERE number IN (SELECT value FROM json_each(?))
        OR product_id IN (SELECT id FROM products WHERE row IN (SELECT value FROM json_each(?)))"""
    return dict(sql.execute(query, (json.dumps(numbers), json.dumps(product_rows))))


def near(sql: Connection, offers: Sequence[Offer]) -> dict[int, list[Label]]:
    """By position: people's labels that have an offer's id, its text, or its bare title."""
    is_audited = "kind = 'reject' AND number IN (SELECT label FROM audits WHERE label)"
    select = f"SELECT text_key, horizon, {is_audited}, {_VERDICT} FROM decisions"
    by_id: dict[tuple[str, str], list[Label]] = defaultdict(list)
    query = f"{select} WHERE id != '' AND id IN (SELECT value FROM json_each(?)) AND +by_person AND standing"
    sellers = {"", *(offer.seller for offer in offers)}
    asked = json.dumps(list(map(own_id, offers))), json.dumps(list(sellers))
    for label in map(_label, sql.execute(f"{query} AND seller IN (SELECT value FROM json_each(?))", asked)):
        by_id[label.offer.id, label.offer.seller].append(label)

    keys = [(text_key(offer), title_key(offer)) for offer in offers]
    query = """SELECT value FROM json_each(?) WHERE EXISTS (
        SELECT 1 FROM decisions INDEXED BY peoples_labels WHERE text_key = value AND by_person = 1 AND standing = 1)"""
    labelled = {key for (key,) in sql.execute(query, (json.dumps([key for both in keys for key in both]),))}

    @cache
    def by_text(key: int, description: str) -> list[Label]:
        """Of those that say the same, only the latest matters."""
        latest = f"{select} INDEXED BY peoples_labels WHERE text_key = ?1 AND by_person = 1 AND standing = 1 AND"
        own = f"""{latest} (kind = 'reject') = 0 AND length(description) = length(?2) AND description = ?2
            ORDER BY number DESC"""
        found = [row for text in {description, ""} for row in sql.execute(f"{own} LIMIT {_REACHING}", (key, text))]
        found += sql.execute(f"{latest} (kind = 'reject') = 1 LIMIT {20 * _REACHING}", (key,))
        distinct = {(*one[1:3], one.offer.description, bool(one.offer.id)): one for one in sorted(map(_label, found))}
        return list(distinct.values())

    about: dict[int, list[Label]] = {}
    for place, (offer, both) in enumerate(zip(offers, keys, strict=True)):
        own = [label for key in labelled.intersection(both) for label in by_text(key, offer.description)]
        own += (label for seller in {"", offer.seller} for label in by_id.get((own_id(offer), seller), ()))
        about |= {place: sorted(set(own))} if own else {}
    return about


def _label(row: Sequence[Any]) -> Label:
    one = _verdict(row[3:])
    return Label(one.number, one.kind, one.product_id, one.offer, row[0], row[1], one.reviewer, one.quantity, row[2])


def _verdict(row: Sequence[Any]) -> Verdict:
    number, kind, product_id, made_at, reviewer, quantity, seller, *values = row
    return Verdict(number, kind, record_of(Offer, values, seller), product_id, made_at, reviewer, quantity)

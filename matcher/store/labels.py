"""The table of labels, named `decisions`: the matches that training was given, and then people's answers.

A label stands until it is undone, or a later one about the same offer contradicts or repeats it. Its column `horizon`
is the catalog's watermark: how many rows the table of products had when the label was given.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from sqlite3 import Connection
from typing import Any, NamedTuple

from offermatch.errors import InputError
from offermatch.records import ConfirmedOffer, LabelKind, Offer, RowNumber, Verdict, has_title, text_of
from offermatch.store import products
from offermatch.store.database import RECORD, RECORD_SLOTS, log_changes, record_fields, record_values

_VERDICT = f"number, kind, product_id, made_at, {RECORD}"
_INSERT = f"""INSERT INTO decisions (kind, product_id, made_at, by_person, text_key, horizon, {RECORD})
    VALUES (?, ?, ?, ?, ?, ?, {RECORD_SLOTS})"""
_IS_ABOUT = "((id != '' AND id = :id) OR text_key = :key)"
_STANDS = """NOT old.undone AND NOT EXISTS (
    SELECT 1 FROM decisions AS new WHERE ((new.id != '' AND new.id = old.id) OR new.text_key = old.text_key)
    AND new.number > old.number AND new.by_person AND NOT new.undone AND (
        (old.id != '' AND new.id = old.id AND new.product_id = old.product_id AND new.kind != old.kind)
        OR (new.product_id = old.product_id OR 'reject' NOT IN (new.kind, old.kind)) AND (
            (old.id != '' AND new.id = old.id AND new.title = old.title)
            OR new.text_key = old.text_key AND (old.id IN ('', new.id) OR (new.id = '' AND old.kind != 'reject')))))"""


@dataclass
class OfferLabels:
    """What people's labels say about one offer."""

    confirmed: str = ""
    rejected: set[str] = field(default_factory=set)
    watermark: int = 0  # it is none of the products in rows before this


class _Label(NamedTuple):
    number: int
    kind: LabelKind
    product_id: str
    watermark: int
    offer_id: str
    title: str
    key: int


def own_id(offer: Offer) -> str:
    return "" if isinstance(offer.id, RowNumber) else offer.id


def text_key(offer: Offer) -> int:
    return _key(text_of(offer), offer.gtin)


def _key(text: str, gtin: str) -> int:
    return int.from_bytes(hashlib.blake2b(f"{text.casefold()}\n{gtin}".encode(), digest_size=8).digest(), signed=True)


def insert_first(sql: Connection, labelled: Iterable[ConfirmedOffer]) -> None:
    watermark = products.row_count(sql)
    rows = (_values("confirm" if id_ else "absent", offer, id_, "", watermark) for offer, id_ in labelled)
    sql.executemany(_INSERT, rows)


def _values(kind: LabelKind, offer: Offer, product_id: str, made_at: str, watermark: int) -> tuple[Any, ...]:
    stored = record_values(replace(offer, id=own_id(offer)))
    return kind, product_id, made_at, bool(made_at), text_key(offer), watermark, *stored


def record(sql: Connection, kind: LabelKind, offer: Offer, product_id: str, checked: bool = True) -> Verdict:
    """Unless `checked`, the product need not be in the catalog: the decision counts once it is."""
    if not has_title(offer):
        raise InputError("The offer's title has no letter or digit, so nothing was changed. Give its title.")
    if checked and (kind == "confirm" or (kind == "reject" and products.first_row(sql, product_id) is None)):
        products.required_row(sql, product_id)
    made_at = datetime.now(UTC).isoformat(timespec="seconds")
    number = sql.execute(_INSERT, _values(kind, offer, product_id, made_at, products.row_count(sql))).lastrowid
    assert number is not None
    log_changes(sql, "decision", [number, *_settle(sql, offer)])
    return Verdict(number, kind, offer, product_id, made_at)


def undo(sql: Connection, number: int) -> Verdict:
    query = f"UPDATE decisions SET undone = 1 WHERE number = ? AND by_person AND NOT undone RETURNING {_VERDICT}"
    found = sql.execute(query, (number,)).fetchall() if 0 < number < 2**63 else []
    if not found:
        raise InputError(f"There is no decision {number} to undo. It may be undone already; list the decisions to see.")
    verdict = _verdict(found[0])
    log_changes(sql, "decision", {number, *_settle(sql, verdict.offer)})
    return verdict


def _settle(sql: Connection, offer: Offer) -> list[int]:
    """Returns the labels of this offer that fell, or stand again."""
    query = f"""UPDATE decisions AS old SET standing = NOT standing
        WHERE {_IS_ABOUT} AND standing != ({_STANDS}) RETURNING number"""
    return [number for (number,) in sql.execute(query, {"id": own_id(offer), "key": text_key(offer)})]


def already_stands(sql: Connection, kind: LabelKind, offer: Offer, product_id: str) -> bool:
    query = f"""SELECT 1 FROM decisions WHERE {_IS_ABOUT} AND id = :id AND title = :title
        AND kind = :kind AND product_id = :product AND by_person AND standing"""
    asked = {"id": own_id(offer), "key": text_key(offer), "title": offer.title, "kind": kind, "product": product_id}
    return bool(sql.execute(query, asked).fetchone())


def by_people(sql: Connection) -> list[Verdict]:
    query = f"SELECT {_VERDICT} FROM decisions WHERE by_person = 1 AND standing ORDER BY number"
    return list(map(_verdict, sql.execute(query)))


def any_by_people(sql: Connection) -> bool:
    return bool(sql.execute("SELECT 1 FROM decisions WHERE by_person = 1 AND standing LIMIT 1").fetchone())


def last_number(sql: Connection) -> int:
    return int(sql.execute("SELECT coalesce(max(number), 0) FROM decisions").fetchone()[0])


def labelled(sql: Connection) -> dict[int, ConfirmedOffer]:
    """What training can learn from, by number. An absent offer counts only while no product has come since."""
    query = f"""SELECT {_VERDICT} FROM decisions WHERE standing AND (
        (kind = 'confirm' AND EXISTS (SELECT 1 FROM products WHERE products.id = product_id AND removed = 0))
        OR (kind = 'absent' AND horizon = ?)) ORDER BY number"""
    found = map(_verdict, sql.execute(query, (products.row_count(sql),)))
    return {verdict.number: ConfirmedOffer(verdict.offer, verdict.product_id) for verdict in found}


def after(sql: Connection, number: int) -> list[Verdict]:
    """Whether they stand or not."""
    return list(map(_verdict, sql.execute(f"SELECT {_VERDICT} FROM decisions WHERE number > ? ORDER BY 1", (number,))))


def offers_of(sql: Connection, numbers: Sequence[int]) -> dict[int, Offer]:
    query = f"SELECT number, {RECORD} FROM decisions WHERE number IN (SELECT value FROM json_each(?))"
    return {number: Offer(**record_fields(values)) for number, *values in sql.execute(query, (json.dumps(numbers),))}


def owners(sql: Connection, numbers: Sequence[int], product_rows: Sequence[int]) -> dict[int, int | None]:
    """For these labels, and those about these products: the row of the product that each now confirms."""
    query = """SELECT number, (SELECT row FROM products
            WHERE products.id = product_id AND removed = 0 AND standing AND kind = 'confirm')
        FROM decisions WHERE number IN (SELECT value FROM json_each(?))
        OR product_id IN (SELECT id FROM products WHERE row IN (SELECT value FROM json_each(?)))"""
    return dict(sql.execute(query, (json.dumps(numbers), json.dumps(product_rows))))


def of_offers(sql: Connection, offers: Sequence[Offer]) -> dict[int, OfferLabels]:
    """By position, for the offers that anything was decided about.

    A rejection follows an offer's id whatever its title becomes. The other labels hold only for the words they were
    made about. What was decided about the offer itself outweighs what was decided about another with its text.
    """
    ids, keys = list(map(own_id, offers)), list(map(text_key, offers))
    title_keys = [_key(offer.title, "") for offer in offers]
    query = """SELECT number, kind, product_id, horizon, id, title, text_key FROM decisions
        WHERE ((id != '' AND id IN (SELECT value FROM json_each(?))) OR text_key IN (SELECT value FROM json_each(?)))
        AND +by_person AND standing"""
    about: dict[str | int | None, set[_Label]] = defaultdict(set)
    for one in map(_Label._make, sql.execute(query, (json.dumps(ids), json.dumps(list({*keys, *title_keys}))))):
        about[one.offer_id or None].add(one)
        about[one.key].add(one)
    found: dict[int, OfferLabels] = defaultdict(OfferLabels)
    for place, (offer, own, key, title_key) in enumerate(zip(offers, ids, keys, title_keys, strict=True)):
        by_title = {one for one in about[title_key] if _reaches(one, offer)}
        for _, one in sorted((_is_own(one, offer), one) for one in about[own] | about[key] | by_title):
            said = found[place]
            if one.kind == "reject":
                said.rejected.add(one.product_id)
                said.confirmed *= said.confirmed != one.product_id
            elif one.key == key or one in by_title or (one.offer_id, one.title) == (own, offer.title):
                said.rejected.discard(one.product_id)
                said.confirmed, said.watermark = one.product_id, one.watermark * (one.kind == "absent")
    return dict(found)


def _reaches(one: _Label, offer: Offer) -> bool:
    """Commands and result files give only the title, of an offer that may have had more. Ids tell which it was."""
    return one.offer_id in ("", offer.id) or (one.kind == "reject" and not own_id(offer))


def _is_own(one: _Label, offer: Offer) -> bool:
    """A rejection that names no id is meant for every offer with its text."""
    return bool(own_id(offer)) and (one.offer_id == offer.id or (one.kind == "reject" and not one.offer_id))


def _verdict(row: Sequence[Any]) -> Verdict:
    number, kind, product_id, made_at, *values = row
    return Verdict(number, kind, Offer(**record_fields(values)), product_id, made_at)

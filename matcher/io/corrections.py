"""People's labels as a table: their export, and the labels in an export or in a result file that someone corrected."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from offermatch.core.errors import InputError
from offermatch.core.records import LabelKind, Offer, Verdict
from offermatch.io.reading import as_offer, read_rows
from offermatch.io.sources import Source
from offermatch.io.values import text
from offermatch.io.writing import DETAILS, DETAILS_COLUMN

DECISION_COLUMNS = (
    "number",
    "decision",
    "product_id",
    "offer_id",
    "offer_title",
    *DETAILS,
    "made_at",
    "seller",
    "reviewer",
    "quantity",
)
_REQUIRED = ("decision", "product_id", "offer_title")
_OPTIONAL = (
    "offer_id",
    "candidate_id",
    "original_decision",
    "made_at",
    "seller",
    "reviewer",
    "quantity",
    DETAILS_COLUMN,
    *DETAILS,
)


def decision_row(verdict: Verdict) -> list[str]:
    offer = verdict.offer
    details = (f"{offer.price:.6f}" if name == "price" and offer.price else getattr(offer, name) for name in DETAILS)
    head = str(verdict.number), verdict.kind, verdict.product_id, offer.id, offer.title
    return [*head, *map(text, details), verdict.made_at, offer.seller, verdict.reviewer, str(verdict.quantity)]


class Correction(NamedTuple):
    place: str  # for messages
    kind: LabelKind
    offer: Offer
    product_id: str
    is_exported: bool
    reviewer: str
    quantity: int | None


def read_corrections(source: Source) -> list[Correction]:
    corrections = []
    for place, cells in read_rows(source, "decisions", _REQUIRED, _OPTIONAL):
        is_exported = bool(cells["made_at"]) and not cells[DETAILS_COLUMN]
        about = is_exported, cells["reviewer"] * is_exported, _quantity(cells["quantity"] * is_exported, place)
        corrections += [
            Correction(place, kind, _offer(cells, place), id_, *about) for kind, id_ in _meant(cells, place)
        ]
    return corrections


def _quantity(cell: str, place: str) -> int | None:
    if cell and not re.fullmatch("[0-9]{1,6}", cell):
        raise InputError(f"{place}: the quantity is '{cell}'. Write a whole number.")
    return int(cell) if cell else None


def _offer(cells: Mapping[str, str], place: str) -> Offer:
    named = {"id": cells["offer_id"], "title": cells["offer_title"], "seller": cells["seller"]}
    if cells[DETAILS_COLUMN]:
        try:
            details = json.loads(cells[DETAILS_COLUMN])
            return as_offer(Offer(**{**named, **details}))
        except (ValueError, TypeError) as error:
            raise InputError(f"{place}: {DETAILS_COLUMN} was changed. Leave that column as it was written.") from error
    fields: dict[str, object] = {name: cells[name] for name in DETAILS}
    if re.fullmatch(r"[0-9]+\.[0-9]+", cells["price"]):  # as exported: 1.299 has no thousands
        fields["price"] = float(cells["price"])
    return as_offer({**named, **fields})


def _meant(cells: Mapping[str, str], place: str) -> Iterator[tuple[LabelKind, str]]:
    """Of a result file, only the rows that differ from what offermatch wrote are a person's decisions."""
    word, original = cells["decision"].casefold(), cells["original_decision"].casefold()
    chosen, candidate = cells["product_id"], cells["candidate_id"]
    if word not in ("confirm", "reject", "absent", "match", "review", "none", ""):
        raise InputError(f"{place}: the decision is '{word}'. Write match, review, none, confirm, reject or absent.")
    if word in ("confirm", "reject", "match") and not (chosen or candidate):
        raise InputError(f"{place}: the decision is '{word}', but there is no product. Fill in product_id.")
    was_matched = original == "match" and bool(candidate)
    is_edited = chosen != (candidate if was_matched else "")
    if word == "reject":
        if chosen and candidate and chosen != candidate:
            raise InputError(
                f"{place}: 'reject' could mean {chosen} or {candidate}. "
                f"Empty product_id to reject {candidate}, or write match if {chosen} is right."
            )
        yield "reject", chosen or candidate
        return
    is_absent = word == "absent" or (word == "none" and original != "none" and not (chosen and is_edited))
    if candidate and (is_absent or (was_matched and is_edited and (chosen or word != "confirm"))):
        yield "reject", candidate
    if is_absent:
        yield "absent", ""
    elif word == "confirm" or (chosen and is_edited) or (word == "match" and not was_matched):
        yield "confirm", chosen or candidate

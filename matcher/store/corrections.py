"""Decisions as a table: out of a model, and into one from that table or from a result file that someone corrected."""

import logging
import re
from collections.abc import Iterator, Mapping

from offermatch.errors import InputError
from offermatch.formats.reading import as_offer, read_rows
from offermatch.formats.sources import Source
from offermatch.formats.values import text
from offermatch.records import Offer, Verdict, VerdictKind
from offermatch.store import products, verdicts
from offermatch.store.database import Database

_LOG = logging.getLogger("offermatch")
_DETAILS = ("brand", "category", "gtin", "mpn", "price", "currency", "description", "attributes")
DECISION_COLUMNS = ("number", "decision", "product_id", "offer_id", "offer_title", *_DETAILS, "made_at")
_REQUIRED = ("decision", "product_id", "offer_title")
_OPTIONAL = ("offer_id", "candidate_id", "original_decision", "made_at", *_DETAILS)


def decision_row(verdict: Verdict) -> list[str]:
    offer = verdict.offer
    details = (f"{offer.price:.6f}" if name == "price" and offer.price else getattr(offer, name) for name in _DETAILS)
    head = str(verdict.number), verdict.kind, verdict.product_id, offer.id, offer.title
    return [*head, *map(text, details), verdict.made_at]


def import_decisions(database: Database, source: Source) -> list[Verdict]:
    """All rows or none. What already stands is passed over, so importing a file twice changes nothing."""
    rows = read_rows(source, "decisions", _REQUIRED, _OPTIONAL)
    wanted = [(place, cells, *meant) for place, cells in rows for meant in _meant(cells, place)]
    made = []
    with database.writing() as sql:
        for place, cells, kind, product_id in wanted:
            offer = _offer(cells)
            if verdicts.already_stands(sql, kind, offer, product_id):
                continue
            try:  # an export also holds decisions about products that have left the catalog
                made.append(verdicts.record(sql, kind, offer, product_id, checked=not cells["made_at"]))
            except InputError as error:
                raise InputError(f"{place}: {error}") from error
        gone = [one.product_id for one in made if one.product_id and products.row_of(sql, one.product_id) is None]
    if gone:
        _LOG.warning("Decisions about products that are not in the catalog: %d, first '%s'.", len(gone), gone[0])
    return made


def _offer(cells: Mapping[str, str]) -> Offer:
    fields: dict[str, object] = {name: cells[name] for name in _DETAILS}
    if re.fullmatch(r"[0-9]+\.[0-9]+", cells["price"]):  # as exported: 1.299 has no thousands
        fields["price"] = float(cells["price"])
    return as_offer({"id": cells["offer_id"], "title": cells["offer_title"], **fields})


def _meant(cells: Mapping[str, str], place: str) -> Iterator[tuple[VerdictKind, str]]:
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

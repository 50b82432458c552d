"""What the review page is told. Titles travel as pieces of text, never as markup."""

import html
import re
from typing import Any

from offermatch.pages.differences import highlight
from offermatch.records import Match, Offer, Product, Record, RowNumber
from offermatch.service.uploads import Upload
from offermatch.service.worklist import Worklist

View = dict[str, Any]

_CANDIDATES = 5
_COMPARED = 1_000  # characters of a title; nobody reads more


def summary_view(upload: Upload) -> View:
    names = ("id", "name", "precision", "stage", "offers_read", "offers_matched", "error", "notes", "columns")
    return {name: getattr(upload, name) for name in names}


def upload_view(upload: Upload) -> View:
    summary = summary_view(upload)
    return summary | _work_view(upload.worklist) if summary["stage"] == "ready" and upload.worklist else summary


def _work_view(worklist: Worklist) -> View:
    with worklist.lock:
        upcoming, last = worklist.next(), None
        if worklist.history:
            step = worklist.history[-1]
            offer, product = worklist.at(step.place).offer, step.product
            last = {"action": step.action, "offer": offer.title, "product": product.title if product else None}
        return {"card": _card(*upcoming) if upcoming else None, "counts": worklist.counts(), "last": last}


def _card(place: int, match: Match) -> View:
    choices = [choice_view(match.offer, one.product, one.probability) for one in match.candidates[:_CANDIDATES]]
    return {"place": place, "offer": _record(match.offer), "choices": choices, "reasons": match.reasons}


def choice_view(offer: Offer, product: Product, probability: float | None = None) -> View:
    return {
        "product": _record(product),
        "probability": probability,
        "product_pieces": _pieces(product.title, offer.title),
        "offer_pieces": _pieces(offer.title, product.title),
    }


def _record(record: Record) -> View:
    details = {"Brand": record.brand, "Category": record.category, "Part no.": record.mpn, "Barcode": record.gtin}
    return {
        "id": record.id,
        "is_numbered": isinstance(record.id, RowNumber),
        "title": record.title[:_COMPARED],
        "price": record.price,
        "currency": record.currency,
        "description": record.description[:_COMPARED],
        "details": [pair for pair in (*details.items(), *record.attributes.items()) if pair[1]],
    }


def _pieces(title: str, other: str) -> list[str]:
    """Every second piece is one that `other` lacks."""
    marked = highlight(title[:_COMPARED], other[:_COMPARED]).replace("</mark>-<mark>", "-")  # a code reads as one
    return [html.unescape(piece) for piece in re.split("</?mark>", marked)]

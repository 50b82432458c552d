"""What the page is told about records. Titles travel as pieces of text, never as markup."""

import json
from collections.abc import Sequence
from typing import Any

from offermatch.apps.pages.differences import pieces_by_evidence
from offermatch.core.records import Product, Record, RowNumber, variant_title
from offermatch.facts.parsing import parse
from offermatch.io.names import IMAGE_KEYS, key
from offermatch.io.values import web_address, without_html
from offermatch.model.ranking.pair import Pair
from offermatch.store.catalog import Catalog
from offermatch.store.feeds import Listing

View = dict[str, Any]

_SHOWN = 1_000  # characters of a title or a description; nobody reads more
_OF_FOUND_WORDS = ("number", "size", "condition")  # conflicts in which both sides can have the same tokens


def record_view(record: Record) -> View:
    details = {"Brand": record.brand, "Category": record.category, "Part no.": record.mpn, "Barcode": record.gtin}
    return {
        "id": record.id,
        "is_numbered": isinstance(record.id, RowNumber),
        "title": variant_title(record)[:_SHOWN],
        "price": record.price,
        "currency": record.currency,
        "description": without_html(record.description)[:_SHOWN],
        "details": [pair for pair in (*details.items(), *record.attributes.items()) if pair[1]],
        "image": web_address(record.image) if isinstance(record, Product) else "",
    }


def listing_view(listing: Listing, columns: Sequence[str]) -> View:
    cells = {key(name): cell for name, cell in zip(columns, json.loads(listing.cells), strict=False)}
    image = next(filter(None, (web_address(cells.get(name, "")) for name in IMAGE_KEYS)), "")
    own = {"seller": listing.offer.seller, "link": web_address(listing.link), "currency": listing.price_currency}
    return {**record_view(listing.offer), **own, "image": image}


def choice_view(catalog: Catalog, record: Record, product: Product, probability: float | None = None) -> View:
    """The words are marked by the same alignment that gives the reasons."""
    parsed = (parse(one, catalog.glossary, translates=True) for one in (record, product))
    with catalog.indexes() as indexes:
        pair = Pair.aligned(indexes.ngrams.products, *parsed)
    conflicts = [one for one in pair.conflicts if one.hard and one.kind in _OF_FOUND_WORDS]
    mine, theirs = variant_title(record)[:_SHOWN], variant_title(product)[:_SHOWN]
    return {
        "product": record_view(product),
        "probability": probability,
        "opinion": None,
        "quantity": 1,
        "offer_pieces": pieces_by_evidence(mine, pair.offer, [one.offer for one in conflicts]),
        "product_pieces": pieces_by_evidence(theirs, pair.product, [one.product for one in conflicts]),
    }

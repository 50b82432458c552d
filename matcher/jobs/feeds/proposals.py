"""New products for the catalog: one for each group of the stored feeds' offers that have no product."""

import hashlib
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import fields
from itertools import count
from statistics import median_low
from typing import NamedTuple

from offermatch._native import Kind
from offermatch.core.labels import text_key
from offermatch.core.records import Product, Record, has_title, variant_title
from offermatch.facts.barcodes import parse_barcodes
from offermatch.facts.parsing import ParsedRecord, parse
from offermatch.io.names import OFFERS_KEYS
from offermatch.io.values import as_json, text
from offermatch.io.writing import price_cell
from offermatch.jobs.dedup.job import DedupJob
from offermatch.jobs.dedup.marks import Constraints
from offermatch.jobs.dedup.results import Cluster
from offermatch.jobs.feeds.completing import CatalogSpelling
from offermatch.jobs.feeds.stored import StoredFeeds
from offermatch.jobs.feeds.titles import SellersWords, best_title
from offermatch.model.catalog import LiveCatalog
from offermatch.model.judging.consultation import Consultation
from offermatch.model.ranking.pair import Pair
from offermatch.model.ranking.pair_classifier import PairClassifier
from offermatch.store.feeds import Listing

CHECK_COLUMN = "offers_hash"  # tells whether a person has edited the row
_EDITABLE = ("id", "title", "family_id", "brand", "category", "gtin", "mpn", "price", "description", "attributes")
PROPOSAL_COLUMNS = (
    *("id", "title", "offers", "sellers", "family_note", "family_id", "brand", "category", "gtin", "mpn", "price"),
    *("currency", "description", "attributes", "offers_titles", OFFERS_KEYS, CHECK_COLUMN),
)
_MOST_LISTED = 100  # offers; further ones are matched by the next feed
_SIBLINGS_TRIED = 5
_VARIES = {"size": "size", "amount": "size", "measure": "size", "pack": "pack size", "colour": "colour"}
_VARIES |= dict.fromkeys(("number", "word", "contrast", "marker", "condition"), "variant")


class _Absent(NamedTuple):
    listing: Listing
    product: Product  # the offer without its seller's boilerplate, under a number of its own


def propose(
    feeds: StoredFeeds, classifier: PairClassifier, show: bool = False, consultation: Consultation | None = None
) -> list[dict[str, str]]:
    """Those that most sellers offer come first."""
    absent: list[_Absent] = []
    for feed in feeds.required():
        for listing, answer in feeds.answers(feed.seller):
            if answer.decision == "none" and has_title(listing.offer):
                cells = {field.name: getattr(listing.offer, field.name) for field in fields(Record)}
                cells |= {"id": str(len(absent)), "title": feed.boilerplate.stripped(listing.offer.title)}
                absent.append(_Absent(listing, Product(**{**cells, "currency": listing.price_currency})))
    records, catalog = [one.product for one in absent], feeds.pipeline.catalog
    job = DedupJob(
        records,
        classifier,
        catalog.encoder,
        Constraints([]),
        {},
        show=show,
        glossary=catalog.glossary,
        consultation=consultation,
        originals=[one.listing.offer for one in absent],
    )
    spelling, habits = (
        CatalogSpelling(catalog, feeds.store.each_product()),
        SellersWords(one.listing.offer for one in absent),
    )
    rows = [
        _row(catalog, feeds.store, spelling, habits, cluster, absent)
        for cluster in job.result(job.chosen_threshold()).clusters
    ]
    return sorted(rows, key=lambda row: (-int(row["sellers"]), -int(row["offers"]), row["title"], row["id"]))


def _row(
    catalog: LiveCatalog,
    taken: Container[str],
    spelling: CatalogSpelling,
    habits: SellersWords,
    cluster: Cluster,
    absent: Sequence[_Absent],
) -> dict[str, str]:
    members = [member.record for member in cluster.members]
    listings = [absent[int(member.id)].listing for member in members]
    keys = sorted([one.offer.seller, one.identity, text_key(one.offer)] for one in listings)
    titles = [habits.plain(one.title, listing.offer.seller) for one, listing in zip(members, listings, strict=True)]
    product = spelling.completed(_merged(members, best_title(titles)))
    sibling, note = _family(catalog, product)
    cells = {
        **{name: getattr(product, name) for name in ("title", "brand", "category", "gtin", "mpn", "description")},
        "id": proposed_id(keys, taken),
        "offers": str(len(listings)),
        "sellers": str(len({one.offer.seller for one in listings})),
        "family_note": note,
        "family_id": sibling.family_id if sibling else "",
        "price": price_cell(product.price),
        "currency": product.currency,
        "attributes": as_json(product.attributes) if product.attributes else "",
        "offers_titles": " | ".join(dict.fromkeys(variant_title(one)[:200] for one in members[:_MOST_LISTED])),
        OFFERS_KEYS: as_json(keys[:_MOST_LISTED]),
    }
    cells[CHECK_COLUMN] = row_check(cells)
    return {name: cells[name] for name in PROPOSAL_COLUMNS}


def proposed_id(keys: Sequence[object], taken: Container[str]) -> str:
    """By its first offer, so that it is the same next week. It never replaces a product that was accepted before."""
    ids = ("new-" + hashlib.sha256((repr(keys[0]) + "+" * turn).encode()).hexdigest()[:10] for turn in count())
    return next(id_ for id_ in ids if id_ not in taken)


def row_check(cells: Mapping[str, str]) -> str:
    """Of its letters and digits, since a file's format may add or drop signs."""
    written = (cells[name].rstrip("0.") if name == "price" else cells[name] for name in _EDITABLE)
    return "h" + hashlib.sha256("".join(filter(str.isalnum, text("".join(written)))).encode()).hexdigest()[:8]


def _merged(members: Sequence[Product], title: str) -> Product:
    """Each fact as most of them state it. The price is the middle one in the most common currency."""

    def usual(values: Sequence[str]) -> str:
        return next((value for value, _ in Counter(filter(None, values)).most_common(1)), "")

    facts = {name: usual([getattr(one, name) for one in members]) for name in ("brand", "category", "mpn")}
    currency = usual([one.currency for one in members if one.price])
    prices = [one.price for one in members if one.price and one.currency in (currency, "")]
    names = dict.fromkeys(name for one in members for name in one.attributes)
    return Product(
        **facts,
        title=title,
        gtin=usual([one.gtin for one in members if parse_barcodes(one.gtin)]),
        price=median_low(prices) if prices else None,
        currency=currency,
        description=max((one.description for one in members), key=len),
        attributes={name: usual([one.attributes.get(name, "") for one in members]) for name in names},
    )


def _family(catalog: LiveCatalog, product: Product) -> tuple[Product | None, str]:
    """A product of the catalog that differs in a variant's value and little else, and the words for that."""
    parsed = parse(product, catalog.glossary)
    with catalog.indexes() as indexes:
        index = indexes.ngrams.products
        for row, sibling in catalog.at_rows(index.search(parsed.packed, _SIBLINGS_TRIED)).items():
            pair = Pair.aligned(index, parsed, ParsedRecord.unpacked(sibling, index.packed(row)))
            if varies := _what_varies(pair):
                return sibling, f'a new {varies} of "{variant_title(sibling)}" ({sibling.id})'
    return None, ""


def _what_varies(pair: Pair) -> str:
    """Empty unless the two are one model. Another word counts only at the name's end: elsewhere it may be a brand."""
    kinds = {conflict.kind for conflict in pair.conflicts} - {"barcode"}
    named = " ".join(conflict.product for conflict in pair.conflicts if conflict.kind != "word")
    words = [token for token in pair.product.parsed.tokens if token.kind == Kind.WORD and len(token.key) > 2]
    lacking = [token for token in words if token in pair.product.missing and token.key not in named]
    is_flavour = kinds == {"word"} and lacking == words[-len(lacking) :] and len(words) - len(lacking) > 2
    if not kinds or not kinds <= _VARIES.keys() or (lacking and not is_flavour):
        return ""
    return next(name for kind, name in _VARIES.items() if kind in kinds)

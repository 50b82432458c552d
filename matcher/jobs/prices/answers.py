"""The tables beside the price table: a row for each offer, for each event, and for each index."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import chain
from statistics import fmean
from typing import NamedTuple

from offermatch.core.records import variant_title
from offermatch.io.writing import price_cell
from offermatch.jobs.feeds.options import iso_day
from offermatch.jobs.prices.comparing import NO_AMOUNT
from offermatch.jobs.prices.market import Market, Point, Quote, undercut
from offermatch.jobs.prices.table import per_unit, shown, signed_cell
from offermatch.store.history import Status, first_stamp

LAST_FEED = "last"
OFFER_COLUMNS = (
    *("seller", "offer_id", "product_id", "price", "currency", "decision", "offer_title", "product_title", "quantity"),
    *("comparable_price", "caveat", "shipping", "our_price", "gap", "undercut_since", "unit", "price_per_unit"),
    *("brand", "category", "link"),
)
HISTORY_COLUMNS = (
    "date",
    "seller",
    "offer_id",
    "product_id",
    "price",
    "previous_price",
    "currency",
    "event",
    "offer_title",
)
INDEX_COLUMNS = ("seller", "group", "name", "products", "index", "undercut")
NUMBERS = (
    *("price", "previous_price", "quantity", "comparable_price", "shipping", "our_price", "gap", "price_per_unit"),
    *("products", "index", "undercut"),
)


class Event(NamedTuple):
    quote: Quote
    name: str
    point: Point
    before: Point | None  # its last state with a price


class Index(NamedTuple):
    seller: str
    group: str  # "all", "brand" or "category"
    name: str
    products: int
    value: float  # our prices where the seller's are 100, as a geometric mean
    undercut: int


def offer_rows(market: Market) -> Iterator[tuple[str, ...]]:
    since = market.undercut_since([quote for quotes in market.quotes.values() for quote in quotes])
    for quote in market.listed():
        offer, product, price = quote.offer, quote.product, quote.price
        compared, ours = price.amount if product else None, product.price if product else None
        shipping = "" if price.shipping is None or not product else signed_cell(round(price.shipping, 4))
        stated, caveat = (None, shown(quote)) if price.caveat == NO_AMOUNT else (price.stated, price.caveat)
        yield (
            *(quote.seller, offer.id, product.id if product else "", price_cell(stated), price.currency),
            *(quote.decision, variant_title(offer), variant_title(product) if product else "", str(quote.quantity)),
            *(price_cell(compared), caveat, shipping, price_cell(ours)),
            *(signed_cell(undercut(quote)) if compared and ours else "", since.get(quote.track, "")),
            *(per_unit(compared, product) if product else ("", "")),
            *((product or offer).brand, (product or offer).category, quote.link),
        )


def events(market: Market, since: str | date | None = None) -> Iterator[Event]:
    """Offer by offer. `since` is the first day that counts, or LAST_FEED for each seller's latest feed."""
    first = dict.fromkeys(market.feeds, first_stamp(iso_day(since)) if since and since != LAST_FEED else 0)
    if since == LAST_FEED:
        first = {seller: market.store.history.stamps(seller)[-1][0] for seller in market.feeds}
    for quote, points in market.past(chain(market.listed(), market.gone())):
        yield from (one for one in _events_of(quote, points) if one.point.stamp >= first[quote.seller])


def _events_of(quote: Quote, points: Sequence[Point]) -> Iterator[Event]:
    status, before = Status.GONE, None
    for point in points:
        now = Status(point.state.status)
        names = {
            "listed": before is None,
            "gone": now == Status.GONE,
            "back": before is not None and (status == Status.GONE or now == Status.LISTED != status),
            "price changed": before is not None and now != Status.GONE and not point.state.has_price_of(before.state),
            "sold out": now == Status.SOLD_OUT != status,
        }
        yield from (Event(quote, name, point, before) for name, flag in names.items() if flag)
        status, before = now, before if now == Status.GONE else point


def history_rows(market: Market, since: str | date | None = None) -> list[tuple[str, ...]]:
    """Oldest first."""
    rows = []
    for quote, name, point, before in events(market, since):
        prices = point.price.stated if name != "gone" else None, before.price.stated if before else None
        about = quote.seller, quote.offer.id, quote.product.id if quote.product else "", *map(price_cell, prices)
        rows.append((point.stamp, (point.day, *about, point.price.currency, name, variant_title(quote.offer))))
    return [row for _, row in sorted(rows, key=lambda pair: pair[0])]


def indexes(market: Market) -> list[Index]:
    """Against each seller's lowest price for each product: over all, and by brand and category."""
    ratios: dict[tuple[str, str, str], list[float]] = defaultdict(list)
    for product_id, quotes in market.quotes.items():
        product, lowest = market.products[product_id], dict[str, float]()
        for seller, amount in ((one.seller, one.price.amount) for one in quotes):
            lowest |= {seller: min(amount, lowest.get(seller, amount))} if amount and product.price else {}
        for seller, amount in lowest.items():
            for group, name in (("all", ""), ("brand", product.brand), ("category", product.category)):
                ratios[seller, group, name] += [math.log((product.price or 0) / amount)] * (
                    group == "all" or bool(name)
                )
    return [
        Index(*key, len(own), 100 * math.exp(fmean(own)), sum(one > 1e-9 for one in own))
        for key, own in sorted(ratios.items())
        if own
    ]


def index_rows(market: Market) -> list[tuple[str, ...]]:
    return [(*one[:3], str(one.products), f"{one.value:.1f}", str(one.undercut)) for one in indexes(market)]

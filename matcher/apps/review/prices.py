"""Prices as the page shows them: what the latest feeds changed, the table, and one product."""

import math
from collections.abc import Collection, Sequence
from datetime import date
from typing import NamedTuple

from offermatch.apps.review.cards import View, record_view
from offermatch.apps.review.offers import LISTED, subject_of_offer
from offermatch.core.errors import InputError
from offermatch.core.records import variant_title
from offermatch.io.values import web_address
from offermatch.jobs.feeds.stored import StoredFeeds
from offermatch.jobs.prices.answers import LAST_FEED, Event, events
from offermatch.jobs.prices.market import Market, Quote, undercut
from offermatch.jobs.prices.table import UNNAMED, PriceTable, price_warnings, shown
from offermatch.runtime.background import Latest
from offermatch.store.history import day_of

_CHOICES = 500  # brands or categories in a menu


class PriceFilter(NamedTuple):
    words: str = ""
    seller: str | None = None
    brand: str | None = None
    category: str | None = None
    is_undercut: bool = False


class Prices:
    """They are worked out once for each state of the model."""

    def __init__(self, feeds: StoredFeeds) -> None:
        self._feeds, self._market = feeds, Latest[Market]()
        self._table = Latest[tuple[PriceTable, list[dict[str, str]]]]()

    def market(self) -> Market:
        return self._market.get((self._feeds.store.database.version(), date.today()), lambda: Market(self._feeds))

    def table(self, wanted: PriceFilter, sort: str, is_falling: bool, offset: int) -> View:
        market = self.market()
        table, offered = self._table.get(market, lambda: _offered(market))
        rows = [row for row in offered if _fits(row, market.quotes[row["id"]], wanted)]
        if sort in table.columns:
            keys = [(_sort_key(row[sort], sort in table.numbers), row) for row in rows]
            known = sorted(((key, row) for key, row in keys if key), key=lambda pair: pair[0], reverse=is_falling)
            rows = [row for _, row in known] + [row for key, row in keys if key is None]
        menus = {name: sorted({row[name] for row in offered} - {""})[:_CHOICES] for name in ("brand", "category")}
        return {
            "columns": table.seller_columns,
            "total": len(rows),
            "page": LISTED,
            "rows": rows[offset : offset + LISTED],
            "menus": {"seller": list(market.feeds), **menus},
            "warnings": price_warnings(market, plain=True),
        }

    def news(self, sellers: Collection[str]) -> View:
        """Of these sellers' latest feeds."""
        market = self.market()
        found = [one for one in events(market, LAST_FEED) if one.quote.seller in sellers]
        cheaper = {one.quote.track: one for one in found if _began_to_undercut(one)}.values()
        parts = {
            "undercutting": sorted(cheaper, key=lambda one: -undercut(one.quote) / (one.quote.price.amount or 1)),
            "moved": sorted((one for one in found if one.name == "price changed"), key=_by_move),
            "new": sorted((one for one in found if one.name in ("listed", "back")), key=_matched_first),
            "gone": sorted((one for one in found if one.name in ("gone", "sold out")), key=_matched_first),
        }
        listed = {
            name: {"total": len(own), "rows": [_event_view(one, market) for one in own[:LISTED]]}
            for name, own in parts.items()
        }
        is_first = all(len(market.store.history.stamps(seller)) == 1 for seller in sellers)
        return {"parts": listed, "is_first": is_first, "warnings": price_warnings(market, plain=True)}

    def product(self, product_id: str) -> View:
        market = self.market()
        if (product := market.products.get(market.store.resolved(product_id))) is None:
            raise InputError(f"The product '{product_id}' is no longer in the catalog.")
        quotes = sorted(market.quotes.get(product.id, ()), key=lambda one: one.price.amount or math.inf)
        gone = [one for one in market.gone() if one.product == product]
        lines = [
            {
                "seller": quote.seller or UNNAMED,
                "points": [(point.day, point.price.amount) for point in points],
                "until": day_of(market.store.history.stamps(quote.seller)[-1][0]),
            }
            for quote, points in market.past(
                [one for one in (*quotes, *gone) if not one.price.caveat.startswith("unusual")]
            )
        ]
        offers = [
            {**_quote_view(one), "subject": subject_of_offer(one.offer), "price": shown(one), "quantity": one.quantity}
            for one in quotes
        ]
        about = {**record_view(product), "currency": market.currency_of(product)}
        return {"product": about, "lines": lines, "offers": offers, "waiting": market.waiting.get(product.id, 0)}


def _offered(market: Market) -> tuple[PriceTable, list[dict[str, str]]]:
    table = PriceTable(market)
    return table, [dict(zip(table.columns, row, strict=True)) for row in table.rows(only_offered=True)]


def _fits(row: dict[str, str], quotes: Sequence[Quote], wanted: PriceFilter) -> bool:
    """With a seller, "undercut" asks about that one."""
    own = [one for one in quotes if wanted.seller in (None, one.seller)]
    return (
        any(undercut(one) > 0 or not wanted.is_undercut for one in own)
        and wanted.brand in (None, row["brand"])
        and wanted.category in (None, row["category"])
        and all(word in f"{row['id']} {row['title']}".casefold() for word in wanted.words.casefold().split())
    )


def _sort_key(cell: str, is_number: bool) -> tuple[float, str] | None:
    try:
        return (float(cell), "") if is_number else (0, cell.casefold()) if cell else None
    except ValueError:  # a price that is not compared
        return None


def _began_to_undercut(event: Event) -> bool:
    if undercut(event.quote) <= 0 or not event.quote.product:
        return False
    before = event.before.price.amount if event.before and event.name != "back" else None
    return not before or before >= (event.quote.product.price or 0)


def _by_move(event: Event) -> tuple[bool, float]:
    now, then = event.point.price.stated, event.before and event.before.price.stated
    return _matched_first(event), -abs(math.log(now / then)) if now and then else 0


def _matched_first(event: Event) -> bool:
    return not event.quote.product


def _quote_view(quote: Quote) -> View:
    return {"seller": quote.seller or UNNAMED, "title": variant_title(quote.offer), "link": web_address(quote.link)}


def _event_view(event: Event, market: Market) -> View:
    """Prices are for one of the product and in its currency where they can be compared, and otherwise as stated."""
    quote, now, then = event.quote, event.point.price, event.before and event.before.price
    ours, is_comparable = (
        quote.product and quote.product.price,
        now.amount and (not then or then.amount or not then.stated),
    )
    price, previous, currency = now.stated, then and then.stated, now.currency
    if quote.product and is_comparable:
        price, previous, currency = now.amount, then and then.amount, market.currency_of(quote.product)
    return {
        **_quote_view(quote),
        "event": event.name,
        "decision": quote.decision,
        "product": quote.product and record_view(quote.product),
        "price": None if event.name == "gone" else price,
        "previous_price": previous,
        "currency": currency,
        "gap": ours / now.amount - 1 if ours and now.amount and quote.price.amount else None,
    }

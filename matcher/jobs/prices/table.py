"""The price table: a row a product, with each seller's price and link, the lowest, and the gap to our own."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from offermatch.core.errors import Remedy
from offermatch.core.records import Product, variant_title
from offermatch.io.writing import price_cell, unique_names
from offermatch.jobs.prices.comparing import FOREIGN, NET, NO_AMOUNT, NO_PRICE, SOLD_OUT, UNUSUAL, amount_of
from offermatch.jobs.prices.market import Market, Quote, undercut

_OURS = ("id", "title", "price")
_SUMMARY = ("currency", "lowest", "lowest_seller", "gap", "gap_percent")
_FURTHER = ("lowest_delivered", "status", "undercut_since", "waiting", "unit", "lowest_per_unit", "brand", "category")
PriceStatus = Literal[
    "undercut", "not undercut", "we have no price", "waiting for review", "no comparable price", "nobody sells it"
]
UNNAMED = "unnamed seller"
_WARNINGS = {
    FOREIGN: "are not in the product's currency, so they are shown with theirs and not compared",
    NET: "are net, so they are shown and not compared",
    NO_AMOUNT: "are for a period, or for a unit of which the amount is not known, so they are not compared",
    UNUSUAL: "are far from yours and from the other sellers', so they are not compared until you confirm the offer",
    NO_PRICE: "are missing or could not be read",
    SOLD_OUT: "are of sold-out offers, so they are shown and not compared",
}
_REMEDIES = {
    FOREIGN: Remedy(
        "Give --rates, or say which is yours in a column 'currency' of the catalog.",
        "If the currency was misread, upload the file again and name it.",
    ),
    NET: Remedy("Give the feed again with --tax.", "Upload the file again, and give the tax."),
}


class PriceTable:
    def __init__(self, market: Market) -> None:
        self._market, self._sellers = market, list(market.feeds)
        names = unique_names([one or UNNAMED for one in self._sellers], (*_OURS, *_SUMMARY, *_FURTHER), "seller_")
        links = unique_names([f"{name} link" for name in names], (*_OURS, *names), "seller_")
        self.columns = (*_OURS, *names, *_SUMMARY, *links, *_FURTHER)
        self.seller_columns = list(zip(names, links, strict=True))  # each seller's price and link
        self.numbers = [
            "price",
            "lowest",
            "gap",
            "gap_percent",
            "lowest_delivered",
            "waiting",
            "lowest_per_unit",
            *names,
        ]
        self._since = market.undercut_since([quote for quotes in market.quotes.values() for quote in quotes])

    def rows(self, only_offered: bool = False) -> Iterator[tuple[str, ...]]:
        market = self._market
        for product in market.products.values():
            quotes, waiting = market.quotes.get(product.id, []), market.waiting.get(product.id, 0)
            if only_offered and not quotes:
                continue
            best = {one.seller: one for one in sorted(quotes, key=_preference, reverse=True)}
            offered = [best.get(seller) for seller in self._sellers]
            ours = product.id, variant_title(product), price_cell(product.price)
            summary, further = self._summary(product, [one for one in quotes if one.price.amount])
            status = _status(product, quotes, waiting)
            links = (one.link if one else "" for one in offered)
            details = further[0], status, further[1], str(waiting), *further[2:], product.brand, product.category
            yield *ours, *(shown(one) if one else "" for one in offered), *summary, *links, *details

    def _summary(self, product: Product, comparable: Sequence[Quote]) -> tuple[tuple[str, ...], tuple[str, ...]]:
        currency = self._market.currency_of(product)
        if not comparable:
            return (currency, "", "", "", ""), ("", "", "", "")
        cheapest = min(comparable, key=_preference)
        lowest, gaps = cheapest.price.amount or 0, ["", ""]
        if product.price:
            gaps = [signed_cell(undercut(cheapest)), f"{100 * undercut(cheapest) / lowest:.1f}"]
        delivered = [
            (one.price.amount or 0) + one.price.shipping for one in comparable if one.price.shipping is not None
        ]
        since = min((self._since[one.track] for one in comparable if one.track in self._since), default="")
        summary = currency, price_cell(lowest), cheapest.seller or UNNAMED, *gaps
        return summary, (price_cell(round(min(delivered, default=0), 4)), since, *per_unit(lowest, product))


def per_unit(price: float | None, record: Product) -> tuple[str, str]:
    amount = amount_of(record) if price else None
    return (
        (amount[1], price_cell(round(price / amount[0], 4 if price < amount[0] else 2)))
        if amount and price
        else ("", "")
    )


def signed_cell(value: float) -> str:
    return "-" * (value < 0) + (price_cell(abs(value)) or "0.00")


def shown(quote: Quote) -> str:
    """A number, or the stated price with why it is not compared."""
    price = quote.price
    if price.amount or price.caveat == NO_PRICE:
        return price_cell(price.amount)
    return f"{price_cell(price.stated)} {price.currency if price.caveat == FOREIGN else price.caveat}".strip()


def price_warnings(market: Market, plain: bool = False) -> list[str]:
    """They name each kind of price that is left out of the comparison. `plain` ones name no option."""
    held = defaultdict(list)
    for quote in (quote for quotes in market.quotes.values() for quote in quotes if quote.price.caveat):
        held[quote.price.caveat].append(quote)
    lines = []
    if market.assumed_currency:
        lines.append(f"The catalog states no currency, so its prices are taken to be in {market.assumed_currency} too.")
    for caveat, quotes in held.items():
        sellers, first = ", ".join(sorted({one.seller or UNNAMED for one in quotes})[:10]), quotes[0]
        example = f"offer {first.offer.id} for {first.product.id if first.product else ''}"
        remedy = _REMEDIES.get(caveat, Remedy())
        problem = f"Some prices of {sellers} {_WARNINGS[caveat]} ({len(quotes):,}, such as {example})."
        lines.append(f"{problem} {remedy.plain if plain else remedy.command_line}".rstrip())
    return lines


def _preference(quote: Quote) -> tuple[bool, bool, float, str]:
    """Of a seller's several offers for a product, the cheapest that can be compared counts."""
    return not quote.price.amount, not quote.price.stated, quote.price.amount or quote.price.stated or 0, quote.seller


def _status(product: Product, quotes: Sequence[Quote], waiting: int) -> PriceStatus:
    if any(undercut(one) > 0 for one in quotes):
        return "undercut"
    if any(one.price.amount for one in quotes):
        return "not undercut" if product.price else "we have no price"
    if waiting or any(one.price.caveat == UNUSUAL for one in quotes):
        return "waiting for review"
    return "no comparable price" if quotes else "nobody sells it"

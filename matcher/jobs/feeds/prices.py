"""The price table: a row a product, with each seller's price and link, the lowest, and the gap to our own."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from offermatch.core.records import Product, variant_title
from offermatch.io.currencies import currency_code
from offermatch.io.writing import price_cell, unique_names
from offermatch.jobs.feeds.stored import StoredFeeds

_LOG = logging.getLogger("offermatch")
_OURS = ("id", "title", "price")
_SUMMARY = ("currency", "lowest", "lowest_seller", "gap", "gap_percent")
_UNNAMED = "unnamed seller"


class _Price(NamedTuple):
    amount: float | None
    currency: str
    link: str


class PriceTable:
    """Only offers that are matched count, automatically or by a person. A price without a currency is in ours."""

    def __init__(self, feeds: StoredFeeds) -> None:
        self._sellers = [feed.seller for feed in feeds.required()]
        self._products = feeds.store.all_products()
        self._prices: dict[str, dict[str, list[_Price]]] = defaultdict(lambda: defaultdict(list))
        stated = set[str]()
        for seller in self._sellers:
            for listing, answer in feeds.answers(seller):
                stated |= {listing.price_currency} if listing.offer.price else set()
                if answer.decision == "match":
                    price = _Price(listing.offer.price, listing.price_currency, listing.link)
                    self._prices[answer.candidate_id][seller].append(price)
        # For a product that names no currency: the catalog's only one, or else the one that every offer states.
        ours = {currency_code(product.currency) for product in self._products} - {""}
        self._usual = min(ours or stated) if len(ours or stated) == 1 else ""
        if self._usual and not ours:
            _LOG.warning("The catalog states no currency, so its prices are taken to be in %s too.", self._usual)

        names = unique_names([seller or _UNNAMED for seller in self._sellers], (*_OURS, *_SUMMARY), "seller_")
        links = unique_names([f"{name} link" for name in names], (*_OURS, *names), "seller_")
        self.columns = (*_OURS, *names, *_SUMMARY, *links)
        self.seller_columns = list(zip(names, links, strict=True))  # each seller's price and link
        foreign = {
            seller
            for product in self._products
            for seller, one in self._best(product)
            if self._is_foreign(one, product)
        }
        self.numbers = ["price", "lowest", "gap", "gap_percent"]
        self.numbers += [name for name, seller in zip(names, self._sellers, strict=True) if seller not in foreign]
        self.offered = sum(product.id in self._prices for product in self._products)
        if foreign:
            _LOG.warning(
                "Some prices of %s are not in the product's currency, so they are shown with theirs and not compared. "
                "A column 'currency' in the catalog says which is yours.",
                ", ".join(sorted(seller or _UNNAMED for seller in foreign)),
            )

    def rows(self, only_offered: bool = False) -> Iterator[tuple[str, ...]]:
        for product in self._products:
            best = dict(self._best(product))
            if only_offered and not best:
                continue
            offered = [best.get(seller, _Price(None, "", "")) for seller in self._sellers]
            cells = (price_cell(one.amount) + f" {one.currency}" * self._is_foreign(one, product) for one in offered)
            comparable = [
                (one.amount, name) for name, one in best.items() if one.amount and not self._is_foreign(one, product)
            ]
            lowest, seller = min(comparable, default=(None, ""))
            gaps = ["", ""]
            if lowest and product.price:
                gaps = [f"{product.price - lowest:.2f}", f"{100 * (product.price - lowest) / lowest:.1f}"]
            summary = self._currency(product), price_cell(lowest), (seller or _UNNAMED) * bool(lowest), *gaps
            ours = product.id, variant_title(product), price_cell(product.price)
            yield *ours, *cells, *summary, *(one.link for one in offered)

    def _best(self, product: Product) -> Iterator[tuple[str, _Price]]:
        """Of a seller's several offers for the product, the cheapest that can be compared."""
        for seller, prices in self._prices.get(product.id, {}).items():
            yield (
                seller,
                min(
                    prices,
                    key=lambda one: (not one.amount, one.currency * self._is_foreign(one, product), one.amount or 0),
                ),
            )

    def _currency(self, product: Product) -> str:
        return currency_code(product.currency) or self._usual

    def _is_foreign(self, price: _Price, product: Product) -> bool:
        return bool(price.amount) and price.currency not in ("", self._currency(product))

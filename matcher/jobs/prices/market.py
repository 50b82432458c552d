"""Every stored offer with its product and its price, today and in the past."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from offermatch.core.records import Offer, Product
from offermatch.io.currencies import currency_code, usual_currency
from offermatch.io.sources import Source
from offermatch.jobs.feeds.stored import StoredFeeds
from offermatch.jobs.prices.comparing import UNUSUAL, Price, priced
from offermatch.jobs.prices.rates import Rates
from offermatch.model.reasons import quantity_in
from offermatch.runtime.parallel import batched
from offermatch.store.feeds import Answer, Listing
from offermatch.store.history import State, Status, day_of

_FAR = 4  # times another price, or that part of it; set by hand, beyond any usual sale
_BATCH = 2_000


class Quote(NamedTuple):
    """An offer. One that is no longer listed has no link and no price."""

    track: int
    offer: Offer
    decision: str  # or "gone"
    product: Product | None  # that it is matched to
    candidate_id: str
    quantity: int
    link: str
    price: Price

    @property
    def seller(self) -> str:
        return self.offer.seller


class Point(NamedTuple):
    """An offer's state from a feed on."""

    stamp: int
    state: State
    price: Price

    @property
    def day(self) -> str:
        return day_of(self.stamp)


class Market:
    """Only offers that are matched count, automatically or by a person."""

    def __init__(self, stored: StoredFeeds, rates: Source | Mapping[str, float] | None = None) -> None:
        self._stored, self.store, self.today = stored, stored.store, date.today().isoformat()
        self.feeds = {feed.seller: feed for feed in stored.required()}
        self.products = {product.id: product for product in stored.store.all_products()}
        # For a product that names no currency: the catalog's only one, or else the one that every offer states.
        ours = {currency_code(product.currency) for product in self.products.values()} - {""}
        stated = ours or {usual_currency(one) if len(one) < 3 else one for one in stored.store.feeds.currencies()}
        self._usual = min(stated) if len(stated) == 1 else ""
        self.assumed_currency = self._usual * (not ours)
        self._rates = Rates(rates).with_own(self._usual or max(ours, default="", key=self._products_in))
        self.waiting: dict[str, int] = defaultdict(int)  # by product, the offers in review
        self.quotes: dict[str, list[Quote]] = defaultdict(list)  # by product
        vouched = set[int]()
        for seller in self.feeds:
            for listing, answer in stored.answers(seller):
                self.waiting[answer.candidate_id] += answer.decision == "review"
                if answer.product_id in self.products:
                    self.quotes[answer.product_id].append(self._quote(listing, answer))
                    vouched |= {listing.track} if answer.is_persons else set()
        for quotes in self.quotes.values():
            quotes[:] = [self._held(one) if self._is_unusual(one, quotes, vouched) else one for one in quotes]

    def _products_in(self, currency: str) -> tuple[int, str]:
        return sum(currency_code(one.currency) == currency for one in self.products.values()), currency

    def currency_of(self, product: Product | None) -> str:
        return currency_code(product.currency if product else "") or self._usual

    def _quote(self, listing: Listing, answer: Answer) -> Quote:
        product, quantity = self.products.get(answer.product_id), quantity_in(answer.reasons.split("\n"))
        about = self.feeds[listing.offer.seller], listing.offer, product, self.currency_of(product), self._rates
        price = priced(listing.terms, self.today, *about, quantity if product else 1)
        return Quote(
            listing.track, listing.offer, answer.decision, product, answer.candidate_id, quantity, listing.link, price
        )

    def _is_unusual(self, quote: Quote, all_quotes: Sequence[Quote], vouched: set[int]) -> bool:
        """Far from our price and from every other seller's, and no person has confirmed the offer at such a price."""
        assert quote.product
        others = [one.price.amount for one in all_quotes if one.seller != quote.seller]
        references = list(filter(None, [quote.product.price, *others]))
        if not quote.price.amount or not references or any(_is_near(quote.price.amount, one) for one in references):
            return False
        return not (quote.track in vouched and self._was_confirmed_at_this_price(quote))

    def _was_confirmed_at_this_price(self, quote: Quote) -> bool:
        """A label without a price is about the one that the offer had on that day."""
        labels = self.store.confirmations_of(quote.offer)
        states = self.store.history.states([quote.track])[quote.track]
        for price, made_on in labels:
            prices = [price] if price else [state.price for stamp, state in states if day_of(stamp) <= made_on][-1:]
            now = quote.offer.price if price else states[-1][1].price
            if any(one and now and _is_near(one, now) for one in prices) or not prices:
                return True
        return False

    @staticmethod
    def _held(quote: Quote) -> Quote:
        return quote._replace(price=quote.price._replace(amount=None, caveat=UNUSUAL))

    def listed(self) -> Iterator[Quote]:
        """Every offer in the stored feeds."""
        matched = {quote.track: quote for quotes in self.quotes.values() for quote in quotes}
        for seller in self.feeds:
            for listing, answer in self._stored.answers(seller):
                yield matched.get(listing.track) or self._quote(listing, answer)

    def gone(self) -> Iterator[Quote]:
        """Each with the product that it last had, unless people have said otherwise since."""
        catalog = self._stored.pipeline.catalog
        for batch in (batch for seller in self.feeds for batch in self.store.history.gone(seller)):
            labels = self._stored.pipeline.labels_of([one.offer for one in batch])
            for place, (track, _, product_id, offer) in enumerate(batch):
                product, said = self.products.get(product_id), labels.get(place)
                if said and said.confirmed is not None:
                    product = catalog.at_rows([said.confirmed])[said.confirmed]
                elif said and (said.watermark or catalog.row_of(product_id) in said.rejected):
                    product = None
                yield Quote(
                    track, offer, "gone", product, "", said.quantity if said else 1, "", Price(None, "", None, None, "")
                )

    def past(self, quotes: Iterator[Quote] | Sequence[Quote]) -> Iterator[tuple[Quote, list[Point]]]:
        """Each with its states, oldest first."""
        for batch in batched(quotes, _BATCH):
            states = self.store.history.states([quote.track for quote in batch])
            for quote in batch:
                yield (
                    quote,
                    [Point(stamp, state, self._price_then(quote, state)) for stamp, state in states[quote.track]],
                )

    def _price_then(self, quote: Quote, state: State) -> Price:
        about = self.feeds[quote.seller], quote.offer, quote.product, self.currency_of(quote.product), self._rates
        price = priced(state.terms, self.today, *about, quote.quantity if quote.product else 1)
        return price if state.status == Status.LISTED else price._replace(amount=None)

    def undercut_since(self, quotes: Sequence[Quote]) -> dict[int, str]:
        """By track, for those below our present price: the day since which they have been."""
        found = {}
        for quote, points in self.past([one for one in quotes if undercut(one) > 0]):
            ours, found[quote.track] = quote.product.price if quote.product else 0, self.today
            for point in reversed(points):
                if not point.price.amount or point.price.amount >= (ours or 0):
                    break
                found[quote.track] = point.day
        return found


def undercut(quote: Quote) -> float:
    """How far our price lies above this one; 0 if either is not known."""
    ours = quote.product and quote.product.price
    return round(ours - quote.price.amount, 6) if ours and quote.price.amount else 0


def _is_near(one: float, other: float) -> bool:
    return abs(math.log(one / other)) < math.log(_FAR)

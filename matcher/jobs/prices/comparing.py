"""From the price that a seller states to what a buyer pays for one of our product, in our currency."""

from functools import lru_cache
from typing import NamedTuple

from offermatch._native import COUNT
from offermatch.core.records import Record, text_of
from offermatch.core.terms import Terms
from offermatch.facts.quantities import parse_quantities
from offermatch.io.currencies import uses_sign, usual_currency
from offermatch.jobs.prices.rates import Rates
from offermatch.store.feeds import StoredFeed
from offermatch.tokenizer import fold

_UNITS = {"weight": ("kg", 1_000), "volume": ("l", 1_000), "length": ("m", 1_000)}  # and how many of the parser's units
SOLD_OUT, NET, FOREIGN, UNUSUAL = "sold out", "net", "another currency", "unusual"
NO_PRICE, NO_AMOUNT = "no price", "for another unit"


class Price(NamedTuple):
    stated: float | None  # for the offer as a whole where that is known, with tax where that is known
    currency: str
    amount: float | None  # for one of the product and in its currency; None where it cannot be compared
    shipping: float | None  # in the same way
    caveat: str  # why it cannot be compared


def amount_of(record: Record) -> tuple[float, str] | None:
    """How many kilos, litres or pieces a record holds, if it says so in one way only."""
    amounts = _amounts(text_of(record))
    return next(((amounts[unit], unit) for unit in ("kg", "l", "piece") if unit in amounts), None)


@lru_cache(10_000)
def _amounts(text: str) -> dict[str, float]:
    values: dict[str, set[float]] = {}
    for one in parse_quantities(fold(text)):
        if one.dimension == COUNT:
            values.setdefault("piece", set()).add(one.value)
        elif one.dimension in _UNITS:
            unit, factor = _UNITS[one.dimension]
            values.setdefault(unit, set()).add(round(one.value * (1 if one.total else one.count) / factor, 6))
    return {unit: min(own) for unit, own in values.items() if len(own) == 1 and min(own) > 0}


def priced(
    terms: Terms,
    day: str,
    feed: StoredFeed,
    offer: Record,
    product: Record | None,
    ours: str,
    rates: Rates,
    quantity: int = 1,
) -> Price:
    """`ours` is the product's currency, and the offer is `quantity` of the product."""
    currency, stated = _currency(terms.currency, feed.currency, ours), terms.price_on(day)
    if stated is None:
        return Price(None, currency, None, None, SOLD_OUT if terms.availability == SOLD_OUT else NO_PRICE)
    tax = terms.tax if terms.tax is not None else feed.tax
    is_net = terms.is_net or bool(feed.is_net)
    gross = 1 + tax / 100 if is_net and tax is not None else 1
    units = _units(terms, offer, product, quantity)
    stated = _rounded(stated * gross * (units / terms.per if units else 1))
    rate = rates.between(currency, ours)
    problems = {
        SOLD_OUT: terms.availability == SOLD_OUT,
        NO_AMOUNT: not units,
        NET: is_net and tax is None,
        FOREIGN: not rate,
    }
    if (caveat := next((name for name, flag in problems.items() if flag), "")) or not rate:
        return Price(stated, currency, None, None, caveat)
    shipping = None if terms.shipping is None else terms.shipping * gross * rate / quantity
    return Price(stated, currency, _rounded(stated * rate / quantity), shipping, "")


def _currency(stated: str, sellers: str, ours: str) -> str:
    if len(stated) == 3:
        return stated
    return next(
        (code for code in (sellers, ours) if code and (not stated or code == stated or uses_sign(code, stated))),
        stated and usual_currency(stated),
    )


def _units(terms: Terms, offer: Record, product: Record | None, quantity: int) -> float | None:
    """How many of what the price is for make up the offer."""
    if not terms.basis:
        return 1
    own, theirs = (_amounts(text_of(record)).get(terms.basis) if record else None for record in (offer, product))
    return own or (theirs and theirs * quantity) or (quantity if terms.basis == "piece" else None)


def _rounded(price: float) -> float:
    """To the cent, unless that would lose much of it."""
    return round(price, 2) if price >= 10 else round(price, 4) if price >= 0.1 else round(price, 6)

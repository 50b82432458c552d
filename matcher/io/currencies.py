"""Currencies in one spelling, so that prices in two of them are never compared."""

import re
from functools import lru_cache
from typing import Any

_SIGNS = {"€": "EUR", "EURO": "EUR", "£": "GBP", "$": "USD", "US$": "USD", "ZŁ": "PLN", "KČ": "CZK", "LEI": "RON"}
_SIGNS |= {"฿": "THB", "₹": "INR", "₽": "RUB", "РУБ": "RUB", "₴": "UAH", "₩": "KRW", "₺": "TRY", "R$": "BRL"}
_CODES = {*_SIGNS.values(), "CHF", "SEK", "NOK", "DKK", "HUF", "JPY", "CNY", "CAD", "AUD", "MXN", "ARS"}


def currency_code(written: str) -> str:
    """A sign that is not known stays as it is, and so equals only itself."""
    code = written.strip(" .").upper()
    return _SIGNS.get(code, code)


def currency_in(price: Any) -> str:
    """The one that a price such as "12,50 €" names."""
    return _named("".join(c for c in price[:60] if not c.isdigit()).strip(" .,'")) if isinstance(price, str) else ""


@lru_cache(1_000)
def currency_of_column(name: str) -> str:
    """The one in a name such as "Price (GBP)" or "price_eur"."""
    last = re.split(r"[\s_(\[]", name.strip(")] "))[-1].upper()
    return currency_code(last) if last in _SIGNS or last in _CODES else ""


@lru_cache(1_000)
def _named(words: str) -> str:
    if not words:
        return ""
    from price_parser import Price

    return currency_code(Price.fromstring(f"1 {words}").currency or "")

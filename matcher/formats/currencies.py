"""Currencies in one spelling, so that prices in two of them are never compared."""

from functools import lru_cache
from typing import Any

_SIGNS = {"€": "EUR", "EURO": "EUR", "£": "GBP", "$": "USD", "US$": "USD", "ZŁ": "PLN", "KČ": "CZK", "LEI": "RON"}
_SIGNS |= {"฿": "THB", "₹": "INR", "₽": "RUB", "РУБ": "RUB", "₴": "UAH", "₩": "KRW", "₺": "TRY", "R$": "BRL"}


def currency_code(written: str) -> str:
    """A sign that is not known stays as it is, and so equals only itself."""
    code = written.strip(" .").upper()
    return _SIGNS.get(code, code)


def currency_in(price: Any) -> str:
    """The one that a price such as "12,50 €" names."""
    return _named("".join(c for c in price[:60] if not c.isdigit()).strip(" .,'")) if isinstance(price, str) else ""


@lru_cache(1_000)
def _named(words: str) -> str:
    if not words:
        return ""
    from price_parser import Price

    return currency_code(Price.fromstring(f"1 {words}").currency or "")

"""Currencies in one spelling, so that prices in two of them are never compared."""

from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

from offermatch.io.values import plain

_SHARED = {"$": "USD", "¥": "JPY", "kr": "kr"}  # each with the currency that is usually meant
# What price-parser's data lacks, or gives to several currencies though shops mean one.
_SPELLINGS = {
    "$": "dollar dollars peso pesos",
    "kr": "kronor kroner",
    "EUR": "euro euros eura евро",
    "GBP": "£ pounds",
    "USD": "US$ $US U$S",
    "CAD": "C$ CDN$ CAN$ $CA",
    "AUD": "A$",
    "MXN": "MEX$",
    "SGD": "SG$",
    "CNY": "CN¥ RMB 元 yuan",
    "JPY": "JP¥ yen",
    "RUB": "RUR ₽ руб р рублей",
    "UAH": "грн",
    "KRW": "₩ 원",
    "TRY": "₺",
    "PLN": "zl",
    "CHF": "Fr SFr",
    "BGN": "лв",
    "KZT": "₸ тг",
    "PHP": "₱",
    "ZAR": "R",
}
_ALSO_USED = {"¥": ("CNY", "JPY"), "$": ("BRL", "TWD", "DOP", "NAD", "MOP", "CUP", "NIO"), "kr": ()}


def currency_code(written: str) -> str:
    """The ISO code, or a sign that several currencies share. What is not known equals only itself."""
    return known_currency(written) or written.strip(" .").upper() if written else ""


@lru_cache(1_000)
def known_currency(written: str) -> str:
    """Empty for anything else. A sign may stand beside its code, as in "CAD $"."""
    if code := _codes().get(spelling := _spelling(written), ""):
        return code
    for sign in ("$", "¥", "kr", "€", "£"):
        code = _codes().get(spelling.replace(sign, "", 1), "") if sign in spelling else ""
        if code and (uses_sign(code, sign) or code == _codes()[sign]):
            return code
    return ""


def uses_sign(code: str, sign: str) -> bool:
    sign = currency_code(sign)
    return sign in _SHARED and (code in (sign, *_ALSO_USED[sign]) or sign in _signs(_data().get(code, {})))


def usual_currency(sign: str) -> str:
    return _SHARED.get(code := currency_code(sign), code)


def usual_decimals(code: str) -> int:
    return int(_data().get(code, {}).get("d", 2)) if code else 2


@cache
def _data() -> Mapping[str, Any]:
    from price_parser._currencies import CURRENCIES, REPLACED_BY_EURO

    return {code: about for code, about in CURRENCIES.items() if code not in REPLACED_BY_EURO}


def _signs(about: Mapping[str, Any]) -> set[str]:
    return {_spelling(sign) for sign in (about.get("s", ""), about.get("sn", ""), *about.get("sn2", ()))}


def _spelling(written: str) -> str:
    return plain(written).replace(".", "").replace(" ", "")


@cache
def _codes() -> dict[str, str]:
    users: dict[str, set[str]] = {}
    for code, about in _data().items():
        for sign in _signs(about):
            if len(sign) > 1 or not sign.isascii():  # a lone letter is more often a unit
                users.setdefault(sign, set()).add(code)
    codes = {sign: min(found) for sign, found in users.items() if len(found) == 1}
    codes |= {code.lower(): code for code in _data()} | {sign: sign for sign in _SHARED}
    return codes | {_spelling(one): code for code, spellings in _SPELLINGS.items() for one in spellings.split()}

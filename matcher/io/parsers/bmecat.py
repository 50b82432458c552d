"""BMEcat catalogs. Version 1.2 calls a product an ARTICLE, and version 2005 a PRODUCT."""

from collections.abc import Iterator
from datetime import date
from typing import Any, NamedTuple

from offermatch.core.errors import InputError
from offermatch.facts.units import UNITS
from offermatch.io.exports import BMECAT
from offermatch.io.files import InputFile
from offermatch.io.names import is_descriptive
from offermatch.io.parsers.xml_stream import elements, name_of, text_in
from offermatch.io.sources import ATTRIBUTES, Row, Rows, Table

_FIELDS = {
    "id": ("SUPPLIER_AID", "SUPPLIER_PID"),
    "title": ("DESCRIPTION_SHORT",),
    "description": ("DESCRIPTION_LONG",),
    "brand": ("MANUFACTURER_NAME",),
    "mpn": ("MANUFACTURER_AID", "MANUFACTURER_PID"),
    "gtin": ("EAN", "INTERNATIONAL_PID", "INTERNATIONAL_AID"),
    "currency": ("PRICE_CURRENCY",),
}
_TERMS = (
    "price",
    "sale price",
    "sale from",
    "sale until",
    "price quantity",
    "tax included",
    "tax rate",
    "action",
    "availability",
)
_DETAILS = ("condition", "multipack", "image")
_PRICE_TYPES = ("net_customer", "net_list", "gros_list")
_VALIDITY = ("VALID_START_DATE", "VALID_END_DATE")
_PASSED = ("CLASSIFICATION_GROUP", "CATALOG_STRUCTURE", "ARTICLE_TO_CATALOGGROUP_MAP", "PRODUCT_TO_CATALOGGROUP_MAP")


def read_bmecat(file: InputFile) -> Table:
    tags = (tag for tag, other in (("ARTICLE", "PRODUCT"), ("PRODUCT", "ARTICLE")) if _has(file, tag, other))
    if (tag := next(tags, None)) is None:
        raise InputError(f"{file.name} holds no <ARTICLE> or <PRODUCT> elements. Export it again, with its products.")
    headers = (
        (_first(one, "CURRENCY"), _number(one, "PRICE_FACTOR")) for one in elements(file, "HEADER", tag, *_PASSED)
    )
    currency, factor = next(headers, ("", 0.0))

    def rows() -> Rows:
        for number, product in enumerate(elements(file, tag, *_PASSED), 1):
            row: Row = {field: _first(product, *names) for field, names in _FIELDS.items()}
            row |= (
                dict.fromkeys(_TERMS, "")
                | _terms(product, table.day or date.today().isoformat(), factor or 1)
                | _details(product)
            )
            yield number, row | {"currency": row["currency"] or currency, ATTRIBUTES: _features(product)}

    encoding = file.given_encoding or "as the XML declares"
    table = Table(
        file.name, rows, [*_FIELDS, *_TERMS, *_DETAILS, ATTRIBUTES], f"{BMECAT.name} XML", encoding, unit="item"
    )
    table.is_update = name_of(next(elements(file, tag, *_PASSED)).getparent()).startswith("T_UPDATE")
    return table


def _has(file: InputFile, tag: str, other: str) -> bool:
    return next(elements(file, tag, other, *_PASSED), None) is not None


def _first(element: Any, *tags: str) -> str:
    return next((text_in(one) for one in element.iter(*(f"{{*}}{tag}" for tag in tags))), "")


class _Price(NamedTuple):
    amount: float | None
    start: str
    end: str
    element: Any


def _terms(product: Any, day: str, factor: float) -> Row:
    """Of the prices that hold on the day. One with dates is a sale, if a like one without them follows it.

    `factor` is the catalog's, for prices that have none of their own.
    """
    terms: Row = {"action": "delete"} if product.get("mode") == "delete" else {}
    prices = sorted((one for one in _prices(product, factor) if one.start <= day <= (one.end or day)), key=_preference)
    if not prices:  # one that has run out is shown, but cannot be bought at
        prices = sorted((one for one in _prices(product, factor) if one.start <= day), key=_preference)
        terms["availability"] = "expired" * bool(prices)
    if not prices:
        return terms
    best = prices[0]
    kind, quantity = best.element.get("price_type", ""), _number(product, "PRICE_QUANTITY")
    terms |= {
        "price": "on request" if kind == "on_request" else best.amount,
        "currency": _first(best.element, "PRICE_CURRENCY"),
        "price quantity": f"{quantity:g}" if quantity else "",
        "tax included": "no" if kind.startswith("net") else "",
        "tax rate": _first(best.element, "TAX"),
    }
    lasting = (one for one in prices if not one.end and _likeness(one) == _likeness(best))
    if best.end and (usual := next(lasting, None)):
        terms |= {"price": usual.amount, "sale price": best.amount, "sale from": best.start, "sale until": best.end}
    return terms


def _prices(product: Any, factor: float) -> Iterator[_Price]:
    for price in (amount.getparent() for amount in product.iter("{*}PRICE_AMOUNT")):
        if price.get("price_type") != "nrp":  # the recommended retail price
            details = price.getparent()
            dated = {one.get("type"): _first(one, "DATE") for one in details.iterchildren("{*}DATETIME")}
            start, end = (_first(details, tag) or dated.get(tag.lower(), "") for tag in _VALIDITY)
            amount = _number(price, "PRICE_AMOUNT") * (_number(price, "PRICE_FACTOR") or factor)
            yield _Price(round(amount, 8) or None, start[:10], end[:10], price)


def _preference(price: _Price) -> tuple[int, float, bool, list[int]]:
    """The buyer's own price, at the first step of the scale, that began last."""
    kind = price.element.get("price_type")
    rank = _PRICE_TYPES.index(kind) if kind in _PRICE_TYPES else len(_PRICE_TYPES)
    recency = [-ord(digit) for digit in price.start or "0"]
    return rank, _number(price.element, "LOWER_BOUND") or 1, not price.end, recency


def _likeness(price: _Price) -> tuple[bool, str]:
    return price.element.get("price_type", "").startswith("net"), _first(price.element, "PRICE_CURRENCY")


def _number(element: Any, tag: str) -> float:
    try:
        return float(_first(element, tag).replace(",", "."))
    except ValueError:
        return 0.0


def _details(product: Any) -> Row:
    """The price is for an order unit, which may hold several pieces."""
    states = (one.get("type") for one in product.iter("{*}PRODUCT_STATUS", "{*}ARTICLE_STATUS"))
    pieces = _number(product, "NO_CU_PER_OU") * (_first(product, "CONTENT_UNIT") in ("C62", "PCE", "H87"))
    pictures = (_first(one, "MIME_SOURCE") for one in product.iter("{*}MIME") if "image" in _first(one, "MIME_TYPE"))
    found = next((one for one in states if one in ("used", "refurbished")), ""), f"{pieces:.0f}", next(pictures, "")
    return dict(zip(_DETAILS, found, strict=True))


def _features(product: Any) -> dict[str, str]:
    """A product can have hundreds. Only those that name a variant, such as a colour or a size, belong in its title."""
    features = {}
    for feature in product.iter("{*}FEATURE"):
        if is_descriptive(name := _first(feature, "FNAME")):
            unit = _first(feature, "FUNIT")
            values = "/".join(text_in(one) for one in feature if name_of(one) == "FVALUE")
            features[name] = f"{values} {unit}" if unit.casefold() in UNITS else values
    return features

"""BMEcat catalogs. Version 1.2 calls a product an ARTICLE, and version 2005 a PRODUCT."""

from typing import Any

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
_PASSED = ("CLASSIFICATION_GROUP", "CATALOG_STRUCTURE", "ARTICLE_TO_CATALOGGROUP_MAP", "PRODUCT_TO_CATALOGGROUP_MAP")


def read_bmecat(file: InputFile) -> Table:
    tags = (tag for tag, other in (("ARTICLE", "PRODUCT"), ("PRODUCT", "ARTICLE")) if _has(file, tag, other))
    if (tag := next(tags, None)) is None:
        raise InputError(f"{file.name} holds no <ARTICLE> or <PRODUCT> elements. Export it again, with its products.")
    currency = next((_first(header, "CURRENCY") for header in elements(file, "HEADER", tag, *_PASSED)), "")

    def rows() -> Rows:
        for number, product in enumerate(elements(file, tag, *_PASSED), 1):
            row: Row = {field: _first(product, *names) for field, names in _FIELDS.items()}
            more = {"currency": row["currency"] or currency, "price": _price(product), ATTRIBUTES: _features(product)}
            yield number, row | more

    encoding = file.given_encoding or "as the XML declares"
    return Table(file.name, rows, [*_FIELDS, "price", ATTRIBUTES], f"{BMECAT.name} XML", encoding, unit="item")


def _has(file: InputFile, tag: str, other: str) -> bool:
    return next(elements(file, tag, other, *_PASSED), None) is not None


def _first(element: Any, *tags: str) -> str:
    return next((text_in(one) for one in element.iter(*(f"{{*}}{tag}" for tag in tags))), "")


def _price(product: Any) -> float | None:
    """Of one order unit, at the first step of the scale."""
    try:
        return float(_first(product, "PRICE_AMOUNT")) / float(_first(product, "PRICE_QUANTITY") or 1)
    except (ValueError, ZeroDivisionError):
        return None


def _features(product: Any) -> dict[str, str]:
    """A product can have hundreds. Only those that name a variant, such as a colour or a size, belong in its title."""
    features = {}
    for feature in product.iter("{*}FEATURE"):
        if is_descriptive(name := _first(feature, "FNAME")):
            unit = _first(feature, "FUNIT")
            values = "/".join(text_in(one) for one in feature if name_of(one) == "FVALUE")
            features[name] = f"{values} {unit}" if unit.casefold() in UNITS else values
    return features

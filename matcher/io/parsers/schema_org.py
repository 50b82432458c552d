"""schema.org products, from JSON-LD."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from offermatch.io.names import SELLER
from offermatch.io.parsers.nested import flattened
from offermatch.io.sources import ATTRIBUTES, Row, Rows, Table
from offermatch.io.values import text

_PRODUCTS = {"Product", "ProductGroup", "ProductModel", "IndividualProduct"}
_HOLDERS = ("@graph", "itemListElement", "item", "mainEntity")
_INHERITED = (
    "name",
    "brand",
    "manufacturer",
    "category",
    "description",
    "material",
    "pattern",
    "image",
    "itemCondition",
)
_BARCODES = ("gtin", "gtin13", "gtin12", "gtin14", "gtin8", "isbn")


def is_typed(value: Any) -> bool:
    return isinstance(value, dict) and ("@type" in value or "@graph" in value)


def products(values: Callable[[], Rows], table: Table) -> Rows:
    """One row for each variant. A group that its variants name may stand anywhere in the file."""
    groups = {}
    for number, value in values():
        flattened({"": value}, table.place(number))  # refuses what is nested too deeply to be walked
        for node in _nodes(value):
            if "ProductGroup" in _types(node) or "hasVariant" in node:
                for name in filter(None, (text(node.get("@id")), text(node.get("productGroupID")))):
                    groups[name] = _inherited(node)
    others = 0
    for number, value in values():
        others += not any(_nodes(value))
        for node in _nodes(value):
            # A variant that is only a link is described elsewhere.
            variants = [one for one in _objects(node.get("hasVariant")) if one.keys() - {"@id", "@type", "url"}]
            for variant in variants:
                yield from ((number, row) for row in _rows({**_inherited(node), **variant}, table.is_catalog))
            if not variants and "ProductGroup" not in _types(node):
                group = next(_objects(node.get("isVariantOf")), {})
                name = text(group.get("@id") or node.get("inProductGroupWithID") or node.get("isVariantOf"))
                whole = {**groups.get(name, {}), **_inherited(group), **node}
                yield from ((number, row) for row in _rows(whole, table.is_catalog))
    if others:
        table.note(f"passed over the {table.unit}s that hold no Product: {others:,}")


def _nodes(value: Any) -> Iterator[Row]:
    for node in _objects(value):
        if _types(node) & _PRODUCTS:
            yield node
        else:
            for holder in _HOLDERS:
                yield from _nodes(node.get(holder))


def _rows(node: Row, is_catalog: bool) -> list[Row]:
    """One for each of its offers, but in a catalog. Those of one seller get ids of their own."""
    offers = [one for offer in _objects(node.get("offers")) for one in list(_objects(offer.get("offers"))) or [offer]]
    if is_catalog or len(offers) < 2:
        return [_row(node, offers)]
    rows, seen = [_row({**node, "sku": one.get("sku") or node.get("sku")}, [one]) for one in offers], Counter[object]()
    for row in rows:
        name = next((name for name in ("sku", "productID", "@id", "url") if name in row), "")
        seen[same := (row.get(SELLER), text(row.get(name)))] += 1
        row |= {"sku": f"{same[1]}#{seen[same]}"} if name and seen[same] > 1 else {}
    return rows


def _row(node: Row, offers: list[Row]) -> Row:
    attributes = {name: _name(node.get(name)) for name in ("color", "size", "material", "pattern")}
    for one in _objects(node.get("additionalProperty")):
        attributes[text(one.get("name"))] = f"{text(one.get('value'))} {text(one.get('unitText'))}"
    row = {
        **{name: _first([node, *offers], name) for name in ("sku", "productID", "mpn")},
        **{name: _name(node.get(name)) for name in ("@id", "url", "name", "category", "description")},
        "brand": _name(node.get("brand") or node.get("manufacturer")),
        "gtin": _first([node, *offers], *_BARCODES),
        **_terms(offers),
        "link": _first([*offers, node], "url"),
        "image": _address(node.get("image")),
        "condition": _address(_first([*offers[:1], node], "itemCondition")),
        SELLER: _name(_first(offers[:1], "seller", "offeredBy")),
        "date": node.get("dateModified"),
    }
    return {**{name: cell for name, cell in row.items() if text(cell) or name == "name"}, ATTRIBUTES: attributes}


def _terms(offers: list[Row]) -> Row:
    """All from one offer: the first with a price."""
    offer = next((one for one in offers if _first([one, *_prices(one, "", "SalePrice")], "price", "lowPrice")), None)
    offer = offer or next(iter(offers), {})
    usual, sales = _prices(offer, "", "RegularPrice"), _prices(offer, "SalePrice")[:1]
    price = _first([offer, *usual], "price", "lowPrice")
    if sales and text(price) == text(sales[0].get("price")):
        price = _first(usual, "price") or price
    # Beside the offer's own price, another specification is the price per kilo that the law asks for.
    own = [one for one in (*usual, *sales) if text(one.get("price")) in (text(price), "") or price is None][:1]
    unit = next((one for holder in own for one in _objects(holder.get("referenceQuantity"))), None)
    basis = f"{text(unit.get('value'))} {text(_first([unit], 'unitCode', 'unitText'))}" if unit else ""
    if _first(own, "billingDuration") or text(_first(own, "unitCode")) in ("MON", "ANN", "WEE", "DAY"):
        basis = "month"
    rates = [one for details in _objects(offer.get("shippingDetails")) for one in _objects(details.get("shippingRate"))]
    return {
        "price": _number(price),
        "sale price": _number(_first(sales, "price")),
        "sale from": _first(sales, "validFrom"),
        "sale until": _first([*sales, offer], "validThrough", "priceValidUntil") if sales else None,
        "currency": _first([offer, *usual, *sales, *offers], "priceCurrency"),
        "availability": _first(list(_objects(offer.get("availability"))), "@id") or _name(offer.get("availability")),
        "stock": _first(list(_objects(offer.get("inventoryLevel"))), "value"),
        "shipping": _first(rates, "value"),
        "price basis": basis,
        "tax included": _first([*own, offer], "valueAddedTaxIncluded"),
    }


def _number(price: Any) -> Any:
    """The format fixes the decimal point."""
    return float(price) if isinstance(price, str) and re.fullmatch(r"[0-9]+\.[0-9]{3}", price.strip()) else price


def _address(value: Any) -> str:
    value = value[0] if isinstance(value, list) and value else value
    return text(_first([value], "url", "contentUrl", "@id", "name") if isinstance(value, dict) else value)


def _prices(offer: Row, *kinds: str) -> list[Row]:
    specified = _objects(offer.get("priceSpecification"))
    return [one for one in specified if text(one.get("priceType")).rpartition("/")[2] in kinds]


def _first(holders: list[Row], *names: str) -> Any:
    return next((holder[name] for holder in holders for name in names if text(holder.get(name))), None)


def _inherited(group: Row) -> Row:
    return {name: group[name] for name in _INHERITED if name in group}


def _types(node: Row) -> set[str]:
    return {name.rpartition("/")[2].rpartition(":")[2] for name in text(node.get("@type")).split("; ")}


def _objects(value: Any) -> Iterator[Row]:
    return (item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict))


def _name(value: Any) -> str:
    value = value[0] if isinstance(value, list) and value else value
    return text(value.get("name") or value.get("@value") if isinstance(value, dict) else value)

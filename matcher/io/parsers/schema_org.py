"""schema.org products, from JSON-LD."""

from collections.abc import Callable, Iterator
from typing import Any

from offermatch.io.parsers.nested import flattened
from offermatch.io.sources import ATTRIBUTES, Row, Rows, Table
from offermatch.io.values import text

_PRODUCTS = {"Product", "ProductGroup", "ProductModel", "IndividualProduct"}
_HOLDERS = ("@graph", "itemListElement", "item", "mainEntity")
_INHERITED = ("name", "brand", "manufacturer", "category", "description", "material", "pattern")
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
                yield number, _row({**_inherited(node), **variant})
            if not variants and "ProductGroup" not in _types(node):
                group = next(_objects(node.get("isVariantOf")), {})
                name = text(group.get("@id") or node.get("inProductGroupWithID") or node.get("isVariantOf"))
                yield number, _row({**groups.get(name, {}), **_inherited(group), **node})
    if others:
        table.note(f"passed over the {table.unit}s that hold no Product: {others:,}")


def _nodes(value: Any) -> Iterator[Row]:
    for node in _objects(value):
        if _types(node) & _PRODUCTS:
            yield node
        else:
            for holder in _HOLDERS:
                yield from _nodes(node.get(holder))


def _row(node: Row) -> Row:
    offers = list(_objects(node.get("offers")))
    specified = [one for offer in offers for one in _objects(offer.get("priceSpecification")) if "priceType" not in one]

    def first(holders: list[Row], *names: str) -> Any:
        return next((holder[name] for holder in holders for name in names if text(holder.get(name))), None)

    attributes = {name: _name(node.get(name)) for name in ("color", "size", "material", "pattern")}
    for one in _objects(node.get("additionalProperty")):
        attributes[text(one.get("name"))] = f"{text(one.get('value'))} {text(one.get('unitText'))}"
    row = {
        **{name: first([node, *offers], name) for name in ("sku", "productID", "mpn")},
        **{name: _name(node.get(name)) for name in ("@id", "url", "name", "category", "description")},
        "brand": _name(node.get("brand") or node.get("manufacturer")),
        "gtin": first([node, *offers], *_BARCODES),
        "price": first([*offers, *specified], "price", "lowPrice"),
        "currency": first([*offers, *specified], "priceCurrency"),
    }
    return {**{name: cell for name, cell in row.items() if text(cell) or name == "name"}, ATTRIBUTES: attributes}


def _inherited(group: Row) -> Row:
    return {name: group[name] for name in _INHERITED if name in group}


def _types(node: Row) -> set[str]:
    return {name.rpartition("/")[2].rpartition(":")[2] for name in text(node.get("@type")).split("; ")}


def _objects(value: Any) -> Iterator[Row]:
    return (item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict))


def _name(value: Any) -> str:
    value = value[0] if isinstance(value, list) and value else value
    return text(value.get("name") or value.get("@value") if isinstance(value, dict) else value)

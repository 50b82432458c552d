"""XML feeds."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from offermatch.core.errors import InputError
from offermatch.io import limits
from offermatch.io.exports import CENEO, GOOGLE, HEUREKA, YANDEX, Export
from offermatch.io.files import InputFile
from offermatch.io.parsers.bmecat import read_bmecat
from offermatch.io.parsers.nested import surveyed
from offermatch.io.parsers.xml_stream import elements, name_of, text_in
from offermatch.io.prices.states import shipping
from offermatch.io.sources import ATTRIBUTES, Row, Rows, Table


class _Feed(NamedTuple):
    export: Export
    item: str
    parameter: tuple[str, str, str, str]  # its tag, and the cells that hold its name, value and unit; "" is its text


_DETAIL = ("product_detail", "attribute_name", "attribute_value", "unit")
_FEEDS = {  # by their root
    "rss": _Feed(GOOGLE, "item", _DETAIL),
    "feed": _Feed(GOOGLE, "entry", _DETAIL),
    "SHOP": _Feed(HEUREKA, "SHOPITEM", ("PARAM", "PARAM_NAME", "VAL", "UNIT")),
    "offers": _Feed(CENEO, "o", ("a", "name", "", "unit")),
    "yml_catalog": _Feed(YANDEX, "offer", ("param", "name", "", "unit")),
}
_GOOGLE_NAMESPACE = "base.google.com/ns/1.0}"
_YANDEX_NAME = ("typePrefix", "vendor", "model", "author", "artist", "title")  # each type of offer has a few of these
_CENEO_DAYS = ("1", "3", "7", "14", "90", "110")  # 90 is made to order and 110 a pre-order; 99 says nothing
_LISTS = ("barcode", "gtin", "EAN")


def read_feed(file: InputFile) -> Table:
    root = next(elements(file, ""))
    if name_of(root) == "BMECAT":
        return read_bmecat(file)
    if (feed := _FEEDS.get(name_of(root))) is None:
        raise InputError(
            f"{file.name} is XML with the root <{name_of(root)}>, which is not a Google Merchant, Heureka, Ceneo, "
            "Yandex or BMEcat feed. Export one of those, or CSV."
        )
    if next(elements(file, feed.item), None) is None:
        raise InputError(f"{file.name} holds no <{feed.item}> elements. Export the feed again, with its products.")
    categories = {}
    if feed.export is YANDEX:
        for category in elements(file, "category", feed.item):
            categories[category.get("id")] = text_in(category), category.get("parentId")

    def rows() -> Rows:
        for number, item in enumerate(elements(file, feed.item), 1):
            row = _cells(item)
            tag, name, value, unit = feed.parameter
            parameters = ({**_cells(one), "": text_in(one)} for one in item.iter(f"{{*}}{tag}"))
            row[ATTRIBUTES] = {one.get(name, ""): f"{one.get(value, '')} {one.get(unit, '')}" for one in parameters}
            row.pop(tag, None)
            row |= _terms(item, row, feed.export)
            yield number, _yandex(row, categories) if feed.export is YANDEX else row

    encoding = file.given_encoding or "as the XML declares"
    return surveyed(Table(file.name, rows, format=f"{feed.export.name} XML", encoding=encoding, unit="item"))


def _terms(item: Any, row: Row, export: Export) -> Row:
    """What the format nests or encodes, under names that every file may use."""
    terms: Row = {}
    if export is GOOGLE:
        services = (_cells(one) for one in item.iterchildren("{*}shipping") if len(one))
        terms["subscription_cost"] = "yes" * any(True for _ in item.iterchildren("{*}subscription_cost"))
        terms["shipping"] = ",".join(f"{one.get('country', '')}:::{one.get('price', '')}" for one in services)
    elif export is HEUREKA:
        terms["shipping"] = _cheapest(text_in(one) for one in item.iter("{*}DELIVERY_PRICE"))
        terms["net price"], terms["condition"] = row.get("PRICE"), row.get("ITEM_TYPE")
        if days := row.get("DELIVERY_DATE"):  # or the date of its release
            terms["availability"] = "sold out" if days.startswith("-") else "in stock" if days[0].isdigit() else days
    elif export is CENEO:
        terms["availability"] = "in stock" * (row.get("avail") in _CENEO_DAYS and row.get("stock") != "0")
    elif export is YANDEX:
        terms["shipping"] = _cheapest(one.get("cost", "") for one in item.iterfind("{*}delivery-options/{*}option"))
        terms["stock"] = row.get("count")
        terms["condition"] = next((one.get("type") or "used" for one in item.iterchildren("{*}condition")), "")
        terms["price"] = f"from {row.get('price')}" * (item.find("{*}price[@from='true']") is not None)
    return {name: cell for name, cell in terms.items() if cell}


def _cheapest(costs: Iterable[str]) -> str:
    known = [cost for cell in costs if (cost := shipping(cell, "")) is not None]
    return f"{min(known):.2f}" if known else ""


def _yandex(row: Row, categories: dict[str, tuple[str, str]]) -> Row:
    levels: list[str] = []
    at = row.get("categoryId", "")
    while at in categories and len(levels) < limits.NESTING:
        level, at = categories[at]
        levels.insert(0, level)
    name = row.get("name") or " ".join(filter(None, map(row.get, _YANDEX_NAME)))
    return {**row, "name": name, "category": " > ".join(levels)}


def _cells(element: Any) -> Row:
    """Its attributes and children. Google's elements come before those of RSS or Token; others are named apart."""
    cells = {name.rpartition("}")[2]: value for name, value in element.attrib.items()}
    home = element.tag.removesuffix(name_of(element))
    for child in sorted(element.iterchildren("{*}*"), key=lambda child: _GOOGLE_NAMESPACE not in child.tag):
        name = name_of(child)
        if _GOOGLE_NAMESPACE not in child.tag and child.tag != home + name:
            name = f"other {name}"
        if name in _LISTS and cells.get(name):
            cells[name] += f"; {text_in(child)}"
        elif not cells.get(name):
            cells[name] = text_in(child)
    return cells

"""Rows to checked products, offers and confirmed matches."""

import math
import unicodedata
from collections.abc import Container, Iterator, Mapping
from dataclasses import fields
from typing import Any, TypeVar

from price_parser import Price

from offermatch.errors import InputError
from offermatch.formats.tables import Source, Table, open_table, source_name
from offermatch.formats.writing import restored
from offermatch.records import ConfirmedOffer, Offer, Product, Record

R = TypeVar("R", bound=Record)

_FIELDS = [field.name for field in fields(Record) if field.name != "attributes"]
_ANSWER = "product_id"


def read_products(source: Source) -> list[Product]:
    table = open_table(source, "catalog")
    return [product for _, product, _ in _records(table, Product, required=("id", "title"), unique=True)]


def read_catalog(source: Source) -> list[Product]:
    """As `read_products`, but there must be some."""
    products = read_products(source)
    if not products:
        name = source_name(source, "catalog")
        raise InputError(f"{name} holds no products. Add a row for each product, with an id and a title.")
    return products


def read_columns(source: Source, role: str, columns: tuple[str, ...]) -> Iterator[tuple[str, list[str]]]:
    """Each row's place and the named cells, from a table that offermatch wrote and a person may have edited."""
    table = open_table(source, role)
    if table.columns is not None:
        _require(columns, table.columns, table.name)
    for number, row in table.rows:
        cells = {name.casefold(): cell for name, cell in _cells(row, table.place(number)).items()}
        _require(columns, list(cells), table.place(number))
        yield table.place(number), [restored(cells[name]) if table.columns else cells[name] for name in columns]


def record_cells(record: Record) -> dict[str, str]:
    return {**{name: _text(getattr(record, name)) for name in _FIELDS}, **record.attributes}


def read_offers(source: Source) -> Iterator[Offer]:
    """Offers without an id are numbered from 1. In a file ids must differ, because results are joined on them."""
    table = open_table(source, "offers")
    return (offer for _, offer, _ in _records(table, Offer, required=("title",), unique=table.columns is not None))


def read_matches(source: Source, product_ids: Container[str]) -> list[ConfirmedOffer]:
    """An empty `product_id` says that the offer is not in the catalog."""
    table = open_table(source, "matches")
    matches = []
    for number, offer, product_id in _records(table, Offer, required=("title", _ANSWER), unique=True):
        if product_id and product_id not in product_ids:
            raise InputError(
                f"{table.place(number)}: the product '{product_id}' is not in the catalog. "
                "Add the product, correct the id or remove the row."
            )
        matches.append(ConfirmedOffer(offer, product_id))
    return matches


def as_offer(offer: str | Mapping[str, Any] | Record) -> Offer:
    cells = _cells(offer, "offer")
    _require(("title",), list(cells), "offer")
    return _record(Offer, cells)


def _records(table: Table, kind: type[R], required: tuple[str, ...], unique: bool) -> Iterator[tuple[int, R, str]]:
    if table.columns is not None:
        _require(required, table.columns, table.name)
    first_rows: dict[str, int] = {}
    for position, (number, row) in enumerate(table.rows, 1):
        cells = _cells(row, table.place(number))
        _require(required, list(cells), table.place(number))
        if cells.get("id"):
            if unique and (first := first_rows.setdefault(cells["id"], number)) != number:
                raise InputError(
                    f"{table.place(number)}: the id '{cells['id']}' is already used in row {first}. "
                    "Give each row an id of its own."
                )
        elif "id" in required or (table.columns is not None and "id" in cells):
            raise InputError(f"{table.place(number)}: the id is empty. Fill it in or remove the row.")
        else:
            cells["id"] = str(position)
        yield number, _record(kind, cells), cells.get(_ANSWER, "")


def _require(required: tuple[str, ...], columns: list[str], place: str) -> None:
    for name in required:
        if name not in map(str.casefold, columns):
            raise InputError(
                f"{place} has no column '{name}'; it has {', '.join(map(repr, columns))}. Rename or add a column."
            )


def _cells(row: Any, place: str) -> dict[str, str]:
    if isinstance(row, str):
        row = {"title": row}
    elif isinstance(row, Record):
        row = {**row.attributes, **{name: getattr(row, name) for name in _FIELDS}}
    elif not isinstance(row, Mapping):
        raise InputError(f"{place}: expected a title, a mapping or a record, got {type(row).__name__}.")
    elif isinstance(row.get("attributes"), Mapping):
        row = {**row["attributes"], **{name: value for name, value in row.items() if name != "attributes"}}
    cells = {}
    for column, value in row.items():
        name = str(column).strip()
        if name.casefold() in (*_FIELDS, _ANSWER):
            name = name.casefold()
        if name == "price" and isinstance(value, float) and math.isfinite(value):
            value = f"{value:.6f}"  # three decimals would read as thousands
        cells[name] = _text(value)
    return cells


def _text(value: Any) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))  # pandas turns ids and barcodes with gaps into floats
    return " ".join(unicodedata.normalize("NFC", str(value)).encode(errors="replace").decode().split())


def _record(kind: type[R], cells: dict[str, str]) -> R:
    values: dict[str, Any] = {name: cells.get(name, "") for name in _FIELDS}
    values["price"] = _price(values["price"])
    attributes = {name: value for name, value in cells.items() if value and name not in (*_FIELDS, _ANSWER)}
    return kind(**values, attributes=attributes)


def _price(text: str) -> float | None:
    """Zero is how shops write an unknown price."""
    mantissa, _, exponent = text.upper().partition("E")
    amount: float | None
    if exponent.lstrip("+-").isdecimal() and mantissa.replace(".", "", 1).isdecimal():
        amount = float(text)
    else:
        amount = Price.fromstring(text).amount_float if text else None
    return amount if amount and math.isfinite(amount) else None

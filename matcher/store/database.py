"""The products and confirmed offers of a model, in SQLite."""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from offermatch.records import ConfirmedOffer, Offer, Product, Record

_FIELDS = ("id", "title", "brand", "category", "gtin", "mpn", "price", "currency", "description")
_RECORD = ", ".join((*_FIELDS, "attributes"))
_RECORD_COLUMNS = """
    id TEXT NOT NULL, title TEXT NOT NULL, brand TEXT NOT NULL, category TEXT NOT NULL, gtin TEXT NOT NULL,
    mpn TEXT NOT NULL, price REAL, currency TEXT NOT NULL, description TEXT NOT NULL, attributes TEXT NOT NULL"""
_SCHEMA = f"""
    CREATE TABLE products (position INTEGER PRIMARY KEY, {_RECORD_COLUMNS}, UNIQUE (id));
    CREATE TABLE confirmed_offers (position INTEGER PRIMARY KEY, product_id TEXT NOT NULL, {_RECORD_COLUMNS});
"""
_SLOTS = ", ".join("?" * (len(_FIELDS) + 1))


def write_database(file: Path, products: Sequence[Product], confirmed: Sequence[ConfirmedOffer]) -> None:
    try:
        with closing(sqlite3.connect(file)) as database, database:
            database.executescript(_SCHEMA)
            database.executemany(f"INSERT INTO products ({_RECORD}) VALUES ({_SLOTS})", map(_values, products))
            database.executemany(
                f"INSERT INTO confirmed_offers (product_id, {_RECORD}) VALUES (?, {_SLOTS})",
                ((product_id, *_values(offer)) for offer, product_id in confirmed),
            )
    except sqlite3.OperationalError as error:
        raise OSError(0, str(error)) from error


def read_database(file: Path) -> tuple[list[Product], list[ConfirmedOffer]]:
    with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as database:
        products = database.execute(f"SELECT {_RECORD} FROM products ORDER BY position")
        offers = database.execute(f"SELECT product_id, {_RECORD} FROM confirmed_offers ORDER BY position")
        return (
            [Product(**_fields(row)) for row in products],
            [ConfirmedOffer(Offer(**_fields(row[1:])), row[0]) for row in offers],
        )


def _values(record: Record) -> tuple[Any, ...]:
    return *(getattr(record, name) for name in _FIELDS), json.dumps(dict(record.attributes), ensure_ascii=False)


def _fields(row: Sequence[Any]) -> dict[str, Any]:
    return dict(zip(_FIELDS, row[:-1], strict=True), attributes=json.loads(row[-1]))

"""The table of products. A row is never reused or rewritten, so the indexes can name a product by its row."""

import json
from collections.abc import Iterable, Iterator, Sequence
from sqlite3 import Connection
from typing import Any, NamedTuple

from offermatch.errors import InputError
from offermatch.records import Product
from offermatch.store.database import RECORD, RECORD_SLOTS, Version, log_changes, record_fields, record_values

_PRODUCT = f"family_id, image, {RECORD}"
_INSERT = f"INSERT INTO products (row, {_PRODUCT}) VALUES (?, ?, ?, {RECORD_SLOTS})"


class Added(NamedTuple):
    new: int
    changed: int
    unchanged: int
    linked: int = 0  # offers


def insert_first(sql: Connection, products: Iterable[Product]) -> None:
    sql.executemany(_INSERT, ((row, *_values(product)) for row, product in enumerate(products)))


def put(sql: Connection, products: Sequence[Product]) -> Added:
    first = next_row = row_count(sql)
    replaced = []
    for product in products:
        old = sql.execute(
            f"SELECT row, {_PRODUCT} FROM products WHERE id = ? AND removed = 0", (product.id,)
        ).fetchone()
        if old and old[1:] == _values(product):
            continue
        if old:
            sql.execute("UPDATE products SET removed = 1 WHERE row = ?", old[:1])
            replaced.append(old[0])
        sql.execute(_INSERT, (next_row, *_values(product)))
        next_row += 1
    log_changes(sql, "product", [*replaced, *range(first, next_row)])
    return Added(next_row - first - len(replaced), len(replaced), len(products) - (next_row - first))


def remove(sql: Connection, ids: Iterable[str]) -> int:
    rows = [required_row(sql, id_) for id_ in dict.fromkeys(ids)]
    sql.executemany("UPDATE products SET removed = 1 WHERE row = ?", zip(rows))
    log_changes(sql, "product", rows)
    return len(rows)


def row_count(sql: Connection) -> int:
    """Removed ones included."""
    return int(sql.execute("SELECT coalesce(max(row) + 1, 0) FROM products").fetchone()[0])


def liveness(sql: Connection) -> list[bool]:
    """For each row, whether it is still in the catalog."""
    return [not removed for (removed,) in sql.execute("SELECT removed FROM products ORDER BY row")]


def row_of(sql: Connection, product_id: str) -> int | None:
    found = sql.execute("SELECT row FROM products WHERE id = ? AND removed = 0", (product_id,)).fetchone()
    return found[0] if found else None


def rows_in_any_case(sql: Connection, product_id: str) -> list[int]:
    """The exact id first. SQLite ignores the case of ASCII letters only, so the others are asked for both ways."""
    query = "SELECT row FROM products WHERE removed = 0 AND id COLLATE NOCASE IN (?, ?, ?) ORDER BY id != ?"
    return [row for (row,) in sql.execute(query, (product_id, product_id.upper(), product_id.lower(), product_id))]


def after_id(sql: Connection, last: str, count: int) -> list[Product]:
    query = f"SELECT {_PRODUCT} FROM products WHERE removed = 0 AND id > ? ORDER BY id LIMIT ?"
    return list(map(_product, sql.execute(query, (last, count))))


def rows_since(sql: Connection, version: Version, ids: Iterable[str]) -> list[int]:
    """Every row that these products have had from that version on."""
    query = """SELECT row FROM products WHERE id IN (SELECT value FROM json_each(:ids)) AND removed = 0
        UNION SELECT row FROM changes CROSS JOIN products USING (row)
        WHERE number > :number AND subject = 'product' AND +id IN (SELECT value FROM json_each(:ids))"""
    return [row for (row,) in sql.execute(query, {"ids": json.dumps(list(ids)), "number": version.number})]


def first_row(sql: Connection, product_id: str) -> int | None:
    """Where the product came into the catalog, whatever has happened to it since."""
    query = "SELECT min(row) FROM products WHERE id = ? AND removed = 1"
    (row,) = sql.execute(query, (product_id,)).fetchone()
    return row_of(sql, product_id) if row is None else int(row)


def last_row(sql: Connection, product_id: str) -> int:
    if (row := row_of(sql, product_id)) is None:
        (row,) = sql.execute("SELECT max(row) FROM products WHERE id = ? AND removed = 1", (product_id,)).fetchone()
    return row


def live_count(sql: Connection) -> int:
    return int(sql.execute("SELECT count(*) FROM products WHERE removed = 0").fetchone()[0])


def required_row(sql: Connection, product_id: str) -> int:
    if (row := row_of(sql, product_id)) is None:
        raise InputError(f"The product '{product_id}' is not in the catalog, so nothing was changed. Check the id.")
    return row


def at_rows(sql: Connection, rows: Iterable[int]) -> dict[int, Product]:
    query = f"SELECT row, {_PRODUCT} FROM products WHERE row IN (SELECT value FROM json_each(?))"
    return {row: _product(values) for row, *values in sql.execute(query, (json.dumps(list(rows)),))}


def from_row(sql: Connection, first: int = 0) -> Iterator[tuple[Product, bool]]:
    """Each row's product, and whether it is still in the catalog."""
    for removed, *values in sql.execute(
        f"SELECT removed, {_PRODUCT} FROM products WHERE row >= ? ORDER BY row", (first,)
    ):
        yield _product(values), not removed


def removed_among(sql: Connection, rows: Sequence[int]) -> list[int]:
    query = "SELECT row FROM products WHERE row IN (SELECT value FROM json_each(?)) AND removed = 1"
    return [row for (row,) in sql.execute(query, (json.dumps(rows),))]


def _values(product: Product) -> tuple[Any, ...]:
    return product.family_id, product.image, *record_values(product)


def _product(values: Sequence[Any]) -> Product:
    return Product(family_id=values[0], image=values[1], **record_fields(values[2:]))

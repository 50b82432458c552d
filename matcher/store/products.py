"""The table of products. A product keeps its row and a row is never reused, so the indexes can name it by its row.

`changed` is the number of a row's last change in the log, and `reworded` that of the last one to its text. The first
release gave every version a row of its own, and `first_row` tells where such a product came in. A `pending` product was
accepted from a proposal, and no export has had it yet.
"""

import json
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from sqlite3 import Connection
from typing import Any, NamedTuple

from offermatch.core.errors import InputError
from offermatch.core.records import Product
from offermatch.store.database import (
    RECORD,
    RECORD_SLOTS,
    Version,
    changes_since,
    log_change,
    record_of,
    record_values,
)
from offermatch.store.journal import Steps

_PRODUCT = f"family_id, image, {RECORD}"
_ID = 3  # its place in a state
_SLOTS = f"?, ?, {RECORD_SLOTS}"
_INSERT = f"INSERT INTO products (row, changed, reworded, {_PRODUCT}) VALUES (?, ?, ?, {_SLOTS})"
_UPDATE = (
    f"UPDATE products SET (removed, changed, reworded, {_PRODUCT}) = (0, ?, max(reworded, ?), {_SLOTS}) WHERE row = ?"
)


class Changes(NamedTuple):
    new: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: int = 0
    renamed: int = 0  # products that were known by another id
    linked: int = 0  # offers
    kept: tuple[str, ...] = ()  # the ids of accepted new products that the export lacks


class Changed(NamedTuple):
    """Rows since some version."""

    removed: list[int]
    reworded: list[int]  # or new
    prices: list[tuple[int, float | None, str]]  # of the others, each with its currency


def insert_first(sql: Connection, by_row: Iterable[tuple[int, Product]]) -> None:
    sql.executemany(_INSERT, ((row, 0, 0, *product_values(product)) for row, product in by_row))


def put(sql: Connection, products: Iterable[Product], steps: Steps) -> Changes:
    """A product that was merged into another is passed over."""
    next_row, number, counts = row_count(sql), 0, Counter[str]()
    for product in products:
        row, new = last_row(sql, product.id), product_values(product)
        is_removed, *values = (True,) if row is None else _state(sql, row)
        if (not is_removed and tuple(values) == new) or (is_removed and resolved(sql, product.id) != product.id):
            counts["unchanged"] += 1
            continue
        counts["new" if is_removed else "changed"] += 1
        number = number or log_change(sql, "product")
        if row is None:
            sql.execute(_INSERT, (row := next_row, number, number, *new))
            next_row += 1
        else:
            is_reworded = is_removed or _wording(product_of(values)) != _wording(product)
            sql.execute(_UPDATE, (number, number * is_reworded, *new, row))
        before = [
            (n, old) for n, (old, now) in enumerate(zip((is_removed, *values), (0, *new), strict=False)) if old != now
        ]
        steps.add("products", [row, _digest((0, *new)), before])
    return Changes(counts["new"], counts["changed"], counts["unchanged"])


def _state(sql: Connection, row: int) -> tuple[Any, ...]:
    """Whether it is removed, and its values. It is empty for a row that was forgotten."""
    return sql.execute(f"SELECT removed, {_PRODUCT} FROM products WHERE row = ?", (row,)).fetchone() or ()


def _digest(state: Sequence[Any]) -> int:
    return zlib.crc32(repr([float(one) if isinstance(one, int) else one for one in state]).encode())


def can_restore(sql: Connection, item: Sequence[Any]) -> bool:
    """Whether the row is as a change left it. `item` is the row, a digest of that, and what the change replaced."""
    row, digest, before = item
    if (state := _state(sql, row)) and _digest(state) != digest:
        return False
    is_coming_back = dict(before).get(0) == 0
    return row_of(sql, dict(before)[_ID]) is None if is_coming_back else bool(state)


def would_leave(sql: Connection, item: Sequence[Any]) -> str:
    """The product's id, if restoring the item takes it out of the catalog."""
    return str(_state(sql, item[0])[_ID]) if dict(item[2]).get(0) and _state(sql, item[0]) else ""


def restore(sql: Connection, items: Iterable[Sequence[Any]]) -> None:
    number = 0
    for row, _, before in items:
        state, number = _state(sql, row), number or log_change(sql, "product")
        is_removed, *values = (dict(enumerate(state)) | dict(before)).values()
        if not state:
            sql.execute(_INSERT, (row, number, number, *values))
        elif is_removed:
            sql.execute("UPDATE products SET (removed, changed) = (1, ?) WHERE row = ?", (number, row))
        else:
            is_reworded = state[0] or _wording(product_of(values)) != _wording(product_of(state[1:]))
            sql.execute(_UPDATE, (number, number * is_reworded, *values, row))


def resolved(sql: Connection, product_id: str) -> str:
    """The id of the product that this one was merged into, or else its own."""
    found = sql.execute("SELECT new_id FROM redirects WHERE old_id = ?", (product_id,)).fetchone()
    return found[0] if found and row_of(sql, found[0]) is not None and row_of(sql, product_id) is None else product_id


def _wording(product: Product) -> Product:
    return replace(product, price=None, currency="", image="", family_id="")


def remove(sql: Connection, ids: Iterable[str], steps: Steps) -> int:
    """All its values are kept for an undo, since a later sync may forget the row."""
    if rows := [required_row(sql, id_) for id_ in dict.fromkeys(ids)]:
        for row in rows:
            steps.add("products", [row, _digest((1, *(state := _state(sql, row))[1:])), list(enumerate(state))])
        number = log_change(sql, "product")
        sql.executemany("UPDATE products SET removed = 1, changed = ? WHERE row = ?", ((number, row) for row in rows))
    return len(rows)


def changed_since(sql: Connection, version: Version) -> Changed:
    query = (
        "SELECT row, removed, reworded > :number, price, currency FROM products WHERE changed > 0 AND changed > :number"
    )
    changed = Changed([], [], [])
    for row, is_removed, is_reworded, price, currency in sorted(sql.execute(query, {"number": version.number})):
        if is_removed or is_reworded:
            (changed.removed if is_removed else changed.reworded).append(row)
        else:
            changed.prices.append((row, price, currency))
    return changed


def any_changed_since(sql: Connection, version: Version) -> bool:
    return bool(changes_since(sql, version, "product") or changes_since(sql, version, "sync"))


def row_count(sql: Connection) -> int:
    """Removed and forgotten ones included."""
    return int(sql.execute("SELECT coalesce(max(row) + 1, 0) FROM products").fetchone()[0])


def live_rows(sql: Connection) -> list[int]:
    return [row for (row,) in sql.execute("SELECT row FROM products WHERE removed = 0 ORDER BY row")]


def row_of(sql: Connection, product_id: str) -> int | None:
    found = sql.execute("SELECT row FROM products WHERE id = ? AND removed = 0", (product_id,)).fetchone()
    return found[0] if found else None


def rows_in_any_case(sql: Connection, product_id: str) -> list[int]:
    """The exact id first. SQLite ignores the case of ASCII letters only, so the others are asked for both ways."""
    query = "SELECT row FROM products WHERE removed = 0 AND id COLLATE NOCASE IN (?, ?, ?) ORDER BY id != ?"
    return [row for (row,) in sql.execute(query, (product_id, product_id.upper(), product_id.lower(), product_id))]


def after_id(sql: Connection, last: str, count: int) -> list[Product]:
    query = f"SELECT {_PRODUCT} FROM products WHERE removed = 0 AND id > ? ORDER BY id LIMIT ?"
    return list(map(product_of, sql.execute(query, (last, count))))


def first_row(sql: Connection, product_id: str) -> int | None:
    """Where the product came into the catalog, whatever has happened to it since."""
    query = "SELECT coalesce(first_row, row) FROM products WHERE row = ?"
    return next((row for (row,) in sql.execute(query, (last_row(sql, product_id),))), None)


def last_row(sql: Connection, product_id: str) -> int | None:
    """Also of a removed product."""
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
    return {row: product_of(values) for row, *values in sql.execute(query, (json.dumps(list(rows)),))}


def live_at(sql: Connection, rows: Iterable[int]) -> dict[int, Product]:
    """In the order of the rows."""
    query = f"""SELECT row, {_PRODUCT} FROM products
        WHERE row IN (SELECT value FROM json_each(?)) AND NOT removed ORDER BY row"""
    return {row: product_of(values) for row, *values in sql.execute(query, (json.dumps(list(rows)),))}


def rows_by_title(sql: Connection) -> Iterator[int]:
    query = "SELECT row FROM products WHERE NOT removed ORDER BY title COLLATE NOCASE, row"
    return (row for (row,) in sql.execute(query))


def all_live(sql: Connection) -> Iterator[Product]:
    return map(product_of, sql.execute(f"SELECT {_PRODUCT} FROM products WHERE removed = 0 ORDER BY row"))


def product_values(product: Product) -> tuple[Any, ...]:
    return product.family_id, product.image, *record_values(product)


def product_of(values: Sequence[Any]) -> Product:
    return record_of(Product, values[2:], values[0], values[1])

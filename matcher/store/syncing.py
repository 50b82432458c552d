"""Making the catalog follow a file: giving products their new ids, and forgetting long-gone ones."""

import json
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from sqlite3 import Connection
from typing import Any

from offermatch.core.errors import InputError
from offermatch.core.records import Product, variant_title
from offermatch.facts.barcodes import parse_barcodes
from offermatch.runtime.parallel import batched
from offermatch.runtime.sequences import Spooled
from offermatch.store import products
from offermatch.store.database import log_change
from offermatch.store.id_changes import moved_ids, unblocked
from offermatch.store.journal import Steps
from offermatch.store.reviews import PAIRS

_LOG = logging.getLogger("offermatch")
_MOST_REMOVED = 0.2
_PENDING = "FROM products WHERE pending AND removed = 0"
_REFERENCES = (
    ("decisions", "product_id"),
    ("decisions", "other_id"),
    ("feed_offers", "candidate_id"),
    ("gone_offers", "product_id"),
    ("audits", "candidate_id"),
    ("redirects", "new_id"),
)


class SpooledCatalog(Mapping[str, Product]):
    """An export by id, in its own order. Only the ids are in memory."""

    def __init__(self, listed: Iterable[Product]) -> None:
        self._values, self._places = Spooled[tuple[Any, ...]](), dict[str, int]()
        for batch in batched(listed, 1_000):
            self._places.update((one.id, place) for place, one in enumerate(batch, len(self._values)))
            self._values.extend(list(map(products.product_values, batch)))

    def __getitem__(self, id_: str) -> Product:
        return products.product_of(self._values[self._places[id_]])

    def __contains__(self, id_: object) -> bool:
        return id_ in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


def change_ids(sql: Connection, catalog: SpooledCatalog, name: str, steps: Steps) -> int:
    """Products whose text the file has under another id get that id, with all that names them. Returns how many."""
    merged = {old for (old,) in sql.execute("SELECT old_id FROM redirects")}
    moves = moved_ids(products.all_live(sql), catalog, merged)
    moves |= {
        old: new for old, new in _exported_at_last(sql, catalog) if old not in moves and new not in moves.values()
    }
    renamed = unblocked(moves, lambda id_: products.last_row(sql, id_) is not None)
    if blocked := [(old, new) for old, new in moves.items() if old not in renamed]:
        _LOG.warning(
            "%s: products whose text has moved to another product's id: %d, first from '%s' to '%s'. Their decisions "
            "stay with the old ids. Check those decisions, and give each product an id that lasts.",
            name,
            len(blocked),
            *blocked[0],
        )
    steps.extend("renamed", ([products.row_of(sql, old), old, new] for old, new in renamed.items()))
    rename(sql, renamed)
    return len(renamed)


def _exported_at_last(sql: Connection, catalog: SpooledCatalog) -> Iterator[tuple[str, str]]:
    """An accepted product's id, with that of the export's one new product that has its barcode or else its title."""

    def marks(product: Product) -> set[str]:
        return {*parse_barcodes(product.gtin), variant_title(product).casefold()}

    if not (waiting := products.at_rows(sql, (row for (row,) in sql.execute(f"SELECT row {_PENDING}")))):
        return
    newcomers = defaultdict(set)
    for product in (catalog[id_] for id_ in catalog if products.last_row(sql, id_) is None):
        for mark in marks(product):
            newcomers[mark].add(product.id)
    found = {old.id: set().union(*(newcomers[mark] for mark in marks(old))) for old in waiting.values()}
    wanted = Counter(new for own in found.values() for new in own)
    yield from (
        (old, min(own)) for old, own in found.items() if old not in catalog and [wanted[new] for new in own] == [1]
    )


def rename(sql: Connection, renamed: dict[str, str]) -> None:
    if not renamed.keys().isdisjoint(renamed.values()):  # ids are unique at every step, and none holds a line end
        _rename(sql, {old: f"\n{old}" for old in renamed})
        renamed = {f"\n{old}": new for old, new in renamed.items()}
    if renamed:
        _rename(sql, renamed)


def _rename(sql: Connection, renamed: dict[str, str]) -> None:
    number, query = log_change(sql, "product"), "UPDATE products SET id = ?, changed = ? WHERE id = ? AND removed = 0"
    sql.executemany(query, ((new, number, old) for old, new in renamed.items()))
    for table, column in _REFERENCES:
        rows = sql.execute(f"SELECT rowid, {column} FROM {table}")
        changed = [(renamed[id_], rowid) for rowid, id_ in rows if id_ in renamed]
        sql.executemany(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", changed)
    for step, subject in sql.execute("SELECT number, subject FROM review_steps WHERE queue = ?", (PAIRS,)).fetchall():
        ids = sorted(renamed.get(id_, id_) for id_ in json.loads(subject or "[]"))
        sql.execute("UPDATE review_steps SET subject = ? WHERE number = ?", (json.dumps(ids), step))
    log_change(sql, "feed")


def still_pending(sql: Connection, catalog: SpooledCatalog) -> tuple[str, ...]:
    """The ids of the accepted products that this export lacks too. The others are pending no longer."""
    pending = [id_ for (id_,) in sql.execute(f"SELECT id {_PENDING}")]
    exported = ((id_,) for id_ in pending if id_ in catalog)
    sql.executemany("UPDATE products SET pending = 0 WHERE id = ? AND removed = 0", exported)
    return tuple(id_ for id_ in pending if id_ not in catalog)


def remove_unlisted(sql: Connection, catalog: SpooledCatalog, before: int, name: str, force: bool, steps: Steps) -> int:
    """`before` is how many products the catalog had. One that another was merged into is listed if either is."""
    survivors = {new for old, new in sql.execute("SELECT old_id, new_id FROM redirects") if old in catalog}
    live = sql.execute("SELECT id FROM products WHERE removed = 0 AND NOT pending")
    gone = [id_ for (id_,) in live if id_ not in catalog and id_ not in survivors]
    if len(gone) > _MOST_REMOVED * before and not force:
        raise InputError(
            f"{name} lacks {len(gone):,} of the model's {before:,} products, such as '{gone[0]}', which is more than a "
            "fifth. Nothing was changed. Check that the export is complete, or give --force."
        )
    return products.remove(sql, gone, steps)


def forget_removed(sql: Connection) -> None:
    """Those that went before the last sync, since a running job may still name the others, and that nothing is about.

    The last row stays, so that no row is used twice.
    """
    (previous,) = sql.execute("SELECT coalesce(max(number), 0) FROM changes WHERE subject = 'sync'").fetchone()
    named = " UNION ".join(f"SELECT {column} FROM {table}" for table, column in _REFERENCES)
    query = f"""DELETE FROM products WHERE removed = 1 AND changed <= ? AND row < (SELECT max(row) FROM products)
        AND (id NOT IN ({named}) OR id IN (SELECT id FROM products WHERE removed = 0))"""
    sql.execute(query, (previous,))
    log_change(sql, "sync")

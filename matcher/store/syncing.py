"""Making the catalog follow a file: giving products their new ids, and forgetting long-gone ones."""

import json
import logging
from collections.abc import Sequence
from sqlite3 import Connection

from offermatch.core.errors import InputError
from offermatch.core.records import Product
from offermatch.store import products
from offermatch.store.database import log_change
from offermatch.store.id_changes import moved_ids, unblocked
from offermatch.store.reviews import PAIRS

_LOG = logging.getLogger("offermatch")
_MOST_REMOVED = 0.2
_REFERENCES = (
    ("decisions", "product_id"),
    ("decisions", "other_id"),
    ("feed_offers", "candidate_id"),
    ("gone_offers", "product_id"),
    ("audits", "candidate_id"),
)


def change_ids(sql: Connection, catalog: Sequence[Product], name: str) -> int:
    """Products whose text the file has under another id get that id, with all that names them. Returns how many."""
    moves = moved_ids(products.all_live(sql), catalog)
    renamed = unblocked(moves, lambda id_: products.last_row(sql, id_) is not None)
    if blocked := [(old, new) for old, new in moves.items() if old not in renamed]:
        _LOG.warning(
            "%s: products whose text has moved to another product's id: %d, first from '%s' to '%s'. Their decisions "
            "stay with the old ids. Check those decisions, and give each product an id that lasts.",
            name,
            len(blocked),
            *blocked[0],
        )
    if not renamed.keys().isdisjoint(renamed.values()):  # ids are unique at every step, and none holds a line end
        _rename(sql, {old: f"\n{old}" for old in renamed})
        renamed = {f"\n{old}": new for old, new in renamed.items()}
    if renamed:
        _rename(sql, renamed)
    return len(renamed)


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


def remove_unlisted(sql: Connection, catalog: Sequence[Product], before: int, name: str, force: bool) -> int:
    """`before` is how many products the catalog had."""
    listed = {product.id for product in catalog}
    gone = [id_ for (id_,) in sql.execute("SELECT id FROM products WHERE removed = 0") if id_ not in listed]
    if len(gone) > _MOST_REMOVED * before and not force:
        raise InputError(
            f"{name} lacks {len(gone):,} of the model's {before:,} products, such as '{gone[0]}', which is more than a "
            "fifth. Nothing was changed. Check that the export is complete, or give --force."
        )
    return products.remove(sql, gone)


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

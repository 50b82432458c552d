"""Making the catalog follow a file: knowing its products under their former ids, and forgetting long-gone ones."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from sqlite3 import Connection

from offermatch.core.errors import InputError
from offermatch.core.records import Product
from offermatch.io.reading import Addition
from offermatch.store import products
from offermatch.store.database import log_change
from offermatch.store.reviews import PAIRS

_MOST_REMOVED = 0.2
_REFERENCES = (("decisions", "product_id"), ("feed_offers", "candidate_id"), ("audits", "candidate_id"))


def take_over_ids(sql: Connection, additions: Sequence[Addition]) -> int:
    """Products that the file now gives another id get that id, with their labels. Returns how many."""
    new = [one for one in additions if one.former_ids and products.last_row(sql, one.product.id) is None]
    if not new:
        return 0
    listed, renamed = {one.product.id for one in additions}, dict[str, str]()
    by_title: dict[str, list[Product]] = defaultdict(list)
    if any(one.was_numbered for one in new):
        for product in products.all_live(sql):
            by_title[product.title] += [product] * product.id.isdigit()

    def earlier(addition: Addition) -> list[Product]:
        rows = (products.row_of(sql, id_) for id_ in addition.former_ids)
        found = list(products.at_rows(sql, (row for row in rows if row is not None)).values())
        # Row numbers shift. The column that is now the id may also have been taken for the title.
        return found + (by_title[addition.product.title] + by_title[addition.product.id]) * addition.was_numbered

    for is_same in _SAME:
        done = set(renamed.values())
        for addition in (one for one in new if one.product.id not in done):
            for old in earlier(addition):
                if old.id not in listed and old.id not in renamed and is_same(old, addition.product):
                    renamed[old.id] = addition.product.id
                    break
    if renamed:
        _rename(sql, renamed)
    return len(renamed)


_SAME: tuple[Callable[[Product, Product], bool], ...] = (  # the surest first
    lambda old, new: old.id == f"'{new.id}" or (old.title, old.attributes) == (new.title, new.attributes),
    lambda old, new: old.title in (new.title, new.id),
)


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


def remove_unlisted(sql: Connection, additions: Sequence[Addition], before: int, name: str, force: bool) -> int:
    """`before` is how many products the catalog had."""
    listed = {one.product.id for one in additions}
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

"""Merging a product into another. Its id goes on resolving, through the table of redirects."""

from collections import defaultdict
from collections.abc import Mapping
from sqlite3 import Connection
from typing import Any, NamedTuple

from offermatch.store import products
from offermatch.store.database import log_changes
from offermatch.store.journal import Steps

# Each with the key by which an undo finds its rows again, also after later feeds.
_REFERENCES = (
    ("decisions", "product_id", "number"),
    ("decisions", "other_id", "number"),
    ("feed_offers", "candidate_id", "track"),
    ("gone_offers", "product_id", "track"),
    ("audits", "candidate_id", "sample || ' ' || offer_id"),
    ("redirects", "new_id", "old_id"),
)


class Merged(NamedTuple):
    redirects: dict[str, str]  # for each id that went, its survivor's
    decisions: int  # that moved
    offers: int  # of the stored feeds, whose best candidate it was


def merge(sql: Connection, survivors: Mapping[str, str], steps: Steps) -> Merged:
    """A no to one of two listings is no longer believed, since it may have meant that the other is the right one."""
    rows = {old: products.required_row(sql, old) for old in survivors}
    products.remove(sql, survivors, steps)
    moved: dict[str, list[list[Any]]] = defaultdict(list)
    for table, column, key in _REFERENCES:
        found = [row for row in sql.execute(f"SELECT rowid, {column}, {key} FROM {table}") if row[1] in survivors]
        sql.executemany(
            f"UPDATE {table} SET {column} = ? WHERE rowid = ?", ((survivors[id_], n) for n, id_, _ in found)
        )
        moved[f"{table}.{column}"] = [[old, survivors[old], name] for _, old, name in found]
        steps.extend(f"{table}.{column}", moved[f"{table}.{column}"])
    sql.executemany("INSERT OR REPLACE INTO redirects VALUES (?, ?)", survivors.items())
    steps.extend("merged", ([rows[old], old, new] for old, new in survivors.items()))

    query = """UPDATE decisions AS no SET (undone, standing) = (1, 0) WHERE standing AND product_id = ?1 AND (
        other_id = ?1 OR kind = 'reject' AND EXISTS (SELECT 1 FROM decisions WHERE text_key = no.text_key AND standing
        AND kind = 'confirm' AND product_id = ?1)) RETURNING number"""
    lapsed = [number for new in set(survivors.values()) for (number,) in sql.execute(query, (new,)).fetchall()]
    steps.extend("lapsed", lapsed)
    labels = [number for *_, number in moved["decisions.product_id"]]
    log_changes(sql, "decision", labels + lapsed)
    log_changes(sql, "feed", [0])
    return Merged(dict(survivors), len(labels), len(moved["feed_offers.candidate_id"]))


def unmerge(sql: Connection, items: Any) -> None:
    """`items` gives those of a kind of step. What was said about the survivor since stays with it."""
    sql.executemany("DELETE FROM redirects WHERE old_id = ?", ((old,) for _, old, _ in items("merged")))
    lapsed = list(items("lapsed"))
    sql.executemany(
        "UPDATE decisions SET (undone, standing) = (0, 1) WHERE number = ? AND (title != '' OR other_id != '')",
        zip(lapsed),
    )
    for table, column, key in _REFERENCES:
        olds = {(new, name): old for old, new, name in items(f"{table}.{column}")}
        rows = sql.execute(f"SELECT rowid, {column}, {key} FROM {table}") if olds else ()
        back = [(olds[id_, name], rowid) for rowid, id_, name in rows if (id_, name) in olds]
        sql.executemany(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", back)
    log_changes(sql, "decision", [number for *_, number in items("decisions.product_id")] + lapsed)
    log_changes(sql, "feed", [0])

"""Taking a change back. Later changes stay whole, and one that could not is named in a refusal."""

from collections.abc import Collection, Sequence
from functools import partial
from sqlite3 import Connection
from typing import NamedTuple, NoReturn

from offermatch.core.errors import InputError
from offermatch.store import feed_undoing, journal, labels, merging, products, sellers, syncing
from offermatch.store.journal import Entry

_OF_PRODUCTS = ("products", "renamed", "merged")  # steps whose items begin with a product's row
_OF_FEEDS = ("feed", "feed removal")
_NAMED = 10


class Undone(NamedTuple):
    change: Entry
    later_changes: list[int]  # that stay
    later_decisions: int


def undoable(sql: Connection, number: int) -> Entry:
    found = journal.entries(sql, number, 1) if 0 < number < 2**63 else []
    if not found or found[0].number != number:
        raise InputError(f"There is no change {number}. List the changes to see their numbers.")
    if found[0].state == "undone":
        raise InputError(f"Change {number} has been undone already.")
    if found[0].state == "final":
        why = "an erasure is final" if found[0].kind == "erasure" else "what would take it back is no longer kept"
        raise InputError(f"Change {number} cannot be undone: {why}. A backup from before it still has that state.")
    return found[0]


def undo(sql: Connection, number: int) -> Undone:
    """The files of a retraining are its caller's to put back."""
    entry, items = undoable(sql, number), partial(journal.items, sql, number)
    later = [one for one in journal.entries(sql, number + 1) if one.state != "undone"]
    if entry.kind in (*_OF_FEEDS, "rename", "retraining"):
        kinds = _OF_FEEDS if entry.kind in _OF_FEEDS else (entry.kind,)
        _refuse_for(entry, [one for one in later if one.kind in kinds and _shares_a_seller(one, entry)])
    for label in items("labels"):
        labels.withdraw(sql, label)
    for label in items("audit answers"):
        labels.unteach(sql, label)
    if entry.kind in _OF_FEEDS:
        feed_undoing.put_back(sql, number, entry.sellers)
    elif entry.kind == "rename":
        sellers.rename_back(sql, number, entry.sellers[0])
    elif entry.kind != "retraining":
        _put_products_back(sql, entry, later)
    journal.close(sql, number, "undone")
    return Undone(entry, [one.number for one in later], len(labels.by_people(sql, entry.last_label)))


def _shares_a_seller(one: Entry, other: Entry) -> bool:
    return not other.sellers or not set(one.sellers).isdisjoint(other.sellers)


def _put_products_back(sql: Connection, entry: Entry, later: Sequence[Entry]) -> None:
    items = partial(journal.items, sql, entry.number)
    altered = {item[0] for item in items("products") if not products.can_restore(sql, item)}
    altered |= {row for row, _, new in items("renamed") if products.row_of(sql, new) != row}
    leaving = {id_ for item in items("products") if (id_ := products.would_leave(sql, item))}
    survivors = {new for *_, new in items("merged")}
    merges = ((one, *item) for one in later if one.kind == "merge" for item in journal.items(sql, one.number, "merged"))
    _refuse_for(entry, [one for one, _, old, new in merges if old in survivors or new in leaving])
    if altered:
        _refuse_for_products(sql, entry, later, altered)
    if used := [
        one for one in labels.by_people(sql, entry.last_label) if one.kind == "confirm" and one.product_id in leaving
    ]:
        listed = ", ".join(f"{one.number}{f' by {one.reviewer}' * bool(one.reviewer)}" for one in used[:_NAMED])
        raise InputError(
            f"Change {entry.number} was not undone, since later decisions confirm offers as its products, such as "
            f"'{used[0].product_id}'. Undo these decisions first: {listed}."
        )
    if entry.kind == "merge":
        merging.unmerge(sql, items)
    products.restore(sql, items("products"))
    back = {new: old for _, old, new in items("renamed")}
    if taken := {row for old in back.values() if old not in back and (row := products.row_of(sql, old)) is not None}:
        _refuse_for_products(sql, entry, later, taken)
    syncing.rename(sql, back)


def _refuse_for_products(sql: Connection, entry: Entry, later: Sequence[Entry], rows: Collection[int]) -> NoReturn:
    def touches(one: Entry) -> bool:
        return any(item[0] in rows for kind in _OF_PRODUCTS for item in journal.items(sql, one.number, kind))

    _refuse_for(entry, list(filter(touches, later)))
    raise InputError(f"Change {entry.number} was not undone, since its products have changed again since.")


def _refuse_for(entry: Entry, resting: Sequence[Entry]) -> None:
    if named := list({one.number: f"{one.number} ({one.kind})" for one in reversed(resting)}.values()):
        raise InputError(
            f"Change {entry.number} was not undone, since later changes rest on it. Undo these first, in this order: "
            f"{', '.join(named[:_NAMED])}{', and so on' * (len(named) > _NAMED)}."
        )

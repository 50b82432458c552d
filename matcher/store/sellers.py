"""Sellers as a whole: listing and renaming them, removing their feeds, and erasing them."""

import json
import secrets
from collections.abc import Collection, Iterable
from sqlite3 import Connection
from typing import Any, NamedTuple

from offermatch.core.errors import InputError
from offermatch.core.sellers import folded_name
from offermatch.model.weighing.habits import of_seller
from offermatch.store import feed_undoing, journal, spellings
from offermatch.store.database import RECORD, RECORD_SLOTS, Database, log_changes
from offermatch.store.history import day_of
from offermatch.store.journal import Steps
from offermatch.store.staging import clear_unseen, retire

_NAMING = ("feeds", "feed_days", "gone_offers", "decisions", "audits", "undo_steps")
_TRACKS = """SELECT track FROM feed_offers WHERE feed = (SELECT number FROM feeds WHERE seller = ?1)
    UNION ALL SELECT track FROM gone_offers WHERE seller = ?1"""
_PLACE_IN_SUBJECT = {"offers": 0, "audit": 1}  # of the seller, by the review page's queue
_STEPS_ABOUT = " OR ".join(
    f"(queue = '{queue}' AND subject != '' AND json_extract(subject, '$[{place}]') = ?1)"
    for queue, place in _PLACE_IN_SUBJECT.items()
)
_NAMED = 5  # sellers in a summary


class Seller(NamedTuple):
    seller: str
    offers: int
    decisions: int
    last_feed: str  # its date
    currency: str
    tax: float | None


class Erased(NamedTuple):
    seller: str
    offers: int
    decisions: int


def listed(sql: Connection) -> list[Seller]:
    """Those that have a feed, or that a person's label names."""
    query = """SELECT seller, (SELECT count(*) FROM feed_offers WHERE feed = feeds.number),
        (SELECT max(stamp) FROM feed_days WHERE seller = feeds.seller), currency, tax FROM feeds"""
    fed: dict[str, tuple[Any, ...]] = {
        seller: (offers, day_of(stamp), *rest) for seller, offers, stamp, *rest in sql.execute(query)
    }
    said = "SELECT seller, count(*) FROM decisions WHERE by_person = 1 AND standing AND other_id = '' GROUP BY 1"
    labelled = dict(sql.execute(said))
    found = ((name, fed.get(name, (0, "", "", None))) for name in sorted(fed.keys() | labelled.keys() - {""}))
    return [Seller(name, offers, labelled.get(name, 0), *rest) for name, (offers, *rest) in found]


def in_words(sellers: Collection[str]) -> str:
    names = [name or "an unnamed seller" for name in sorted(sellers)[:_NAMED]]
    return ", ".join(names) + f" and {len(sellers) - _NAMED:,} more" * (len(sellers) > _NAMED)


def _required(sql: Connection, seller: str) -> str:
    if folded_name(seller) not in spellings.known(sql):
        known = in_words([one.seller for one in listed(sql)]) or "none"
        raise InputError(f"There is no seller '{seller}', so nothing was changed. The model has {known}.")
    return spellings.spelling(sql, seller)


def remove_feeds(database: Database, sellers: Iterable[str]) -> None:
    """Their history goes too. People's answers stay."""
    with database.writing() as sql:
        steps, names = Steps(), [spellings.spelling(sql, seller) for seller in sellers]
        numbers = {name: number for name in names if (number := feed_undoing.feed_number(sql, name)) is not None}
        for seller, number in numbers.items():
            feed_undoing.keep_feed(sql, steps, seller)
            feed_undoing.keep_offers(database, steps, seller, number, None)
            feed_undoing.keep_past(sql, steps, seller, [track for (track,) in sql.execute(_TRACKS, (seller,))], 0)
            days = sql.execute("SELECT stamp, is_partial FROM feed_days WHERE seller = ?", (seller,))
            steps.extend("days", days, seller)
            _delete_feed(sql, seller)
        if numbers:
            steps.summary = f"The feed and the history of {in_words(numbers)} were removed."
            journal.record(sql, "feed removal", steps, numbers)
    clear_unseen(database)


def _delete_feed(sql: Connection, seller: str) -> None:
    sql.execute(f"DELETE FROM states WHERE track IN ({_TRACKS})", (seller,))
    for table in ("gone_offers", "feed_days"):
        sql.execute(f"DELETE FROM {table} WHERE seller = ?", (seller,))
    for (number,) in sql.execute("DELETE FROM feeds WHERE seller = ? RETURNING number", (seller,)).fetchall():
        retire(sql, number)
    log_changes(sql, "feed", [0])


def rename(database: Database, old: str, new: str) -> None:
    with database.writing() as sql:
        steps, old = Steps(), _required(sql, old)
        if not new:
            raise InputError("The new name is empty, so nothing was changed. Give the seller a name.")
        if folded_name(new) != folded_name(old):
            new = spellings.spelling(sql, new)
            if None not in (feed_undoing.feed_number(sql, name) for name in (old, new)):
                raise InputError(
                    f"'{new}' has a feed too, so nothing was changed. If they are one seller, undo or remove the "
                    f"feed that was stored by mistake, rename again to carry its decisions over, and give its file "
                    f"as '{new}'."
                )
            _close_feed_changes(sql, new if feed_undoing.feed_number(sql, old) is not None else old)
            theirs = sql.execute("SELECT number FROM decisions WHERE seller = ?", (new,))
            steps.extend("own labels", (number for (number,) in theirs), new)
        _move(sql, old, new)
        steps.add("name", [old, feed_undoing.feed_number(sql, new) is not None], new)
        steps.summary = f"The seller '{old}' was renamed '{new}'."
        journal.record(sql, "rename", steps, [new])


def rename_back(sql: Connection, number: int, seller: str) -> None:
    [(old, had_feed)] = journal.items(sql, number, "name", seller)
    is_back = folded_name(old) != folded_name(seller) and folded_name(old) in spellings.known(sql)
    if is_back:
        raise InputError(f"There is a seller '{old}' again, so nothing was changed. Rename that one first.")
    own = list(journal.items(sql, number, "own labels", seller))
    _move(sql, seller, old, _NAMING if had_feed or not own else ("decisions",))
    if own:
        query = "UPDATE decisions SET seller = ? WHERE number IN (SELECT value FROM json_each(?))"
        sql.execute(query, (spellings.registered(sql, seller), json.dumps(own)))


def _close_feed_changes(sql: Connection, seller: str) -> None:
    """Of a seller without a feed, who becomes one with another. Its old feeds could not be put back beside theirs."""
    for entry in journal.entries(sql):
        if seller in entry.sellers and entry.state == "can be undone":
            journal.close(sql, entry.number, "final")


def _move(sql: Connection, old: str, new: str, tables: Collection[str] = _NAMING) -> None:
    for table in tables:
        sql.execute(f"UPDATE OR REPLACE {table} SET seller = ? WHERE seller = ?", (new, old))
    sql.execute("DELETE FROM sellers WHERE folded = ?", (folded_name(old),))
    spellings.registered(sql, new)
    log_changes(sql, "feed", [0])
    log_changes(sql, "decision", [n for (n,) in sql.execute("SELECT max(number) FROM decisions") if n])
    if "feeds" not in tables:
        return
    for (saved,) in sql.execute("SELECT sightings FROM feeds WHERE seller = ?", (new,)).fetchall():
        sql.execute("UPDATE feeds SET sightings = ? WHERE seller = ?", (of_seller(saved, new), new))
    for table in ("journal", "opinions"):
        for (saved,) in _lists_naming(sql, table, old):
            names = json.dumps(sorted({new if one == old else one for one in json.loads(saved)}))
            sql.execute(f"UPDATE {table} SET sellers = ? WHERE sellers = ?", (names, saved))
    query = f"SELECT number, queue, subject FROM review_steps WHERE {_STEPS_ABOUT}"
    for number, queue, subject in sql.execute(query, (old,)).fetchall():
        (parts := json.loads(subject))[_PLACE_IN_SUBJECT[queue]] = new
        sql.execute("UPDATE review_steps SET subject = ? WHERE number = ?", (json.dumps(parts), number))


def _lists_naming(sql: Connection, table: str, seller: str) -> list[tuple[str]]:
    query = f"SELECT DISTINCT sellers FROM {table} WHERE ? IN (SELECT value FROM json_each(sellers))"
    return sql.execute(query, (seller,)).fetchall()


def erase(database: Database, seller: str) -> Erased:
    """For good. A label's row stays, without its text, since the indexes know labels by their numbers."""
    with database.shredding() as sql:
        seller = _required(sql, seller)
        before = next((one for one in listed(sql) if one.seller == seller), Seller(seller, 0, 0, "", "", None))
        _delete_feed(sql, seller)
        theirs = "seller = ?1 AND other_id = '' AND (?1 != '' OR by_person AND id != '')"
        keys = "SELECT key FROM request_keys WHERE json_extract(answer, '$.number') IN (SELECT number FROM decisions"
        sql.execute(f"DELETE FROM request_keys WHERE key IN ({keys} WHERE {theirs}))", (seller,))
        sql.execute(f"DELETE FROM review_steps WHERE {_STEPS_ABOUT}", (seller,))
        for table in ("audits", "undo_steps"):
            sql.execute(f"DELETE FROM {table} WHERE seller = ?", (seller,))
        sql.executemany("DELETE FROM opinions WHERE sellers = ?", _lists_naming(sql, "opinions", seller))
        _blank_labels(sql, theirs, seller)
        for entry in (one for one in journal.entries(sql) if seller in one.sellers):
            others = [name for name in entry.sellers if name != seller]
            summary = f"It was about {in_words(others) + ' and ' if others else ''}a seller who has been erased."
            query = "UPDATE journal SET (summary, sellers) = (?, ?) WHERE number = ?"
            sql.execute(query, (summary, json.dumps(others), entry.number))
            if not others and entry.state == "can be undone":
                journal.close(sql, entry.number, "final")
        sql.execute("DELETE FROM sellers WHERE folded = ?", (folded_name(seller),))
        (steps := Steps()).summary = "A seller was erased."
        journal.record(sql, "erasure", steps)
        sql.execute("UPDATE unseen SET due = 0")  # a feed that was killed, or is being stored, may be theirs
        clear_unseen(database)
    return Erased(seller, before.offers, before.decisions)


def _blank_labels(sql: Connection, theirs: str, seller: str) -> None:
    query = f"""UPDATE decisions SET (undone, standing, seller, reviewer, product_id, text_key, estimate, {RECORD})
        = (1, 0, '', '', '', 0, NULL, {RECORD_SLOTS.replace("?", "''").removesuffix("''")}'{{}}'), price = NULL
        WHERE {theirs} RETURNING number, kind"""
    blanked = sql.execute(query, (seller,)).fetchall()
    log_changes(sql, "decision", [number for number, _ in blanked])
    if any(kind == "confirm" for _, kind in blanked):  # the indexes hold their words, and are now built again
        sql.execute("UPDATE changes SET token = ?", (secrets.token_hex(6),))

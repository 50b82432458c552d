"""The database's schema, and the numbered steps that bring an older one up to date.

SQLite's `user_version` counts the steps that a database has had. A released step never changes: add one to the end.
"""

import json
import math
from collections import Counter
from collections.abc import Callable
from sqlite3 import Connection

from offermatch.core.sellers import folded_name

_RECORD_COLUMNS = """
    id TEXT NOT NULL, title TEXT NOT NULL, brand TEXT NOT NULL, category TEXT NOT NULL, gtin TEXT NOT NULL,
    mpn TEXT NOT NULL, price REAL, currency TEXT NOT NULL, description TEXT NOT NULL, attributes TEXT NOT NULL"""
FIRST_SCHEMA = f"""
    CREATE TABLE products (row INTEGER PRIMARY KEY, removed INTEGER NOT NULL DEFAULT 0, {_RECORD_COLUMNS});
    CREATE UNIQUE INDEX live_products ON products (id) WHERE removed = 0;
    CREATE INDEX removed_products ON products (id) WHERE removed = 1;
    CREATE TABLE decisions (
        number INTEGER PRIMARY KEY, kind TEXT NOT NULL, product_id TEXT NOT NULL, made_at TEXT NOT NULL,
        by_person INTEGER NOT NULL, text_key INTEGER NOT NULL, horizon INTEGER NOT NULL,
        undone INTEGER NOT NULL DEFAULT 0, standing INTEGER NOT NULL DEFAULT 1, {_RECORD_COLUMNS});
    CREATE INDEX decisions_by_offer ON decisions (id) WHERE id != '';
    CREATE INDEX decisions_by_text ON decisions (text_key);
    CREATE INDEX decisions_by_product ON decisions (product_id);
    CREATE INDEX decisions_by_people ON decisions (number) WHERE by_person = 1;
    CREATE TABLE changes (number INTEGER PRIMARY KEY, subject TEXT NOT NULL, row INTEGER NOT NULL, token TEXT NOT NULL);
"""


def _sellers_feeds_and_reviews(sql: Connection) -> None:
    for statement in f"""
        ALTER TABLE decisions ADD COLUMN seller TEXT NOT NULL DEFAULT '';
        ALTER TABLE decisions ADD COLUMN reviewer TEXT NOT NULL DEFAULT '';
        ALTER TABLE products ADD COLUMN family_id TEXT NOT NULL DEFAULT '';
        ALTER TABLE products ADD COLUMN image TEXT NOT NULL DEFAULT '';
        ALTER TABLE products ADD COLUMN changed INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE products ADD COLUMN reworded INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE products ADD COLUMN first_row INTEGER;
        CREATE INDEX changed_products ON products (changed) WHERE changed > 0;
        UPDATE products SET first_row = (
            SELECT min(row) FROM products AS old WHERE old.id = products.id AND old.removed = 1)
            WHERE id IN (SELECT id FROM products WHERE removed = 1);
        CREATE TABLE feeds (
            number INTEGER PRIMARY KEY, seller TEXT NOT NULL UNIQUE, file TEXT NOT NULL, columns TEXT NOT NULL,
            judged_at TEXT NOT NULL, model TEXT NOT NULL, precision REAL NOT NULL, absent_share REAL NOT NULL,
            threshold REAL NOT NULL, boilerplate TEXT NOT NULL);
        CREATE TABLE feed_offers (
            feed INTEGER NOT NULL, place INTEGER NOT NULL, identity TEXT NOT NULL, digest INTEGER NOT NULL,
            cells TEXT NOT NULL, link TEXT NOT NULL, price_currency TEXT NOT NULL, is_numbered INTEGER NOT NULL,
            {_RECORD_COLUMNS}, decision TEXT NOT NULL, candidate_id TEXT NOT NULL, probability REAL NOT NULL,
            reasons TEXT NOT NULL, estimate REAL NOT NULL, runner_up REAL NOT NULL, others REAL NOT NULL,
            hold TEXT NOT NULL, change TEXT NOT NULL, PRIMARY KEY (feed, place));
        CREATE INDEX feed_offers_by_identity ON feed_offers (feed, identity, digest, decision);
        CREATE TABLE audits (
            sample INTEGER NOT NULL, model TEXT NOT NULL, seller TEXT NOT NULL, offer_id TEXT NOT NULL,
            candidate_id TEXT NOT NULL, offer TEXT NOT NULL, estimate REAL NOT NULL, matches INTEGER NOT NULL,
            is_right INTEGER, label INTEGER, PRIMARY KEY (seller, offer_id, sample));
        CREATE TABLE review_steps (
            number INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, reviewer TEXT NOT NULL, queue TEXT NOT NULL,
            subject TEXT NOT NULL, action TEXT NOT NULL, value TEXT NOT NULL, words TEXT NOT NULL,
            labels TEXT NOT NULL, undone INTEGER NOT NULL DEFAULT 0);
        CREATE INDEX review_steps_by_subject ON review_steps (queue, subject);
        CREATE INDEX review_steps_by_reviewer ON review_steps (reviewer, queue, action);
        CREATE TABLE request_keys (key TEXT PRIMARY KEY, request TEXT NOT NULL, answer TEXT NOT NULL)
    """.split(";"):  # `executescript` would commit
        sql.execute(statement)


def _one_kind_of_answer(sql: Connection) -> None:
    """The answers of audits and dedup's marks become labels, each feed keeps what it showed, and judges get tables."""
    script = """
        ALTER TABLE decisions ADD COLUMN other_id TEXT NOT NULL DEFAULT '';
        ALTER TABLE decisions ADD COLUMN model TEXT NOT NULL DEFAULT '';
        ALTER TABLE decisions ADD COLUMN estimate REAL;
        ALTER TABLE decisions ADD COLUMN was_right INTEGER;
        ALTER TABLE decisions ADD COLUMN was_judged INTEGER NOT NULL DEFAULT 0;
        CREATE INDEX lessons ON decisions (number) WHERE estimate IS NOT NULL;
        CREATE INDEX marks ON decisions (number) WHERE other_id != '';
        UPDATE decisions SET (model, estimate, was_right) = (audits.model, audits.estimate, is_right)
            FROM audits WHERE label = number;
        UPDATE audits SET label = (SELECT max(label) FROM audits AS other WHERE
            (other.seller, other.offer_id, other.candidate_id, other.is_right)
            = (audits.seller, audits.offer_id, audits.candidate_id, audits.is_right))
            WHERE label IS NULL AND is_right IS NOT NULL;
        ALTER TABLE audits DROP COLUMN is_right;
        ALTER TABLE audits ADD COLUMN is_judged INTEGER NOT NULL DEFAULT 0;
        CREATE INDEX audits_by_label ON audits (label);

        ALTER TABLE feeds DROP COLUMN threshold;
        ALTER TABLE feeds ADD COLUMN lessons TEXT NOT NULL DEFAULT '';
        ALTER TABLE feeds ADD COLUMN profile TEXT NOT NULL DEFAULT '';
        UPDATE feeds SET lessons = (SELECT count(*) || ' ' || coalesce(sum(number), 0) FROM decisions
            WHERE decisions.model = feeds.model AND NOT undone);
        ALTER TABLE feed_offers ADD COLUMN adjustments BLOB NOT NULL DEFAULT x'';
        ALTER TABLE feeds ADD COLUMN sightings BLOB NOT NULL DEFAULT x'';
        ALTER TABLE feed_offers ADD COLUMN words BLOB NOT NULL DEFAULT x'';
        ALTER TABLE feed_offers ADD COLUMN taught INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE feed_offers ADD COLUMN said INTEGER NOT NULL DEFAULT 0;
        UPDATE feed_offers SET said = -1 WHERE hold IN ('answered', 'outdated');

        ALTER TABLE feeds ADD COLUMN judge_summary TEXT NOT NULL DEFAULT '';
        ALTER TABLE feed_offers ADD COLUMN opinions TEXT NOT NULL DEFAULT '';
        ALTER TABLE feed_offers ADD COLUMN opinion REAL;
        CREATE TABLE judges (
            number INTEGER PRIMARY KEY, identity TEXT NOT NULL UNIQUE, standing TEXT NOT NULL, failed_at REAL);
        CREATE TABLE opinions (
            judge INTEGER NOT NULL, question INTEGER NOT NULL, sellers TEXT NOT NULL, chances TEXT NOT NULL,
            PRIMARY KEY (judge, question)) WITHOUT ROWID
    """
    for statement in script.split(";"):
        sql.execute(statement)
    _marks_as_labels(sql)
    _history(sql)
    _journal(sql)
    _one_spelling_a_seller(sql)
    for feed, absent_share in sql.execute("SELECT number, absent_share FROM feeds").fetchall():
        (offers,) = sql.execute("SELECT count(*) FROM feed_offers WHERE feed = ?", (feed,)).fetchone()
        query = "SELECT estimate FROM feed_offers WHERE feed = ? AND hold = '' AND estimate BETWEEN 0.01 AND 1"
        bins = Counter(round(math.log(one / max(1 - one, 1e-6)), 1) for (one,) in sql.execute(query, (feed,)))
        scores = [[odds, count, count / (1 + math.exp(odds))] for odds, count in bins.items()]
        profile = json.dumps({"offers": offers, "absent": absent_share * offers, "scores": scores, "heard": [0]})
        sql.execute("UPDATE feeds SET profile = ? WHERE number = ?", (profile, feed))


def _history(sql: Connection) -> None:
    """It begins with the stored feeds."""
    stamp = "CAST(julianday(date(judged_at)) - 1721424.5 AS INTEGER) * 10000"  # as `first_stamp` gives it
    for statement in f"""
        ALTER TABLE decisions ADD COLUMN quantity INTEGER NOT NULL DEFAULT 1;
        ALTER TABLE feeds ADD COLUMN currency TEXT NOT NULL DEFAULT '';
        ALTER TABLE feeds ADD COLUMN tax REAL;
        ALTER TABLE feeds ADD COLUMN is_net INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE feed_offers ADD COLUMN terms TEXT NOT NULL DEFAULT '';
        ALTER TABLE feed_offers ADD COLUMN track INTEGER NOT NULL DEFAULT 0;
        UPDATE feed_offers SET track = rowid;
        CREATE TABLE states (
            track INTEGER NOT NULL, stamp INTEGER NOT NULL, price REAL, form TEXT NOT NULL, status INTEGER NOT NULL,
            PRIMARY KEY (track, stamp)) WITHOUT ROWID;
        INSERT INTO states SELECT track, {stamp}, price, price_currency, 1 FROM feeds JOIN feed_offers ON feed = number;
        CREATE TABLE feed_days (
            seller TEXT NOT NULL, stamp INTEGER NOT NULL, is_partial INTEGER NOT NULL, PRIMARY KEY (seller, stamp));
        INSERT INTO feed_days SELECT seller, {stamp}, 0 FROM feeds;
        CREATE TABLE gone_offers (
            track INTEGER PRIMARY KEY, seller TEXT NOT NULL, identity TEXT NOT NULL, product_id TEXT NOT NULL,
            is_numbered INTEGER NOT NULL, {_RECORD_COLUMNS});
        CREATE INDEX gone_offers_by_identity ON gone_offers (seller, identity);
        CREATE TABLE counters (feeds INTEGER NOT NULL, tracks INTEGER NOT NULL);
        INSERT INTO counters SELECT
            (SELECT coalesce(max(number), 0) + 1 FROM feeds), (SELECT coalesce(max(track), 0) + 1 FROM feed_offers);
        CREATE TABLE unseen (
            first_feed INTEGER NOT NULL, end_feed INTEGER NOT NULL, first_track INTEGER NOT NULL,
            end_track INTEGER NOT NULL, due REAL NOT NULL)
    """.split(";"):
        sql.execute(statement)


def _journal(sql: Connection) -> None:
    script = """
        CREATE TABLE journal (
            number INTEGER PRIMARY KEY, made_at TEXT NOT NULL, kind TEXT NOT NULL, summary TEXT NOT NULL,
            state TEXT NOT NULL, sellers TEXT NOT NULL, last_label INTEGER NOT NULL);
        CREATE TABLE undo_steps (change INTEGER NOT NULL, kind TEXT NOT NULL, seller TEXT, step BLOB NOT NULL);
        CREATE INDEX undo_steps_by_change ON undo_steps (change, kind, seller);
        CREATE TABLE sellers (folded TEXT PRIMARY KEY, name TEXT NOT NULL) WITHOUT ROWID;
        CREATE TABLE redirects (old_id TEXT PRIMARY KEY, new_id TEXT NOT NULL);
        ALTER TABLE products ADD COLUMN pending INTEGER NOT NULL DEFAULT 0;
        UPDATE products SET pending = 1 WHERE id GLOB 'new-' || replace('..........', '.', '[0-9a-f]');
        CREATE INDEX pending_products ON products (row) WHERE pending;
        ALTER TABLE request_keys ADD COLUMN made_at REAL NOT NULL DEFAULT 0;
        UPDATE request_keys SET made_at = strftime('%s');
        CREATE INDEX request_keys_by_time ON request_keys (made_at);
        DROP INDEX decisions_by_text;
        CREATE INDEX decisions_by_text ON decisions (text_key, id);
        CREATE INDEX decisions_by_standing ON decisions (text_key, length(description), standing, id);
        CREATE INDEX peoples_labels ON decisions (text_key, kind = 'reject', length(description))
            WHERE by_person = 1 AND standing = 1;
        CREATE INDEX lessons_by_text ON decisions (text_key) WHERE estimate IS NOT NULL
    """
    for statement in script.split(";"):
        sql.execute(statement)


def _one_spelling_a_seller(sql: Connection) -> None:
    """Twins take the first spelling. Of their feeds the latest stays, and the earlier ones become its history."""
    stored = sql.execute("SELECT number, seller, judged_at || file FROM feeds ORDER BY judged_at, number").fetchall()
    labelled = sql.execute("SELECT seller FROM decisions GROUP BY 1 ORDER BY min(number)").fetchall()
    names: dict[str, str] = {}
    for seller in [*(seller for _, seller, _ in stored), *(seller for (seller,) in labelled)]:
        if (name := names.setdefault(folded_name(seller), seller)) == seller:
            continue
        for table in ("decisions", "audits"):
            sql.execute(f"UPDATE OR REPLACE {table} SET seller = ? WHERE seller = ?", (name, seller))
        query = "UPDATE review_steps SET subject = replace(subject, ?, ?) WHERE queue IN ('offers', 'audit')"
        sql.execute(query, (f"{json.dumps(seller)}, ", f"{json.dumps(name)}, "))
    sql.executemany("INSERT INTO sellers VALUES (?, ?)", names.items())
    latest: dict[str, tuple[int, str]] = {}
    for number, seller, source in stored:
        if (name := names[folded_name(seller)]) in latest:
            _follow(sql, name, latest[name][0], seller, number, latest[name][1] == source)
        latest[name] = number, source


def _follow(sql: Connection, name: str, old: int, twin: str, new: int, is_one_file: bool) -> None:
    """The twin's feed `new` becomes the next one after `old`."""
    stamp_of = "(SELECT max(stamp) FROM feed_days WHERE seller = ?)"
    [(first, stamp)] = sql.execute(f"SELECT {stamp_of}, {stamp_of}", (name, twin))
    asked = {"name": name, "twin": twin, "old": old, "new": new, "stamp": max(stamp, first + (not is_one_file))}
    named = "identity IN (SELECT identity FROM feed_offers WHERE feed = :new)"
    record = "id, title, brand, category, gtin, mpn, price, currency, description, attributes"
    script = f"""
        UPDATE states SET stamp = :stamp WHERE track IN (SELECT track FROM feed_offers WHERE feed = :new);
        UPDATE OR REPLACE states SET track = later.track
            FROM feed_offers AS earlier JOIN feed_offers AS later USING (identity)
            WHERE earlier.feed = :old AND later.feed = :new AND states.track = earlier.track;
        UPDATE OR REPLACE feed_days SET (seller, stamp) = (:name, :stamp) WHERE seller = :twin;
        UPDATE feed_offers SET feed = :new WHERE {is_one_file:d} AND feed = :old AND NOT {named};
        INSERT INTO states SELECT track, :stamp, price, price_currency, 0
            FROM feed_offers WHERE feed = :old AND NOT {named};
        INSERT INTO gone_offers SELECT track, :name, identity, iif(decision = 'match', candidate_id, ''), is_numbered,
            {record} FROM feed_offers WHERE feed = :old AND NOT {named};
        DELETE FROM feed_offers WHERE feed = :old;
        DELETE FROM feeds WHERE number = :old;
        UPDATE feeds SET seller = :name WHERE number = :new"""
    for statement in script.split(";"):
        sql.execute(statement, asked)


def _marks_as_labels(sql: Connection) -> None:
    marks = "SELECT number, reviewer, subject, value FROM review_steps WHERE queue = 'pairs' AND action = 'answer'"
    insert = """INSERT INTO decisions (kind, product_id, other_id, reviewer, made_at, by_person, text_key, horizon,
        id, title, brand, category, gtin, mpn, currency, description, attributes)
        VALUES (?, ?, ?, ?, '', 1, 0, 0, '', '', '', '', '', '', '', '', '{}')"""
    for step, reviewer, subject, value in sql.execute(f"{marks} AND NOT undone ORDER BY number").fetchall():
        label = sql.execute(insert, ("same" if value else "different", *json.loads(subject), reviewer)).lastrowid
        sql.execute("UPDATE review_steps SET labels = ? WHERE number = ?", (f"[{label}]", step))


MIGRATIONS: list[Callable[[Connection], None]] = [_sellers_feeds_and_reviews, _one_kind_of_answer]


def steps_behind(sql: Connection) -> int:
    """Below zero for a database that a newer release has migrated."""
    return len(MIGRATIONS) - int(sql.execute("PRAGMA user_version").fetchone()[0])


def migrate(sql: Connection) -> None:
    """All steps are one transaction, so a database is never between two schemas."""
    sql.execute("BEGIN IMMEDIATE")
    with sql:
        if (behind := steps_behind(sql)) > 0:  # another process may have come first
            for step in MIGRATIONS[-behind:]:
                step(sql)
            sql.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

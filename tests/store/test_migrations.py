"""An older database is brought up to date whole or not at all, and is read even where it cannot be."""

import signal
import sqlite3
from contextlib import closing

import pytest

from offermatch import Matcher, ModelError
from offermatch.store import migrations
from offermatch.store.store import Store
from offermatch.training import train
from tests import writer
from tests.released import test_format_2
from tests.released.test_format_1 import EXPECTED, assert_whole
from tests.support import CATALOG
from tests.writer import finish, start

ANSWERED = [f"P17 {len(EXPECTED['decisions'])}\n"]


def asked(model, query):
    with closing(sqlite3.connect(model / "catalog.sqlite")) as sql:
        return sql.execute(query).fetchall()


def test_each_step_runs_once_and_in_order(format_1, monkeypatch):
    def steps(*statements):
        return [lambda sql, statement=statement: sql.execute(statement) for statement in statements]

    planned = migrations.MIGRATIONS + steps("CREATE TABLE later (value)", "INSERT INTO later VALUES (1)")
    for known in (planned, planned, planned + steps("INSERT INTO later VALUES (2)")):
        monkeypatch.setattr(migrations, "MIGRATIONS", known)
        assert_whole(Matcher.load(format_1))
        assert asked(format_1, "PRAGMA user_version") == [(len(known),)]
    assert asked(format_1, "SELECT * FROM later") == [(1,), (2,)]


def test_a_migration_that_is_killed_halfway_leaves_the_model_as_it_was(format_1):
    finish(start(writer.die_while_migrating, format_1), -signal.SIGKILL)
    assert (format_1 / "catalog.sqlite-journal").stat().st_size
    assert_whole(Matcher.load(format_1))


@pytest.mark.parametrize(
    ("role", "status"),
    [
        (writer.die_while_migrating, -signal.SIGKILL),
        (writer.die_within_the_last_migration, -signal.SIGKILL),
        (writer.migrate_on_a_full_disk, 0),
    ],
)
def test_the_second_format_survives_a_migration_that_fails(format_2, role, status):
    finish(start(role, format_2), status)
    assert asked(format_2, "PRAGMA user_version") == [(1,)]
    test_format_2.assert_whole(Matcher.load(format_2))


def test_on_a_full_disk_an_old_model_matches_and_stays_whole(format_1):
    answered, errors = finish(start(writer.migrate_on_a_full_disk, format_1), 0)
    assert answered == ANSWERED and "cannot be written" in errors
    assert_whole(Matcher.load(format_1))


def test_on_a_read_only_disk_an_old_model_matches(format_1):
    for path in (format_1, *format_1.rglob("*")):
        path.chmod(0o555)
    answered, errors = finish(start(writer.migrate_without_permission, format_1, bound_by_permissions=True), 0)
    assert answered == ANSWERED and "cannot be written" in errors
    assert asked(format_1, "PRAGMA user_version") == [(0,)]


def test_a_model_that_could_not_be_migrated_follows_its_file_and_is_migrated_once_it_can_be(format_1, monkeypatch):
    failures = [sqlite3.OperationalError("database or disk is full")] * 2
    failures[0].sqlite_errorcode = sqlite3.SQLITE_FULL

    def step(sql):
        if failures and sql.execute("PRAGMA database_list").fetchone()[2]:  # a file, not the copy in memory
            raise failures.pop()

    earlier = Store.open(format_1)
    monkeypatch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, step])
    store = Store.open(format_1)
    earlier.remove(["P01"])
    assert "P01" not in {product.id for product in store.all_products()}
    store.remove(["P02"])
    assert not failures and asked(format_1, "PRAGMA user_version") == [(len(migrations.MIGRATIONS),)]
    assert "P02" not in {product.id for product in earlier.all_products()}


def test_a_database_from_a_newer_release_is_neither_opened_nor_replaced(matcher, model_copy):
    asked(model_copy, f"PRAGMA user_version = {len(migrations.MIGRATIONS) + 1}")
    for attempt in (Matcher.load, matcher.save):
        with pytest.raises(ModelError, match="newer offermatch. Upgrade"):
            attempt(model_copy)


def test_an_old_sqlite_is_named_as_the_cause(model_dir, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    for attempt in (lambda: Matcher.load(model_dir), lambda: train(CATALOG)):
        with pytest.raises(ModelError, match="need 3.35 or later"):
            attempt()

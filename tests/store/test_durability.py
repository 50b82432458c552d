"""Real processes that are killed, run out of room, or write side by side."""

import random
import shutil
import signal
import sqlite3
import time
from contextlib import closing

import pytest

from offermatch import Matcher, ModelError
from offermatch.store import database
from tests import writer
from tests.support import OFFERS, candidate_ids, catalog_of, run_command
from tests.writer import finish, start


def assert_whole(matcher, acknowledged):
    catalog = catalog_of(matcher)
    for action, name in map(str.split, acknowledged):
        removed, rejected, *_, kept = writer.batch(name)
        if action == "add":
            assert kept["id"] in candidate_ids(matcher, kept["title"])
        else:
            hidden = rejected if action == "reject" else removed
            assert hidden["id"] not in candidate_ids(matcher, hidden["title"])
    for name in {id_.partition("-")[0] for id_ in catalog if "-" in id_}:  # acknowledged or not: all of it, or none
        assert all(product["id"] in catalog for product in writer.batch(name)[1:])


def test_acknowledged_changes_survive_kills_at_random_moments(model_copy):
    rng, acknowledged = random.Random(0), []
    for prefix in "abcde":
        process = start(writer.change, model_copy, prefix, 1_000)
        acknowledged += [process.stdout.readline() for _ in range(rng.randint(1, 8))]
        time.sleep(rng.uniform(0, 0.05))
        process.kill()
        acknowledged += finish(process, -signal.SIGKILL)[0]
        assert_whole(Matcher.load(model_copy), acknowledged)


@pytest.mark.parametrize("at_start", [False, True], ids=["after many changes", "at a start without indexes"])
def test_a_kill_during_an_index_rebuild_loses_nothing(live, model_copy, at_start):
    live.add(writer.batch("before"))
    if at_start:
        shutil.rmtree(model_copy / "indexes")
    acknowledged, _ = finish(start(writer.die_while_saving_indexes, model_copy), -signal.SIGKILL)
    assert bool(acknowledged) != at_start
    assert_whole(Matcher.load(model_copy), ["add before", *acknowledged])
    assert len(list((model_copy / "indexes").iterdir())) == 1


def test_a_kill_between_the_renames_of_a_save_leaves_the_old_model(live, model_copy, model_dir):
    live.add(writer.batch("before"))
    finish(start(writer.die_while_replacing, model_dir, model_copy), -signal.SIGKILL)
    assert not model_copy.exists()
    assert_whole(Matcher.load(model_copy), ["add before"])


def test_a_full_disk_gives_an_error_and_leaves_the_model_whole(model_copy):
    acknowledged, errors = finish(start(writer.fill_the_disk, model_copy), 0)
    assert "cannot be written" in errors and "Nothing was changed" in errors
    matcher = Matcher.load(model_copy)
    assert_whole(matcher, acknowledged)
    assert len(acknowledged) > 1
    assert not any(id_.startswith(f"{errors.split()[0]}-") for id_ in catalog_of(matcher))


def test_two_processes_write_while_a_third_matches(live, model_copy):
    processes = [start(writer.change, model_copy, prefix, 4) for prefix in "ab"]
    while any(process.poll() is None for process in processes):
        assert live.match("Kaldora washing machine WM9140 9kg 1400rpm").product.id == "P17"
        time.sleep(0.03)
    acknowledged = [line for process in processes for line in finish(process, 0)[0]]
    assert len(acknowledged) == 24
    for matcher in (live, Matcher.load(model_copy)):
        assert_whole(matcher, acknowledged)


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_a_model_that_stays_locked_is_neither_changed_nor_replaced(matcher, model_copy, monkeypatch, capsys, lock):
    monkeypatch.setattr(database, "_PATIENCE", 0.01)
    with closing(sqlite3.connect(model_copy / "catalog.sqlite")) as sql:
        sql.execute(f"BEGIN {lock}")
        assert run_command("remove", model_copy, "P01") == 2
        with pytest.raises(ModelError, match="in use by another process"):
            matcher.save(model_copy)
    assert "in use by another process" in capsys.readouterr().err
    assert Matcher.load(model_copy).match_many(OFFERS) == matcher.match_many(OFFERS)


def test_a_model_with_decisions_is_not_replaced_by_one_that_lacks_them(matcher, live, model_copy):
    decision = live.reject("Voltrask drill", "P01")
    with pytest.raises(ModelError, match="holds people's decisions"):
        matcher.save(model_copy)
    assert Matcher.load(model_copy).decisions() == [decision]

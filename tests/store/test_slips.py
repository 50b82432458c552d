"""One wrong file or flag loses no work."""

import os
import signal
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from offermatch import InputError, Matcher, ModelError
from offermatch.engine import model_of
from offermatch.io.writing import write_table
from offermatch.training import retraining, train
from tests import writer
from tests.shop_support import PRODUCTS, new_shop, offers
from tests.support import EXAMPLES, lamps, read_rows, run_command
from tests.writer import finish, start

WEEK_1 = EXAMPLES / "feed-week-1.csv"
PARASOL = {"id": "9", "title": "Oakhollow bamboo parasol with crank"}


@pytest.fixture
def shop(tmp_path):
    return new_shop(tmp_path)


def rewrite(path, rows):
    write_table(str(path), list(rows[0]), [list(row.values()) for row in rows])


@pytest.mark.parametrize("cut", [offers(range(9)), offers(range(9)) + offers(range(20, 30), prefix="n")])
def test_a_file_that_drops_over_half_of_a_feed_needs_force(shop, cut):
    shop.feed(offers(range(20)))
    with pytest.raises(InputError, match="lacks 11 of the 20 offers of Acme"):
        shop.feed(cut)
    assert shop.feed(cut, dry_run=True).sellers[0].gone == 11 and len(shop.changes()) == 1
    assert shop.feed(cut, force=True).sellers[0].gone == 11


def test_half_of_a_feed_or_a_short_one_may_go(shop):
    for size in (20, 10, 1):
        shop.feed(offers(range(size)))
    assert shop.sellers()[0]["offers"] == 1


def test_a_seller_is_one_however_the_name_is_spelt(shop):
    shop.feed(offers([0, 1]))
    shop.confirm({"id": "o1", "seller": "ACME", "title": PRODUCTS[1].title}, "K5")
    feed = shop.feed(offers([0], seller="acme ") + offers([1], seller="Ａcme"))
    assert [(one.seller, one.new, one.gone) for one in feed.sellers] == [("Acme", 0, 0)]
    assert [(row["seller"], row["decisions"]) for row in shop.sellers()] == [("Acme", 1)]
    assert shop.match({"id": "o1", "title": f"{PRODUCTS[1].title} - PROMO"}, seller="aCme").product.id == "K5"


@pytest.mark.parametrize("is_one_file", [False, True])
def test_the_migration_merges_twins_and_keeps_their_labels(format_2, is_one_file):
    with closing(sqlite3.connect(format_2 / "catalog.sqlite")) as sql, sql:
        (first, old), (second, new) = sql.execute("SELECT seller, number FROM feeds ORDER BY number")
        labels = sql.execute("SELECT count(*) FROM decisions WHERE seller != '' AND standing").fetchone()[0]
        for table in ("feeds", "decisions", "audits"):
            sql.execute(f"UPDATE OR REPLACE {table} SET seller = ? WHERE seller = ?", (first.upper(), second))
        sql.execute("UPDATE feeds SET file = 'week.csv', judged_at = '2026-03-02T10:00:00+00:00'")
        sql.execute("UPDATE feeds SET judged_at = '2026-03-09' WHERE number = ? AND NOT ?", (new, is_one_file))
        sql.execute("UPDATE feed_offers SET place = place + 1000 WHERE feed = ?", (new,))
        named = [{one for (one,) in sql.execute(f"SELECT id FROM feed_offers WHERE feed = {n}")} for n in (old, new)]
    matcher = Matcher.load(format_2)
    assert [(row["seller"], row["decisions"]) for row in matcher.sellers()] == [(first, labels)]
    assert {row["offer_id"] for row in matcher.price_offers()} == named[1] | (named[0] if is_one_file else set())
    assert {row["offer_id"] for row in matcher.price_history()} == named[0] | named[1]


def test_an_accepted_product_stays_until_the_export_has_it(shop):
    shop.feed([PARASOL])
    [proposal] = shop.propose()
    shop.add([proposal])
    assert shop.sync(PRODUCTS).kept == (proposal["id"],) and shop.match(PARASOL).product.id == proposal["id"]
    assert shop.sync([*PRODUCTS, {"id": "S1", "title": proposal["title"].upper(), "brand": "Oakhollow"}]).renamed == 1
    assert shop.match(PARASOL).product.id == "S1" and shop.sync(PRODUCTS).removed == 1


def test_proposals_of_an_unnamed_feed_link_their_offers(live, model_copy, tmp_path, capsys):
    live.feed([PARASOL, {"title": "Glimmark LED strip 5 m"}])
    assert run_command("propose", model_copy, "--out", new := tmp_path / "new.csv") == 0
    assert run_command("add", model_copy, new) == 0 and "linked to them: 2" in capsys.readouterr().err


def test_row_numbers_of_a_result_reach_no_other_offer(live, model_copy, tmp_path):
    (file := tmp_path / "offers.csv").write_text("title\nVoltrask VD-1840 18V Cordless Drill Driver\n")
    run_command("match", model_copy, file, "--out", out := tmp_path / "out.csv")
    rewrite(out, [{**row, "decision": "reject"} for row in read_rows(out)])
    assert [(one.offer.id, one.product_id) for one in live.import_decisions(out)] == [("", "P01")]
    assert live.match({"id": "1", "title": "Voltrask VD1840 drill driver"}).candidates[0].product.id == "P01"


@pytest.mark.parametrize(
    ("command", "column", "cell", "taking"),
    [
        (["audit"], "answer", "no", ["audit", "--import"]),
        (["feed", WEEK_1], "decision", "absent", ["decisions", "--import"]),
        (["propose"], "brand", "Corrected", ["add"]),
    ],
)
@pytest.mark.parametrize("name", ["work.csv", "work.jsonl"])
def test_no_output_replaces_unimported_work(live, model_copy, tmp_path, capsys, command, column, cell, taking, name):
    live.feed(WEEK_1)
    writing = [command[0], model_copy, *command[1:], "--out", file := tmp_path / name]
    assert (
        run_command(*writing) == run_command(*writing) == run_command(*writing[:-1], plain := tmp_path / "a.csv") == 0
    )
    rewrite(file, [{**row, column: cell} for row in read_rows(plain)[:2]])
    edited = file.read_bytes()
    assert run_command(*writing) == run_command("products", model_copy, "--out", file) == 2
    assert "holds a person's work" in capsys.readouterr().err and file.read_bytes() == edited
    assert run_command(taking[0], model_copy, *taking[1:], file) == run_command(*writing) == 0


@pytest.mark.parametrize("failing", ["fsync", "replace"])
def test_the_message_about_an_output_that_fails_is_true(live, model_copy, tmp_path, monkeypatch, capsys, failing):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, failing, fail)
    assert run_command("feed", model_copy, WEEK_1, "--out", tmp_path / "week.xlsx") == 2
    assert ("The feed was stored" if live.changes() else "Nothing was changed") in capsys.readouterr().err
    assert bool(live.changes()) == (failing == "replace")


def test_an_audit_that_is_killed_stores_no_answer(live, model_copy, tmp_path):
    live.feed(WEEK_1)
    rewrite(file := tmp_path / "sample.csv", [{**row, "answer": "yes"} for row in live.audit(size=5)])
    finish(start(writer.die_in_an_audit, model_copy, file), -signal.SIGKILL)
    assert not live.decisions() and live.import_audit(file).answers == 5


def test_retraining_to_another_path_takes_every_change_along(live, model_copy, tmp_path, borrowed_encoder):
    live.add(lamps([1]))
    new = train(model_copy, progress=False)
    live.add(lamps([2]))
    label = live.confirm("the second lamp", "L2")
    new.save(tmp_path / "other")
    for matcher in (new, Matcher.load(tmp_path / "other")):
        assert matcher.decisions() == [label] and matcher.match("the second lamp").product.id == "L2"
        assert [row["kind"] for row in matcher.changes()] == ["add", "add", "retraining"]


def test_a_better_model_stays_unless_forced_and_an_undo_brings_it_back(live, model_copy, borrowed_encoder, monkeypatch):
    monkeypatch.setattr(retraining, "shortcomings", lambda _: ["it makes more wrong matches"])
    before = model_of(live).fingerprint
    new = train(model_copy, [{"title": "the plain drill", "product_id": "P01"}], progress=False)
    with pytest.raises(ModelError, match="stays as it is, since the new model is worse"):
        new.save(model_copy)
    assert model_of(Matcher.load(model_copy)).fingerprint == before
    new.save(model_copy, force=True)
    label = new.confirm("a later answer", "P02")
    assert model_of(Matcher.load(model_copy)).fingerprint != before
    assert run_command("changes", model_copy, "--undo", 1) == 0
    assert model_of(old := Matcher.load(model_copy)).fingerprint == before and old.decisions() == [label]
    assert not list(model_copy.glob("earlier/*"))


def test_a_backup_opens_as_a_model_and_replaces_only_an_earlier_backup(live, model_copy, tmp_path):
    for title in ("the first", "the second"):
        live.confirm(title, "P01")
        assert run_command("backup", model_copy, "--out", tmp_path / "backup") == 0
    backup = Matcher.load(tmp_path / "backup")
    assert backup.decisions() == live.decisions()
    backup.confirm("only in the backup", "P02")
    assert {run_command("backup", model_copy, "--out", out) for out in (tmp_path / "backup", model_copy / "in")} == {2}


@pytest.mark.parametrize("umask", [0o022, 0o007])
def test_all_files_follow_the_umask(live, tmp_path, umask):
    before = os.umask(umask)
    try:
        live.save(tmp_path / "copy")
    finally:
        os.umask(before)
    modes = {(path.is_dir(), path.stat().st_mode & 0o777) for path in (tmp_path / "copy").rglob("*")}
    assert modes == {(True, 0o777 & ~umask), (False, 0o666 & ~umask)}


def test_an_erased_seller_leaves_no_byte(live, model_copy, capsys):
    secret = [
        {**row, "seller": "Zorblax", "title": f"{row['title']} Quuxly", "url": "https://z.example"}
        for row in read_rows(WEEK_1)[:14]
    ]
    live.feed([*read_rows(WEEK_1), *secret], date="2026-03-02")
    live.feed(secret[:8], date="2026-03-09")
    live.confirm(secret[0], "P17"), live.reject(secret[1], "P17")
    kept = live.confirm("another's offer", "P01")
    live.import_audit([{**row, "answer": "yes"} for row in live.audit(size=4, seller="zorblax")])
    live.rename_seller("Zorblax", "Zorblax Ltd")
    assert run_command("sellers", model_copy, "--erase", "zorblax ltd") == 0
    assert "final" in (said := capsys.readouterr().err) and "What stays" in said
    for matcher in (live, Matcher.load(model_copy)):
        assert [row["seller"] for row in matcher.sellers()] == ["Acme", "Bargainly"] and matcher.decisions() == [kept]
    held = b"".join(file.read_bytes().lower() for file in model_copy.rglob("*") if file.is_file())
    assert not [word for word in (b"zorblax", b"quuxly", b"z.example") if word in held]
    live.undo_change(1)
    assert not live.sellers()
    with pytest.raises(InputError, match="an erasure is final"):
        live.undo_change(live.changes()[-1]["number"])


def test_many_labels_with_one_title_take_linear_work(tmp_path):
    def work(count):
        (folder := tmp_path / str(count)).mkdir()
        shop, ticks = new_shop(folder), []
        with model_of(shop).catalog.store.database.reading() as sql:
            sql.set_progress_handler(lambda: ticks.append(1), 1_000)
        rows = [{"id": f"o{n}", "seller": "Acme", "title": "A kettle"} for n in range(count)]
        said = ({"offer_id": row["id"], "offer_title": row["title"], "seller": "Acme"} for row in rows)
        shop.import_decisions([{**row, "decision": "confirm", "product_id": "K0"} for row in said])
        assert {one.product.id for one in shop.feed(rows)} == {"K0"}
        shop.undo_change(1)
        return len(ticks)

    assert work(1_200) < 4.6 * work(300)


def test_a_record_has_a_limit_of_attributes(shop):
    with pytest.raises(InputError, match="limit of 2,000 attributes"):
        shop.match(replace(PRODUCTS[0], attributes={f"a{n}": "red" for n in range(20_000)}))


def test_space_goes_back_to_the_disk(shop, tmp_path):
    shop.feed([{**row, "notes": os.urandom(20_000).hex()} for row in offers(range(30))])
    size = (tmp_path / "catalog.sqlite").stat().st_size
    shop.undo_change(1)
    assert (tmp_path / "catalog.sqlite").stat().st_size < size / 2

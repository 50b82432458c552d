"""Adding and removing products, and the indexes that follow."""

import random
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from offermatch import InputError, Matcher, ModelError, Product
from offermatch.model.encoding.encoder import Encoder
from offermatch.store import indexes
from tests.support import MATCHES, OFFERS, candidate_ids, catalog_of, lamps, matched_id, read_rows, run_command

KETTLE = {"id": "K1", "title": "Halvern HK-4410 Glass Kettle 1.7 l", "gtin": "4006381333931"}
KETTLE_OFFER = "glass kettle Halvern HK4410 1.7L"
REBUILT = "are built again"


def saved_indexes(path):
    (folder,) = (path / "indexes").iterdir()
    return folder


def test_a_new_product_is_matched_at_once_and_after_a_restart(live, model_copy):
    opened_before = Matcher.load(model_copy)
    assert live.match(KETTLE_OFFER).product is None
    live.add([KETTLE])
    for matcher in (live, opened_before, Matcher.load(model_copy)):
        assert matcher.match(KETTLE_OFFER).product == Product(**KETTLE)
        assert matcher.match(KETTLE["title"], encoder_only=True).candidates[0].product.id == "K1"
        assert "K1" in candidate_ids(matcher, {"title": "water boiler", "gtin": KETTLE["gtin"]})


def test_a_changed_product_replaces_the_old_one_and_keeps_its_confirmed_offers(live):
    old = catalog_of(live)["P17"]
    assert live.match("quiet laundry cube Kaldora, new").candidates[0].product != old
    live.confirm("Kaldora quiet laundry cube", "P17")
    live.add(replace(old, price=1.0))
    found = [one.product for one in live.match(old.title).candidates if one.product.id == "P17"]
    assert found == [replace(old, price=1.0)]
    assert live.match("quiet laundry cube Kaldora, new").candidates[0].product == found[0]


def test_a_removed_product_is_not_found_by_title_barcode_or_confirmed_offer(live, model_copy):
    product = catalog_of(live)["P25"]
    live.confirm("white cans", "P25")
    offers = [product, "white cans", *(row["title"] for row in read_rows(MATCHES) if row["product_id"] == "P25")]
    live.remove("P25")
    for matcher in (live, Matcher.load(model_copy)):
        assert not any("P25" in candidate_ids(matcher, offer) for offer in offers)
        assert "P25" not in {member.record.id for member in matcher.dedup()}
    live.add(product)
    assert matched_id(live.match("white cans")) == "P25"


def test_a_bad_change_changes_nothing(live):
    before = catalog_of(live)
    for change, argument, message in [
        (live.remove, ["P01", "P999"], "'P999' is not in the catalog"),
        (live.add, [{"title": "Kettle"}], "has no ids"),
        (live.add, [KETTLE, KETTLE], "'K1' is already used"),
        (live.add, [KETTLE, {"id": "K2"}], "no column 'title'"),
    ]:
        with pytest.raises(InputError, match=message):
            change(argument)
    assert catalog_of(live) == before


def test_a_change_encodes_only_itself_and_rewrites_no_index(live, model_copy, products, monkeypatch):
    encoded, encode, saved = [], Encoder.encode, saved_indexes(model_copy)
    monkeypatch.setattr(Encoder, "encode", lambda self, records: encoded.extend(records) or encode(self, records))
    live.add([*products, KETTLE])
    live.remove("P01")
    assert [record.id for record in encoded] == ["K1"]
    assert saved_indexes(model_copy) == saved


@pytest.mark.parametrize("rebuilt", [False, True])
def test_a_catalog_can_be_emptied_and_filled_again(live, model_copy, products, rebuilt):
    live.remove(product.id for product in products)
    if rebuilt:
        shutil.rmtree(model_copy / "indexes")
        live = Matcher.load(model_copy)
    assert not candidate_ids(live, products[0])
    assert {answer.decision for answer in live.match_many(OFFERS)} == {"none"}
    assert len(live.dedup()) == 0
    live.add(KETTLE)
    assert candidate_ids(live, KETTLE_OFFER) == {"K1"}
    assert matched_id(live.match(KETTLE_OFFER)) == "K1"


def test_many_changes_are_folded_in_and_a_restart_answers_the_same(live, model_copy, caplog):
    first = saved_indexes(model_copy)
    for start in range(0, 130, 10):
        live.add(lamps(range(start, start + 10)))
        live.remove(f"L{start}")
        live.confirm(f"Orvelle reading light no. {start}", f"L{start + 1}")
    assert saved_indexes(model_copy) != first
    offers = [row["title"] for row in [*read_rows(OFFERS), *lamps(range(0, 130, 5))]] + ["Orvelle reading light 20"]
    assert Matcher.load(model_copy).match_many(offers) == live.match_many(offers)
    assert REBUILT not in caplog.text


def test_a_damaged_or_missing_index_file_is_rebuilt_once(matcher, model_copy, caplog):
    expected = matcher.match_many(OFFERS)
    names = "shard-1/confirmed-terms.npy vectors.hnsw vectors.npy stamp.json shard-1/products-postings.npy owners.npy"
    for number, name in enumerate(names.split()):
        file = saved_indexes(model_copy) / name
        data = file.read_bytes()
        file.unlink()
        if number % 3:  # in turn missing, cut short, and with one bit flipped
            file.write_bytes(data[: len(data) // 2] if number % 3 == 1 else data[:-1] + bytes([data[-1] ^ 1]))
        assert Matcher.load(model_copy).match_many(OFFERS) == expected
        assert caplog.text.count(REBUILT) == number + 1
    Matcher.load(model_copy)
    assert caplog.text.count(REBUILT) == number + 1


def test_an_index_that_is_cleared_away_while_it_loads_is_rebuilt(matcher, model_copy, monkeypatch):
    load = indexes.NgramIndexes.load
    terms = saved_indexes(model_copy) / "shard-1/products-terms.npy"
    monkeypatch.setattr(indexes.NgramIndexes, "load", lambda *where: terms.unlink() or load(*where))
    assert Matcher.load(model_copy).match_many(OFFERS) == matcher.match_many(OFFERS)


def test_the_indexes_of_a_copy_that_went_its_own_way_are_not_used(live, model_copy, tmp_path, caplog):
    other = shutil.copytree(model_copy, tmp_path / "other")
    live.add(lamps(range(110)))
    Matcher.load(other).add(lamps(range(200, 310)))
    shutil.rmtree(model_copy / "indexes")
    shutil.copytree(other / "indexes", model_copy / "indexes")
    assert matched_id(Matcher.load(model_copy).match(lamps([5])[0]["title"])) == "L5"
    assert REBUILT in caplog.text


def test_a_running_matcher_follows_a_database_that_is_restored_from_a_backup(live, model_copy, model_dir):
    live.add(KETTLE)
    live.remove("P01")
    shutil.copyfile(model_dir / "catalog.sqlite", model_copy / "catalog.sqlite")
    assert "K1" not in candidate_ids(live, KETTLE_OFFER)
    assert "P01" in candidate_ids(live, "Voltrask VD-1840")


def test_a_rebuild_lets_others_write(model_copy, monkeypatch):
    writer, encode = Matcher.load(model_copy), Encoder.encode_products
    shutil.rmtree(model_copy / "indexes")

    def encode_beside_a_writer(*arguments):
        monkeypatch.undo()
        with closing(sqlite3.connect(model_copy / "catalog.sqlite", timeout=0)) as sql:
            sql.execute("BEGIN EXCLUSIVE")
        writer.remove("P01")
        return encode(*arguments)

    monkeypatch.setattr(Encoder, "encode_products", encode_beside_a_writer)
    assert "P01" not in candidate_ids(Matcher.load(model_copy), "Voltrask VD-1840")


def test_a_loaded_matcher_saves_a_copy_with_its_changes_and_stays_where_it_is(live, model_copy, tmp_path):
    live.add(KETTLE)
    live.save(tmp_path / "copy")
    live.remove("K1")
    assert matched_id(Matcher.load(tmp_path / "copy").match(KETTLE_OFFER)) == "K1"
    assert "K1" not in catalog_of(Matcher.load(model_copy))


def test_a_matcher_whose_model_was_moved_still_answers_but_takes_no_change(live, model_copy):
    before = live.match_many(OFFERS)
    moved = model_copy.rename(model_copy.with_name("moved"))
    assert live.match_many(OFFERS) == before
    with pytest.raises(ModelError, match="moved or replaced"):
        live.add(KETTLE)
    assert run_command("remove", moved, "P01") == 0


def test_threads_match_while_others_write(live, model_copy):
    removed = []

    def write(first):
        for start in range(first, first + 80, 8):
            added = lamps(range(start, start + 8))
            live.add(added)
            assert live.match(added[0]["title"]).candidates[0].product.id == added[0]["id"]
            live.remove(added[0]["id"])
            removed.append(added[0])
            live.reject(added[1]["title"], added[1]["id"])
            assert added[1]["id"] not in candidate_ids(live, added[1]["title"])

    def match(seed):
        rng = random.Random(seed)
        for _ in range(40):
            assert matched_id(live.match("Kaldora washing machine WM9140 9kg 1400rpm")) == "P17"
            if gone := removed and rng.choice(removed):
                assert gone["id"] not in candidate_ids(live, gone["title"])

    with ThreadPoolExecutor(5) as pool:
        for job in [*(pool.submit(write, first) for first in (0, 80)), *(pool.submit(match, n) for n in range(3))]:
            job.result()
    kept = {id_ for id_ in catalog_of(Matcher.load(model_copy)) if id_.startswith("L")}
    assert kept == {f"L{number}" for number in range(160) if number % 8}


def test_the_commands_add_and_remove(live, model_copy, tmp_path, capsys):
    file = tmp_path / "new.csv"
    file.write_text(f"Nr,Bezeichnung\nK1,{KETTLE['title']}\nP01,Voltrask VD-1840 Drill\n")
    options = "--column", "id=Nr", "--column", "title=Bezeichnung"
    for report in ("1 new, 1 changed, 0 as they were", "0 new, 0 changed, 2 as they were"):
        assert run_command("add", model_copy, file, *options) == 0
        assert report in capsys.readouterr().err
    assert matched_id(live.match(KETTLE_OFFER)) == "K1"
    assert run_command("remove", model_copy, "K1", "P01") == 0
    assert not {"K1", "P01"} & catalog_of(live).keys()
    for arguments, message in [
        (("remove", model_copy, "P02", "K1"), "'K1' is not in the catalog"),
        (("remove", model_copy, "P\udcff"), "is not in the catalog"),
        (("add", tmp_path, file), "not a model"),
    ]:
        assert run_command(*arguments) == 2
        assert message in capsys.readouterr().err
    assert "P02" in catalog_of(live)

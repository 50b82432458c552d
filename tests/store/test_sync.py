"""The nightly catalog: `sync`, `products` and `info`."""

import shutil
from dataclasses import replace

import pytest

from offermatch import InputError, Matcher
from tests.support import catalog_of, lamps, matched_id, read_rows, run_command


def size_of(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def test_the_catalog_becomes_the_file(live, model_copy):
    gone, renamed, repriced, *rest = live.products()
    wanted = [replace(renamed, title="Halvern HK-4410 Glass Kettle"), replace(repriced, price=1.5), *rest]
    reader, before = Matcher.load(model_copy), live.products()
    planned = live.sync([*wanted, *lamps([1])], dry_run=True)
    assert live.products() == before
    done = live.sync([*wanted, *lamps([1])])
    assert planned == done
    assert (done.new, done.changed, done.removed, done.unchanged) == (1, 2, 1, len(rest))
    for matcher in (live, reader, Matcher.load(model_copy)):
        assert catalog_of(matcher).keys() == {"L1", *(product.id for product in wanted)}
        assert matched_id(matcher.match("Halvern HK-4410 Glass Kettle")) == renamed.id
        assert matcher.match(repriced.title).candidates[0].product.price == 1.5
        assert gone.id not in {candidate.product.id for candidate in matcher.match(gone.title).candidates}


def test_removing_over_a_fifth_needs_force(live):
    before = live.products()
    with pytest.raises(InputError, match="more than a fifth"):
        live.sync([*before[:10], *lamps([1])])
    with pytest.raises(InputError, match="no products"):
        live.sync([], force=True)
    assert live.products() == before
    live.sync(before[:10], force=True)
    assert live.products() == before[:10]


def test_a_product_that_returns_has_its_labels(live):
    first, *rest = live.products()
    live.confirm("the usual", first.id)
    for night in range(3):
        live.sync([*rest, *lamps([night])])
    assert matched_id(live.match("the usual")) is None
    live.sync([first, *rest])
    assert matched_id(live.match("the usual")) == first.id


def test_nightly_changes_leave_little_behind(live, model_copy):
    products, sizes = live.products(), []
    for night in range(40):
        live.sync([*(replace(one, price=night + 1) for one in products), *lamps(range(10 * night, 10 * night + 10))])
        sizes.append(size_of(model_copy / "indexes") + (model_copy / "catalog.sqlite").stat().st_size)
    assert sizes[-1] < 1.3 * sizes[4]


def test_a_reader_that_slept_through_several_nights_catches_up(live, model_copy):
    products = live.products()
    live.add(lamps([0]))
    reader = Matcher.load(model_copy)
    for night in range(1, 5):
        live.sync([*products, *lamps([night])])
    found = {candidate.product.id for candidate in reader.match(lamps([0])[0]["title"]).candidates}
    assert found & {"L0", "L1", "L2", "L3", "L4"} == {"L4"}


def test_the_listed_catalog_syncs_without_a_change(model_copy, products, tmp_path, capsys):
    assert run_command("products", model_copy, "--out", tmp_path / "products.csv") == 0
    assert [row["id"] for row in read_rows(tmp_path / "products.csv")] == [product.id for product in products]
    assert run_command("sync", model_copy, tmp_path / "products.csv") == 0
    assert "0 new, 0 changed, 0 removed" in capsys.readouterr().err


def test_info_and_version(format_1, capsys):
    matcher = Matcher.load(format_1)
    assert matcher.info()["products"] == len(matcher.products())
    assert run_command("info", format_1) == 0
    assert f"Decisions {len(matcher.decisions())} " in " ".join(capsys.readouterr().out.split())
    with pytest.raises(SystemExit):
        run_command("--version")
    assert capsys.readouterr().out.startswith("offermatch 0.")


def test_a_save_clears_what_killed_saves_left(live, model_dir, tmp_path):
    target = tmp_path / "saves/model"
    live.save(target)
    for name in (".model.0123abcd.new", ".model.4567abcd.old", ".model.mine"):
        shutil.copytree(model_dir / "ranker", target.with_name(name))
    live.save(target)
    assert {path.name for path in target.parent.iterdir()} == {"model", ".model.mine"}

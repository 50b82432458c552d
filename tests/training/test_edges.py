"""Catalogs and matches at the edge of what can be learned from, and settings that must fail before training."""

import pytest

from offermatch import InputError
from offermatch.model.ranking.trees import stage_trees
from offermatch.training import pipeline, train
from tests.support import CATALOG, MATCHES, read_rows, small_config

PRODUCTS, CONFIRMED = read_rows(CATALOG), read_rows(MATCHES)
MUGS = [{"id": number, "title": "Red mug"} for number in range(30)]
EDGES = {
    "one product": (PRODUCTS[:1], None),
    "one product and its match": (PRODUCTS[:1], [{"title": "drill VD1840", "product_id": "P01"}]),
    "an empty title": ([*PRODUCTS, {"id": "E", "title": ""}], [{"title": "mug", "product_id": "E"}]),
    "a huge title": ([*PRODUCTS[:5], {"id": "H", "title": "fridge KF340 " * 8_000}], None),
    "one match": (PRODUCTS, CONFIRMED[:1]),
    "five matches": (PRODUCTS, CONFIRMED[:5]),
    "matches of one product": (PRODUCTS, [{"title": f"Voltrask VD-1840 v{n}", "product_id": "P01"} for n in range(50)]),
}


@pytest.mark.parametrize("case", EDGES)
def test_little_or_odd_data_gives_a_working_matcher(borrowed_encoder, case):
    own, unrelated = train(*EDGES[case], progress=False).match_many([PRODUCTS[0]["title"], "Bamboo garden parasol"])
    assert own.candidates[0].product.id == "P01"
    assert unrelated.product is None


def test_one_of_many_identical_products_is_not_picked(borrowed_encoder):
    assert train(MUGS, progress=False).match("Red mug").decision == "review"


def test_matches_that_name_no_product_are_refused(tmp_path):
    file = tmp_path / "unfilled.csv"
    file.write_text("title,product_id\nVoltrask VD-1840 drill,\nKaldora WM-9140,\n")
    with pytest.raises(InputError, match="unfilled.csv has no row with both a title and a product_id"):
        train(CATALOG, file)


def test_a_catalog_without_any_title_is_refused():
    with pytest.raises(InputError, match="every title is empty"):
        train([{"id": "1", "title": ""}, {"id": "2", "title": "-"}])


def test_unusable_stage_trees_are_refused_before_the_encoder_is_trained(tmp_path, monkeypatch):
    monkeypatch.delattr(pipeline, "_encoder")
    config, file = small_config(general_ranker=str(tmp_path)), tmp_path / "ranker.txt"
    with pytest.raises(InputError, match="general_ranker.*ranker.txt cannot be read"):
        train(CATALOG, config=config)
    file.write_text("notes")
    with pytest.raises(InputError, match="ranker.txt holds no trees"):
        train(CATALOG, config=config)
    stage_trees("context").write(file)
    with pytest.raises(InputError, match=r"ranker.txt holds no trees that can be run: .* unknown feature"):
        train(CATALOG, config=config)


def test_an_unwritable_checkpoints_folder_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="checkpoints cannot be written.*another folder"):
        train(CATALOG, config=small_config(), checkpoints=tmp_path / "file" / "checkpoints")

"""Merging duplicates: in a live model, and in the shop's own file."""

from pathlib import Path

import pytest

from offermatch import InputError
from tests.support import CATALOG, catalog_of, matched_id, read_rows, run_command

TWIN = {"id": "TWIN", "title": "Washing Machine Kaldora WM9140, 9 kg, 1400 rpm", "price": 420}
CLUSTER = [
    {"id": "P17", "cluster_id": "c", "canonical": "true"},
    {"id": "TWIN", "cluster_id": "c", "canonical": "false"},
]
OFFER = {"id": "1", "title": "the big washer", "seller": "Acme"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def shop(live):
    live.add(TWIN)
    live.confirm(OFFER, "TWIN")
    for day, price in (("2026-03-02", 400), ("2026-03-09", 380)):
        live.feed([OFFER | {"price": price}], date=day)
    return live


def state(matcher):
    return matcher.decisions(), matcher.price_history(), sorted(catalog_of(matcher).items())


def test_labels_prices_and_history_move_to_the_survivor_and_back(shop):
    before = state(shop)
    assert shop.merge(CLUSTER, dry_run=True).redirects == {"TWIN": "P17"} and state(shop) == before
    shop.merge(CLUSTER)
    assert matched_id(shop.match(OFFER)) == "P17" and "TWIN" not in catalog_of(shop)
    assert [(row["product_id"], row["price"]) for row in shop.price_history()] == [("P17", 400), ("P17", 380)]
    assert shop.merge(CLUSTER).redirects == {}
    shop.undo_change(shop.changes()[-1]["number"])
    assert state(shop) == before


def test_the_old_id_keeps_resolving_and_a_sync_does_not_bring_it_back(shop, products):
    shop.merge(CLUSTER)
    assert shop.confirm("another washer", "TWIN").product_id == "P17"
    shop.sync([*products, TWIN])
    assert "TWIN" not in catalog_of(shop)
    with pytest.raises(InputError, match="was merged into 'P17'"):
        shop.add(TWIN)


def test_an_unknown_record_refuses_the_whole_merge(shop):
    with pytest.raises(InputError, match="'P999' is not in the catalog"):
        shop.merge([*CLUSTER, {"id": "P01", "cluster_id": "d"}, {"id": "P999", "cluster_id": "d"}])
    assert "TWIN" in catalog_of(shop)


def test_the_commands_find_two_rewordings_and_merge_them(shop, model_copy):
    assert run_command("dedup", model_copy, "--out", "clusters.csv", "--redirects", "redirects.csv") == 0
    assert read_rows(Path("redirects.csv")) == [{"old_id": "TWIN", "new_id": "P17"}]
    assert run_command("merge", model_copy, "clusters.csv") == 0
    assert len(shop.products()) == len(read_rows(CATALOG))
    assert run_command("merge", model_copy, "clusters.csv", "--redirects", "again.csv") == 0
    assert read_rows(Path("again.csv")) == read_rows(Path("redirects.csv"))


def merged(content, *same):
    Path("shop.csv").write_bytes(content.encode())
    Path("marks.csv").write_text("id_a,id_b,mark\n" + "".join(f"{one},{other},same\n" for one, other in same))
    assert (
        run_command("dedup", "shop.csv", "--marks", "marks.csv", "--out", "clusters.csv", "--merged", "merged.csv") == 0
    )
    return Path("merged.csv").read_bytes().decode()


def test_the_active_record_survives_stock_is_added_and_other_cells_are_listed():
    content = (
        "id;title;price;stock;status;image\n"
        "A;Orvelle OL-77 Arc Lamp, brass, with dimmer;40;3;archived;https://shop.example/a.jpg\n"
        "B;Orvelle Arc Lamp OL77;45;4;active;https://shop.example/b.jpg\n"
    )
    assert merged(content, "AB").splitlines()[1].startswith("B;Orvelle Arc Lamp OL77;45;7;active;")
    dropped = {row["column"]: row["dropped"] for row in read_rows(Path("merged-disagreed.csv"))}
    assert dropped.keys() == {"title", "price", "status", "image"} and dropped["image"].endswith("a.jpg")


def test_a_shopify_export_keeps_its_variants_and_pictures_whole():
    head = "Handle,Title,Vendor,Option1 Name,Option1 Value,Variant SKU,Variant Inventory Qty,Variant Price,"
    head += "Image Src,Status\n"
    content = (
        f"{head}"
        "lamp,Arc Lamp,Orvelle,Colour,Red,A,1,40,https://shop.example/1.jpg,archived\n"
        "lamp,,,,Blue,B,2,40,,\n"
        "lamp,,,,,,,,https://shop.example/2.jpg,\n"
        "lamp-2,Arc Lamp,Orvelle,Colour,Red,C,5,40,,active\n"
    )
    assert merged(content, "AC") == (
        f"{head}"
        "lamp,Arc Lamp,Orvelle,Colour,Blue,B,2,40,,archived\n"
        "lamp,,,,,,,,https://shop.example/2.jpg,\n"
        "lamp,,,,,,,,https://shop.example/1.jpg,\n"
        "lamp-2,Arc Lamp,Orvelle,Colour,Red,C,6,40,,active\n"
    )


def test_a_woocommerce_parent_goes_with_its_last_variation_and_references_follow():
    head = "ID,Type,SKU,Name,Published,Stock,Regular price,Parent,Upsells,Attribute 1 name,Attribute 1 value(s)\n"
    content = (
        f"{head}"
        "1,variable,OLD,Arc Lamp,0,35,,,,Colour,Red\n"
        "2,variation,A,Arc Lamp - Red,0,2,40,OLD,,Colour,Red\n"
        "3,simple,B,Arc Lamp Red,1,3,40,,,,\n"
        '4,simple,M,Tea Mug,1,9,5,,"id:2, OLD",,\n'
    )
    assert merged(content, "AB") == f"{head}3,simple,B,Arc Lamp Red,1,5,40,,,,\n4,simple,M,Tea Mug,1,9,5,,B,,\n"
    listed = [(row["column"], row["dropped"]) for row in read_rows(Path("merged-disagreed.csv"))]
    assert ("Stock", "35") in listed and len(listed) == len(set(listed))

import csv

import pytest

from offermatch import InputError
from tests.support import catalog_of, matched_id, read_rows, run_command

FEED = [
    {"seller": "Acme", "id": "1", "title": "ORVELLE OL-2200 DESK LAMP BRASS", "price": 50},
    {"seller": "Bolt", "id": "1", "title": "Orvelle Desk Lamp OL-2200 Brass", "price": 40, "brand": "Orvelle"},
    {"seller": "Cato", "id": "7", "title": "Desk lamp Orvelle OL2200 brass promo", "price": 45, "ean": "4006381333931"},
    {"seller": "Acme", "id": "2", "title": "Maivena Almond Oil 750 ml"},
    {"seller": "Acme", "id": "3", "title": "Maivena Almond Oil 250 ml"},
]


@pytest.fixture
def fed(live):
    live.add({"id": "OIL", "title": "Maivena Almond Oil 250 ml", "item_group_id": "almond"})
    live.feed(FEED)
    return live


def test_offers_without_a_product_are_grouped_across_sellers(fed):
    lamp, oil = fed.propose()
    assert [lamp[name] for name in ("title", "offers", "sellers", "brand", "gtin", "price", "family_note")] == [
        *("Orvelle Desk Lamp OL-2200 Brass", "3", "3", "Orvelle", "4006381333931", "45.00", "")
    ]
    assert (oil["family_note"], oil["family_id"]) == ('a new size of "Maivena Almond Oil 250 ml" (OIL)', "almond")
    assert fed.propose() == [lamp, oil]


def test_the_kept_rows_become_products_and_their_offers_are_linked(fed, model_copy, tmp_path, capsys):
    file = tmp_path / "new.csv"
    assert run_command("propose", model_copy, "--out", file) == 0
    lamp, _ = read_rows(file)
    with file.open("w", newline="") as stream:
        csv.writer(stream).writerows([lamp, {**lamp, "id": "LAMP"}.values()])
    for _ in range(2):
        assert run_command("add", model_copy, file) == 0
    assert capsys.readouterr().err.count("now linked to them: 3.") == 1
    assert (catalog_of(fed)["LAMP"].attributes, catalog_of(fed)["LAMP"].gtin) == ({}, "4006381333931")
    prices = next(row for row in fed.prices() if row["id"] == "LAMP")
    assert [prices[seller] for seller in ("Acme", "Bolt", "Cato")] == [50, 40, 45]
    assert [row["title"] for row in fed.propose()] == ["Maivena Almond Oil 750 ml"]
    assert list(map(matched_id, fed.feed(FEED)))[:3] == ["LAMP"] * 3


def test_an_offer_that_has_changed_or_was_answered_is_not_linked(fed):
    rows = fed.propose()
    fed.feed([{**FEED[0], "title": "Orvelle Floor Lamp OF-9"}])
    fed.confirm(FEED[1], "OIL")
    fed.add(rows[:1])
    assert [(one.offer.seller, one.product_id) for one in fed.decisions()] == [("Bolt", "OIL"), ("Cato", rows[0]["id"])]


def test_a_damaged_cell_changes_nothing(fed):
    lamp, oil = fed.propose()
    with pytest.raises(InputError, match="'offers_keys' is not as"):
        fed.add([lamp, {**oil, "offers_keys": "[[1"}])
    assert lamp["id"] not in catalog_of(fed)


def test_nothing_absent_proposes_nothing(live, products):
    live.feed([{"title": products[0].title}])
    assert live.propose() == []

"""A price is what a buyer pays today, and what follows from the prices."""

import re

import pytest

from offermatch import InputError, Matcher, Product, price_report
from offermatch.apps.review.prices import Prices
from offermatch.engine import model_of
from offermatch.jobs.feeds.stored import StoredFeeds
from offermatch.store.database import DATABASE
from offermatch.store.model import Model
from offermatch.store.store import Store
from tests.service_support import serving
from tests.support import EXAMPLES, read_rows, run_command

KETTLE = Product(id="K", title="Halvern HK-4410 Glass Kettle", price=40.0, currency="EUR", brand="Halvern")
CHEESE = Product(id="C", title="Almsted Hay Cheese 250 g", price=8.0, currency="EUR", category="Food")
FAN = Product(id="F", title="Norrby NF-220 Floor Fan", price=90.0, currency="CAD")


@pytest.fixture
def shop(tmp_path):
    return Matcher(Model.untrained(Store.create(tmp_path / DATABASE, [KETTLE, CHEESE, FAN])))


def row_of(shop, product, cells, rates=None, **options):
    """Of a confirmed offer, so that only its price is in question."""
    offer = {"id": "1", "seller": "Acme", "title": product.title}
    shop.feed([offer | cells], **options)
    shop.confirm(offer, product.id)
    return next(row for row in shop.prices(rates=rates) if row["id"] == product.id)


@pytest.mark.parametrize(
    ("product", "cells", "options", "shown", "lowest"),
    [
        (KETTLE, {"price": 38, "sale_price": 30, "sale_price_effective_date": "2021-01-01/2021-02-01"}, {}, 38, 38),
        (KETTLE, {"price": 38, "sale_price": 30}, {}, 30, 30),
        (KETTLE, {"price": 30, "availability": "sold out"}, {}, "30.00 sold out", None),
        (KETTLE, {"price": "30 € + VAT"}, {}, "30.00 net", None),
        (KETTLE, {"price": "30 € + VAT"}, {"tax": 20}, 36, 36),
        (KETTLE, {"price": 30}, {"tax": 20}, 30, 30),
        (KETTLE, {"price": 30}, {"tax": 20, "net": True}, 36, 36),
        (KETTLE, {"price": "3.50/month"}, {}, "3.50 for another unit", None),
        (KETTLE, {"price": "28 €/kg"}, {}, "28.00 for another unit", None),
        (CHEESE, {"price": "28 €/kg"}, {}, 7, 7),
        (FAN, {"price": "$80"}, {}, 80, 80),
        (KETTLE, {"price": "$30"}, {}, "30.00 USD", None),
        (FAN, {"price": "$80"}, {"currency": "NZD"}, "80.00 NZD", None),
        (KETTLE, {"price": 30}, {"currency": "GBP"}, "30.00 GBP", None),
        (KETTLE, {"price": "£30"}, {"rates": {"GBP": 1.2}}, 36, 36),
        (FAN, {"price": "£40"}, {"rates": {"GBP": 1.2, "CAD": 0.6}}, 80, 80),
    ],
)
def test_the_price_that_counts(shop, caplog, product, cells, options, shown, lowest):
    row = row_of(shop, product, cells, **options)
    assert (row["Acme"], row["lowest"]) == (shown, lowest)
    assert ("Some prices of Acme" in caplog.text) == (lowest is None)


def test_the_currency_and_the_tax_are_remembered(shop):
    row_of(shop, KETTLE, {"price": "20 + VAT"}, currency="GBP", tax=20)
    assert row_of(shop, KETTLE, {"price": "25 + VAT"}, {"GBP": 1.2})["lowest"] == 36


def test_shipping_and_the_price_of_a_kilo(shop):
    row = row_of(shop, CHEESE, {"price": 7, "shipping": 4.5})
    assert (row["lowest"], row["lowest_delivered"], row["unit"], row["lowest_per_unit"]) == (7, 11.5, "kg", 28)


def test_an_unusual_price_waits_for_a_person_each_time(shop):
    offer = {"id": "1", "seller": "Acme", "title": KETTLE.title}
    shop.confirm(offer | {"price": 38}, "K")
    [match] = shop.feed([offer | {"price": 3.8}])
    assert (shop.prices()[0]["Acme"], shop.prices()[0]["status"]) == ("3.80 unusual", "waiting for review")
    shop.confirm(match.offer, "K")
    assert shop.prices()[0]["lowest"] == 3.8


def test_a_pack_counts_by_the_piece_and_teaches_nothing(shop):
    [match] = shop.feed([{"id": "1", "seller": "Acme", "title": f"6 x {CHEESE.title}", "price": 42}])
    assert match.decision == "review" and shop.prices()[1]["status"] == "waiting for review"
    assert shop.confirm(match.offer, "C").quantity == 6 and shop.prices()[1]["lowest"] == 7
    shop.confirm(match.offer, "C", quantity=7)
    assert (shop.prices()[1]["lowest"], shop.match(match.offer).quantity, shop.price_offers()[0]["price"]) == (6, 7, 42)
    assert shop._store.confirmed() == []
    with pytest.raises(InputError, match="quantity"):
        shop.confirm(match.offer, "C", quantity=0)


def test_who_undercuts_us_and_the_index(shop):
    offers = [("Acme", KETTLE, 32), ("Acme", CHEESE, 10), ("Bolt", KETTLE, 50)]
    shop.feed([{"id": one.id, "seller": seller, "title": one.title, "price": price} for seller, one, price in offers])
    assert [row["status"] for row in shop.prices()] == ["undercut", "not undercut", "nobody sells it"]
    assert [row["gap"] for row in shop.price_offers()] == [8, -2, -10]
    assert [tuple(row.values()) for row in shop.price_index()] == [
        ("Acme", "all", "", 2, 100, 1),
        ("Acme", "brand", "Halvern", 1, 125, 1),
        ("Acme", "category", "Food", 1, 80, 0),
        ("Bolt", "all", "", 1, 80, 0),
        ("Bolt", "brand", "Halvern", 1, 80, 0),
    ]


def test_the_command_and_the_service_give_what_python_gives(live, model_copy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    seller = "<script>$a$ 店"
    for day, week in (("2026-03-02", 1), ("2026-03-09", 2)):
        assert run_command("feed", model_copy, EXAMPLES / f"feed-week-{week}.csv", "--date", day, "--out", "f.csv") == 0
    live.feed([{"id": "1", "title": "Kaldora WM-9140 Washing Machine 9 kg 1400 rpm", "price": 300}], seller=seller)
    assert run_command("confirm", model_copy, "Lemon x 12", "P17", "--quantity", 12) == 0
    assert run_command("decisions", model_copy, "--out", "labels.csv") == 0
    assert read_rows(tmp_path / "labels.csv")[0]["quantity"] == "12"
    outputs = [
        "--offers",
        "o.csv",
        "--history",
        "h.csv",
        "--index",
        "i.csv",
        "--report",
        "r.html",
        "--out",
        "p.parquet",
    ]
    assert run_command("prices", model_copy) == 2 and run_command("prices", model_copy, *outputs) == 0
    expected = {"offers": live.price_offers(), "history": live.price_history(), "index": live.price_index()}
    with serving(live) as client:
        for name, rows in expected.items():
            assert client.ask("GET", f"/v1/prices/{name}").json["rows"] == rows
            assert len(read_rows(tmp_path / f"{name[0]}.csv")) == len(rows) > 2
        undercut = client.ask("GET", "/v1/prices?status=undercut&rate=USD:0.9").json["rows"]
        assert undercut == [row for row in live.prices() if row["status"] == "undercut"] != []
        assert client.ask("GET", "/v1/prices/history?since=soon").fault == (422, "since")
    report = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert report.count("<svg") > 2 and "&lt;script&gt;$a$ 店" in report
    assert not re.search(r"<script|src=|https?:|@import", report)


@pytest.mark.parametrize(
    ("product", "stored", "update", "shown"),
    [
        (KETTLE, {"price": 30, "currency": "GBP"}, "price\n31", "31.00 GBP"),
        (KETTLE, {"price": "30 + VAT"}, "price\n31", "31.00 net"),
        (KETTLE, {"price": 30, "availability": "sold out"}, "price\n31", "31.00 sold out"),
        (KETTLE, {"price": 30, "availability": "sold out"}, "availability\nin stock", 30),
        (KETTLE, {"price": 38, "sale_price": 30}, "price\n37", 37),
        (CHEESE, {"price": "28 €/kg"}, "price\n30", 7.5),
    ],
)
def test_an_update_changes_only_what_it_states(shop, tmp_path, product, stored, update, shown):
    row_of(shop, product, stored)
    (file := tmp_path / "update.csv").write_text("id," + update.replace("\n", "\n1,"))
    shop.feed(file, seller="Acme", partial=True)
    assert next(row for row in shop.prices() if row["id"] == product.id)["Acme"] == shown


@pytest.mark.parametrize(
    "name", ["Fecha fin oferta", "Angebot gültig bis", "Actie tot", "validUntil", "Fin de la promo"]
)
def test_a_sales_last_day_is_known_by_the_words_of_its_column(shop, name):
    assert row_of(shop, KETTLE, {"price": 38, "sale_price": 30, name: "2021-01-31"})["lowest"] == 38


def test_the_news_give_a_packs_price_by_the_piece(shop):
    shop.feed([pack := {"id": "1", "seller": "Acme", "title": f"6 x {KETTLE.title}", "price": 192}])
    shop.confirm(pack, KETTLE.id, quantity=6)
    [row] = Prices(StoredFeeds.of(model_of(shop))).news(["Acme"])["parts"]["undercutting"]["rows"]
    assert (row["price"], row["gap"]) == (32, 0.25)


def test_the_report_does_not_call_us_cheapest_where_nothing_was_compared(shop):
    row_of(shop, KETTLE, {})
    assert "no price could be compared" in (page := price_report(shop)) and "Nobody is cheaper" not in page

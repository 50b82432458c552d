"""Dated feeds, their history, and files that only update a feed."""

import sqlite3
import threading
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offermatch import InputError, Matcher, ModelError, Product
from offermatch.store import staging
from offermatch.store.database import DATABASE
from offermatch.store.model import Model
from offermatch.store.store import Store

PRODUCTS = [Product(id=f"K{n}", title=f"Halvern HK-{4410 + 111 * n} Glass Kettle", price=40.0) for n in range(6)]
DAYS = [f"2026-03-0{day}" for day in range(1, 6)]


def new_shop(folder):
    return Matcher(Model.untrained(Store.create(folder / DATABASE, PRODUCTS)))


@pytest.fixture
def shop(tmp_path):
    return new_shop(tmp_path)


def rows(prices, prefix="o", **more):
    """By the product's number. A price of "out" stands for sold out, at 30."""
    return [
        {"id": f"{prefix}{n}", "seller": "Acme", "title": PRODUCTS[n].title, "price": 30 if price == "out" else price}
        | {"availability": "out of stock" if price == "out" else "in stock", **more}
        for n, price in prices.items()
    ]


def history(shop, **options):
    columns = "date", "offer_id", "event", "price", "previous_price"
    return sorted(tuple(row[name] or "" for name in columns) for row in shop.price_history(**options))


def test_only_changes_are_kept(shop):
    for day, prices in zip(
        DAYS, [{0: 35, 1: 36}, {0: 33, 1: "out"}, {0: 33, 2: 37}, {0: 33, 1: 30, 2: 37}], strict=False
    ):
        shop.feed(rows(prices), date=day)
    assert history(shop) == [
        (DAYS[0], "o0", "listed", 35, ""),
        (DAYS[0], "o1", "listed", 36, ""),
        (DAYS[1], "o0", "price changed", 33, 35),
        (DAYS[1], "o1", "price changed", 30, 36),
        (DAYS[1], "o1", "sold out", 30, 36),
        (DAYS[2], "o1", "gone", "", 30),
        (DAYS[2], "o2", "listed", 37, ""),
        (DAYS[3], "o1", "back", 30, 30),
    ]
    assert history(shop, since="last") == history(shop, since=DAYS[3]) == history(shop)[-1:]
    assert [row["undercut_since"] for row in shop.prices()[:4]] == [DAYS[0], DAYS[3], DAYS[2], ""]


files = st.dictionaries(st.integers(0, 2), st.sampled_from([30, 35, "out"]), min_size=1)


@settings(max_examples=25)
@given(st.lists(files, min_size=2, max_size=4), st.randoms())
def test_neither_the_order_of_dated_files_nor_a_repeat_changes_anything(tmp_path_factory, dated, rng):
    in_order, shuffled = (new_shop(tmp_path_factory.mktemp("shop")) for _ in range(2))
    given_ = list(zip(DAYS, dated, strict=False))
    for day, prices in given_:
        in_order.feed(rows(prices), date=day)
    for day, prices in rng.sample([*given_, rng.choice(given_)], len(given_) + 1):
        shuffled.feed(rows(prices), date=day)
    assert history(shuffled) == history(in_order)
    assert [row["price"] for row in shuffled.price_offers()] == [row["price"] for row in in_order.price_offers()]


def test_two_files_of_one_day_follow_each_other(shop):
    for price in (35, 33, 33):
        shop.feed(rows({0: price}))
    assert [event[2:] for event in history(shop, since="last")] == [("price changed", 33, 35)]


@pytest.mark.parametrize("failed", [0, -1, "N/A", ""])
def test_a_failed_scrape_is_no_price_and_no_change(shop, failed):
    shop.feed(rows({0: 35}), date=DAYS[0])
    assert [one.change for one in shop.feed(rows({0: failed}), date=DAYS[1])] == ["same"]
    assert shop.prices()[0]["lowest"] is None
    assert [one.change for one in shop.feed(rows({0: 35}), date=DAYS[2])] == ["same"] and len(history(shop)) == 1


def test_naming_the_currency_or_the_tax_is_no_change_of_price(shop):
    shop.feed(rows({0: "30 + VAT"}), date=DAYS[0])
    assert [one.change for one in shop.feed(rows({0: "30 + VAT"}), date=DAYS[1], tax=20, currency="EUR")] == ["same"]
    assert history(shop) == [(DAYS[0], "o0", "listed", 36, "")]


def test_a_corrected_match_corrects_the_past_also_of_an_offer_that_is_gone(shop):
    first, second = shop.feed(rows({0: 35, 1: 36}), date=DAYS[0])
    shop.feed(rows({0: 33}), date=DAYS[1])
    assert {row["product_id"] for row in shop.price_history()} == {"K0", "K1"}
    shop.confirm(first.offer, "K4"), shop.confirm(second.offer, "K5")
    assert {(row["offer_id"], row["product_id"]) for row in shop.price_history()} == {("o0", "K4"), ("o1", "K5")}


@pytest.mark.parametrize("renamed", [lambda row: f"n{row['id']}", lambda row: f"o{(int(row['id'][1]) + 1) % 4}"])
def test_a_seller_who_changes_all_ids_keeps_their_history(shop, renamed):
    shop.feed(rows({0: 35, 1: 36, 2: 37, 3: 38}), date=DAYS[0])
    feed = shop.feed([{**row, "id": renamed(row)} for row in rows({0: 33, 1: 36, 2: 37, 3: 38})], date=DAYS[1])
    assert (feed.sellers[0].new, feed.sellers[0].gone, feed.sellers[0].changed) == (0, 0, 1)
    assert [event[2:] for event in history(shop, since=DAYS[1])] == [("price changed", 33, 35)]


def test_a_partial_file_leaves_the_other_offers_alone(shop):
    shop.feed(rows({0: 35, 1: 36, 2: 37}, url="https://acme.example"), date=DAYS[0])
    feed = shop.feed(
        [*rows({3: 38}), {"id": "o0", "seller": "Acme", "title": "", "price": 33}], date=DAYS[1], partial=True
    )
    assert [(one.offer.id, one.change) for one in feed] == [("o3", "new"), ("o0", "changed")] and len(feed) == 2
    assert [row["lowest"] for row in shop.prices()[:4]] == [33, 36, 37, 38]
    assert [event[1:3] for event in history(shop, since=DAYS[1])] == [("o0", "price changed"), ("o3", "listed")]


def test_a_row_that_is_flagged_for_deletion_withdraws_only_its_offer(shop):
    shop.feed(rows({0: 35, 1: 36}), date=DAYS[0])
    feed = shop.feed(rows({0: 35, 2: 37}, delete="true"), date=DAYS[1])
    assert [one.change for one in feed] == ["gone", "gone"] and feed.is_partial
    assert [row["lowest"] for row in shop.prices()[:3]] == [None, 36, None]
    assert [event[1:3] for event in history(shop, since=DAYS[1])] == [("o0", "gone")]


def test_of_an_offers_dated_rows_the_latest_counts(shop, tmp_path):
    lines = (f"o0,{PRODUCTS[0].title},{price},{day}\n" for price, day in ((31, DAYS[1]), (33, DAYS[2]), (29, DAYS[0])))
    (tmp_path / "dated.csv").write_text("id,title,price,updated_at\n" + "".join(lines))
    assert [(one.offer.id, one.offer.price) for one in shop.feed(tmp_path / "dated.csv")] == [("o0", 33)]


@pytest.mark.parametrize("wrong", [{"date": "03/09/2026"}, {"date": "2999-01-01"}, {"tax": 0.19}, {"currency": "$"}])
def test_a_wrong_option_is_refused(shop, wrong):
    with pytest.raises(InputError):
        shop.feed(rows({0: 35}), **wrong)


def test_readers_see_the_old_feed_and_do_not_wait_while_a_new_one_is_written(shop, monkeypatch):
    shop.feed(rows({0: 35, 1: 36, 2: 37}), date=DAYS[0])
    seen = []

    def meanwhile(_):
        reader = threading.Thread(target=lambda: seen.append(tuple(row["lowest"] for row in shop.prices()[:3])))
        reader.start(), reader.join(60)

    monkeypatch.setattr(staging, "_AT_ONCE", 1)
    monkeypatch.setattr(staging, "time", type("Clock", (), {"sleep": meanwhile, "time": staging.time.time}))
    shop.feed(rows({0: 31, 1: 32, 2: 33}), date=DAYS[1])
    assert len(seen) > 3 and set(seen) == {(35, 36, 37), (31, 32, 33)}


def test_a_feed_that_fails_to_be_stored_leaves_nothing(shop, tmp_path, monkeypatch):
    def fail(_):
        raise ModelError("The disk is full.")

    shop.feed(rows({0: 35}), date=DAYS[0])
    monkeypatch.setattr(staging.Staging, "publishing", fail)
    with pytest.raises(ModelError):
        shop.feed(rows({0: 31, 1: 32}), date=DAYS[1])
    with closing(sqlite3.connect(tmp_path / DATABASE)) as sql:
        counts = [
            sql.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in ("feed_offers", "states", "unseen")
        ]
    assert counts == [1, 1, 0]


def test_an_id_that_is_used_again_for_something_else_starts_a_history_of_its_own(shop):
    hose = {"id": "o0", "seller": "Acme", "title": "Zorbly garden hose", "price": 5}
    for day, first in zip(DAYS, ([hose], rows({0: 35}), rows({0: 34}), [hose]), strict=False):
        shop.feed(first + rows({1: 36}), date=day)
        if day == DAYS[2]:
            assert next(row for row in shop.prices() if row["id"] == "K0")["undercut_since"] == DAYS[1]
    assert [(day, *rest) for day, id_, *rest in history(shop) if id_ == "o0"] == [
        (DAYS[0], "listed", 5, ""),
        (DAYS[1], "gone", "", 5),
        (DAYS[1], "listed", 35, ""),
        (DAYS[2], "price changed", 34, 35),
        (DAYS[3], "gone", "", 34),
        (DAYS[3], "listed", 5, ""),
    ]
    shop.undo_change(shop.changes()[-1]["number"])
    assert next(row for row in shop.prices() if row["id"] == "K0")["lowest"] == 34


def test_a_failed_scrape_does_not_bring_a_sold_out_offer_back(shop):
    shop.feed(rows({0: "out"}), date=DAYS[0])
    shop.feed(rows({0: "N/A"}, availability=""), date=DAYS[1])
    assert history(shop, since=DAYS[1]) == []

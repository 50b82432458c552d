"""The weekly job in Chromium: review by product, prices, the catalog's upkeep, and the first catalog."""

import re
from dataclasses import replace

from playwright.sync_api import expect

from tests.page_support import ACTIONS, download, drop, open_tab, press, shown, visiting
from tests.review_support import DOUBTFUL, ROWS, as_csv, store_doubtful
from tests.service_support import serving
from tests.support import CATALOG, catalog_of

WASHER, FRIDGE = "Kaldora WM-9140 Washing Machine 9 kg 1400 rpm", "Kaldora KF-340W Fridge Freezer 340 L White"
WORDS = ("amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "haven", "inlet", "jasper", "kelp", "larch")


def said(matcher):
    return {one.offer.id: (one.kind, one.quantity) for one in matcher.decisions()}


def test_one_key_saves_a_screen_of_ticks_and_one_takes_it_back(page, live):
    store_doubtful(live)
    rows = open_tab(page, "products").locator("#groups .tick-row")
    expect(rows).to_have_count(4)
    ids = [next(id_ for id_, title in DOUBTFUL.items() if title in text) for text in rows.all_inner_texts()]
    ticks = [rows.nth(n).get_by_role("checkbox").is_checked() for n in range(4)]
    page.keyboard.type("1")
    page.keyboard.press("ArrowDown")
    page.keyboard.type("q6")
    page.keyboard.press("Enter")  # leaves the field
    page.keyboard.press("Enter")
    expect(page.locator("#last")).to_contain_text(re.compile(r"\d matched, \d not · settled \d offers"))
    kinds = ["confirm" if tick else "reject" for tick in (not ticks[0], True, *ticks[2:])]
    assert said(live) == {id_: (kind, 6 if id_ == ids[1] else 1) for id_, kind in zip(ids, kinds, strict=True)}
    press(page, "u", "0 answered")
    expect(rows).to_have_count(4)
    assert live.decisions() == [] and rows.nth(1).get_by_label("Pack of").input_value() == "6"


def test_a_long_list_is_paged_through_before_it_is_saved_and_each_conflict_is_shown(page, live):
    store_doubtful(live, {f"L{n}": f"{WASHER} {word}" for n, word in enumerate(WORDS)})
    expect(open_tab(page, "products").locator("#groups .tick-row")).to_have_count(len(WORDS))
    for n in (0, 1):
        live.confirm({"id": f"L{n}", "title": f"{WASHER} {WORDS[n]}", "seller": "Acme"}, "P01")
    for tick in page.locator("#groups [type=checkbox]").all()[::-1]:
        tick.check()
    page.evaluate("document.getElementById('groups').scrollTop = 0")
    page.keyboard.press("Enter")
    expect(page.locator("#groups .tick-row").last).to_be_in_viewport()
    assert len(live.decisions()) == 2
    page.keyboard.press("Enter")
    expect(page.locator("#conflicts .alert")).to_have_count(2)
    assert len(live.decisions()) == len(WORDS)


def test_keys_work_after_a_menu_selecting_text_answers_nothing_and_a_download_waits_for_the_saves(page, live):
    store_doubtful(live)
    shown(open_tab(page, "offers"))
    page.locator(".choice .title").first.dblclick()
    page.wait_for_timeout(500)
    page.focus("#file-choice")
    page.route(ACTIONS, lambda route: route.abort(), times=2)
    first, _ = shown(page)
    page.keyboard.press("n")
    assert {row["offer_id"]: row["decision"] for row in download(page)[1]}[first] == "none"
    assert said(live) == {first: ("absent", 1)}


def test_the_next_question_opens_at_its_top_and_a_pack_is_confirmed(page, live):
    live.feed(
        [{"id": id_, "title": title, "description": "A long story. " * 70} for id_, title in DOUBTFUL.items()],
        precision=1,
    )
    first, _ = shown(open_tab(page, "offers"))
    assert (
        page.evaluate("document.querySelector('.offer').scrollTop = 80, document.querySelector('.offer').scrollTop") > 0
    )
    page.keyboard.type("q3")
    page.keyboard.press("Enter")
    press(page, "1", "1 answered")
    assert page.evaluate("document.querySelector('.offer').scrollTop") == 0 and said(live) == {first: ("confirm", 3)}


def test_an_upload_first_shows_what_changed_and_a_wrong_match_is_overturned_at_its_product(page, live):
    live.feed(
        [{"id": "1", "title": WASHER, "price": 450}, {"id": "2", "title": FRIDGE, "price": 300}],
        seller="Acme",
        date="2026-03-02",
    )
    page.reload()
    drop(page, as_csv([("id", "title", "price"), ("1", WASHER, "399"), ("3", "Garden swing", "80")]), "week-11.csv")
    expect(page.locator("#seller")).to_have_value("Acme")
    page.click("#match")
    page.click("#replace")
    expect(page.locator(".tile")).to_have_text(
        ["1Now undercut us", "1Changed their price", "1New or back", "1Gone or sold out"]
    )
    expect(page.locator("#report tbody tr")).to_contain_text(["450.00399.00429.00+7.5%"])
    page.click("#report tbody a")
    expect(page.locator(".chart circle")).to_have_count(2)
    page.get_by_text("Wrong match?").click()
    shown(page)
    page.keyboard.press("n")
    expect(page.locator("#report")).to_contain_text("No offer is matched to it")


def test_the_price_table_sorts_filters_and_warns(page, live):
    for seller, washer, fridge in (("North", "399 EUR", "9999 EUR"), ("South", "500 EUR", "410 USD")):
        for product_id, offer in (("P17", {"id": "1", "title": WASHER}), ("P12", {"id": "2", "title": FRIDGE})):
            live.confirm(offer | {"seller": seller}, product_id)
        live.add([replace(catalog_of(live)[id_], currency="EUR") for id_ in ("P17", "P12")])
        live.feed(
            [{"id": "1", "title": WASHER, "price": washer}, {"id": "2", "title": FRIDGE, "price": fridge}],
            seller=seller,
        )
    ids = open_tab(page, "prices").locator("#rows tbody td:first-child small")
    expect(page.locator("#list-notes")).to_contain_text("not in the product's currency")
    page.get_by_role("button", name="Product").click()
    expect(ids).to_have_text(["P12", "P17"])
    page.check("#undercut")
    expect(ids).to_have_text(["P17"])
    page.select_option("#price-seller", label="South")
    expect(page.locator("#rows")).to_have_text("Nothing fits.")


def test_duplicates_are_merged_and_the_merge_is_undone(page, live):
    live.add({"id": "TWIN", "title": "Washing Machine Kaldora WM9140, 9 kg, 1400 rpm"})
    cluster = open_tab(page, "clusters").locator(".cluster")
    expect(cluster).to_contain_text("TWIN")
    assert "right" not in page.inner_text("#list-notes")
    cluster.get_by_label("Stays").last.check()
    cluster.get_by_text("Merge").click()
    expect(page.locator("#rows")).to_have_text("There is nothing to merge.")
    assert catalog_of(live).keys() & {"P17", "TWIN"} == {"TWIN"}
    open_tab(page, "changes").locator("#rows tr", has_text="merged").get_by_text("Undo").click()
    expect(page.locator("#rows")).to_contain_text("Undone")
    assert catalog_of(live).keys() >= {"P17", "TWIN"}


def test_a_seller_is_renamed_and_their_feed_removed(page, live):
    store_doubtful(live)
    open_tab(page, "sellers").get_by_text("Rename").click()
    expect(page.locator("#rows")).to_contain_text("Typed in")
    page.get_by_text("Remove the feed").click()
    expect(page.locator("#rows")).to_have_text("There is no seller yet.")
    assert [one["kind"] for one in live.changes()] == ["feed", "rename", "feed removal"]


def test_a_second_dropped_file_waits_for_its_turn(page, live):
    expect(page.locator("#start")).to_be_visible()
    page.set_input_files(
        "#file",
        [
            {"name": name, "mimeType": "text/csv", "buffer": as_csv([ROWS[0], row])}
            for name, row in zip(("north.csv", "south.csv"), ROWS[1:], strict=False)
        ],
    )
    expect(page.locator("#alert")).to_contain_text("south.csv")
    page.click("#match")
    page.get_by_text("Go on with it").click()
    expect(page.locator("#preview-name")).to_have_text("south.csv")
    page.click("#match")
    expect(page.locator("#report h1")).to_be_visible()
    assert [one["seller"] for one in live.sellers()] == ["north.csv", "south.csv"]


def test_an_empty_folder_asks_for_a_catalog(tabs, tmp_path):
    with serving(tmp_path) as service, visiting(tabs[0], service, "Ann") as page:
        assert service.ask("GET", "/v1/info").status == 503
        expect(page.locator("#start-heading")).to_have_text("Begin with your catalog")
        drop(page, CATALOG.read_bytes(), "catalog.csv")
        page.get_by_text("Learn this catalog").click()
        expect(page.locator("#start-heading")).to_have_text("Match a file of offers")
        assert service.match(WASHER)["product"]["id"] == "P17"

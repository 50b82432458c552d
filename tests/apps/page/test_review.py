"""The review page in Chromium, against a real server."""

import re

import pytest
from playwright.sync_api import expect

from offermatch import Matcher
from offermatch.engine import model_of
from tests.page_support import ACTIONS, download, drop, open_tab, press, shown, upload, visiting
from tests.review_support import DOUBTFUL, ROWS, as_workbook, store_doubtful
from tests.service_support import TOKEN, serving
from tests.support import OFFERS, read_rows


def test_a_file_is_previewed_matched_through_a_failed_poll_and_downloads_whole(tabs, service, live):
    with visiting(tabs[0], service, "") as page:
        drop(page, OFFERS.read_bytes())
        expect(page.get_by_label("What title holds")).to_have_value("title")
        page.route(re.compile(r"uploads/\w+\?"), lambda route: route.abort(), times=1)
        with model_of(live).catalog.store.database.reading():  # matching has to wait for this
            page.click("#match")
            expect(page.locator("#alert")).to_contain_text("does not answer")
        page.click("#report .primary")
        page.fill("#name", "Ann")
        page.keyboard.press("Enter")
        expect(page.locator("#asked-precision")).to_have_text("Precision 95%")
        matches = list(live.feed(OFFERS, seller="twin"))
        for decision in ("match", "review", "none"):
            expect(page.locator(f"#count-{decision}")).to_have_text(
                str(sum(one.decision == decision for one in matches))
            )
        name, rows = download(page)
    assert name == "offers-results.csv" and read_rows(OFFERS)[0].keys() <= {
        key.removeprefix("file_") for key in rows[0]
    }
    assert [(row["offer_id"], row["decision"]) for row in rows] == [(one.offer.id, one.decision) for one in matches]


def test_the_reading_can_be_corrected_and_a_second_upload_asks_first(page):
    sheets = as_workbook(Notes=[("title",), ("Open on Mondays",)], Week=[("Feld 1", "Feld 2"), *DOUBTFUL.items()])
    drop(page, sheets, "list.xlsx")
    page.select_option("#sheet", "Week")
    expect(page.get_by_label("What Feld 2 holds")).to_have_value("title")
    page.get_by_label("What Feld 1 holds").select_option("id")
    page.select_option("#precision", "1")
    page.click("#match")
    expect(page.locator("#report")).to_be_visible()
    assert shown(open_tab(page, "offers"))[0] in DOUBTFUL

    page.click("#tabs a")
    drop(page, b"id,title\nA,lamp\nA,mug\n", "list.xlsx")
    expect(page.locator("#preview")).to_contain_text("Repeated ids")
    page.get_by_label("What id holds").select_option("ignore")
    page.click("#match")
    expect(page.locator("#earlier")).to_contain_text("list.xlsx: 4 offers")
    page.reload()
    page.click("#replace")
    expect(page.locator("#count-none")).to_have_text("2")
    assert [row["offer_id"] for row in download(page)[1]] == ["1", "2"]


def test_keys_pick_say_absent_skip_and_undo_and_the_download_has_the_decisions(page, live):
    upload(page, ROWS)
    first, choices = shown(page)
    press(page, "1", "1 answered")
    assert [(one.offer.id, one.product_id, one.reviewer) for one in live.decisions()] == [(first, choices[0], "Ann")]
    press(page, "u", "0 answered")
    assert (shown(page), live.decisions()) == ((first, choices), [])

    press(page, "2", "1 answered")
    absent, _ = shown(page)
    press(page, "n", "2 answered")
    skipped, _ = shown(page)
    press(page, "s", "2 answered · 1 skipped")
    page.reload()
    last, last_choices = shown(page)
    download(page)
    with page.expect_download():
        page.keyboard.press("Enter")  # on the button again, and not on the offer
    page.keyboard.press("ArrowDown")
    press(page, "Enter", "3 answered · 1 skipped")

    assert {row["offer_id"]: (row["decision"], row["product_id"]) for row in download(page)[1]} == {
        first: ("match", choices[1]),
        absent: ("none", ""),
        skipped: ("review", ""),
        last: ("match", last_choices[1]),
    }
    page.click("#done .primary")
    assert shown(page)[0] == skipped
    page.locator(".choice").first.click()
    expect(page.locator("#done h1")).to_have_text("Nothing left to review")


def test_two_reviewers_get_their_own_offers_and_see_a_conflict(page, tabs, service, live):
    store_doubtful(live)
    mine, _ = shown(open_tab(page, "offers"))
    with visiting(tabs[1], service, "Bob") as bob:
        his, _ = shown(open_tab(bob, "offers"))
        press(page, "1", "1 answered")
        press(bob, "n", "2 answered")
        press(bob, "u", "1 answered")
        assert mine != his and [(one.offer.id, one.reviewer) for one in live.decisions()] == [(mine, "Ann")]
        live.confirm({"id": his, "title": DOUBTFUL[his], "seller": "Acme"}, "P01")
        press(bob, "n", "2 answered")
        expect(bob.locator("#conflicts")).to_contain_text("Someone has already answered")
        assert live.decisions()[-1].product_id == "P01"
        bob.reload()
        bob.get_by_text("Replace it with mine").click()
        expect(bob.locator("#count-none")).to_have_text("1")


def test_lost_replies_double_nothing_and_keys_are_not_dropped(page, live):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    store_doubtful(live)
    shown(open_tab(page, "offers"))
    page.route(ACTIONS, lose_the_reply)
    page.keyboard.type("1n1u2")
    expect(page.locator("#saving")).to_contain_text("4 answers not saved yet")
    page.unroute_all(behavior="wait")
    expect(page.locator("#last")).to_contain_text("Matched to")
    expect(page.locator("#progress-of-queue")).to_have_text("3 answered")
    expect(page.locator("#undo")).to_be_enabled()
    page.wait_for_function(
        "() => !document.getElementById('saving').textContent && !document.getElementById('desk').hidden"
    )
    assert [one.kind for one in live.decisions()] == ["confirm", "absent", "confirm"]
    page.route(ACTIONS, lose_the_reply, times=1)
    press(page, "u", "2 answered")
    assert [one.kind for one in live.decisions()] == ["confirm", "absent"]


def test_nothing_is_lost_at_a_restart(tabs, live, model_copy):
    store_doubtful(live)
    with serving(live) as service:
        visit = visiting(tabs[0], service, "Ann")
        shown(page := open_tab(visit.__enter__(), "offers"))
        press(page, "1", "1 answered")
        press(page, "s", "1 answered · 1 skipped")
    page.keyboard.press("n")
    expect(page.locator("#saving")).to_contain_text("1 answer not saved yet")
    with serving(Matcher.load(model_copy), port=service.port):
        page.reload()
        expect(page.locator("#progress-of-queue")).to_have_text("2 answered · 1 skipped")
        expect(page.locator("#asked-precision")).to_have_text("Precision 100%")
        for progress in ("1 answered · 1 skipped", "1 answered", "0 answered"):
            press(page, "u", progress)
        visit.__exit__(None, None, None)


def test_an_offer_is_shown_beside_its_candidates_and_the_catalog_can_be_searched(page, live):
    offer = {"id": "A", "title": "Kaldora WM-9140 9 kg 1600 rpm", "price": 390}
    upload(page, [offer.keys(), offer.values()])
    best = page.locator(".choice").first
    assert shown(page) == ("A", [candidate.product.id for candidate in live.match(offer).candidates[:5]])
    expect(page.locator("#offer-title mark")).to_have_text(["1600"])
    expect(best.locator("mark").first).to_contain_text("Washing")
    expect(best.locator(".number")).to_have_text(["1400"])
    expect(best.locator(".price")).to_have_text("429.00+10%")
    expect(page.locator("#reasons li").first).to_contain_text("1600 rpm against 1400")

    page.keyboard.type("/sun spf 50")  # n, s, u and 5 are no commands here
    expect(best).to_contain_text("Lumessa Sun Lotion SPF 50")
    for _ in range(7):
        page.keyboard.press("ArrowDown")
    expect(page.locator(".choice.selected")).to_be_in_viewport(ratio=0.9)
    expect(page.locator("#offer-title")).to_be_in_viewport(ratio=1)
    page.keyboard.press("Escape")
    expect(best).to_contain_text("Kaldora WM-9140")
    assert live.decisions() == []
    page.fill("#search", "p62")
    expect(best).to_contain_text("Łąkovia Masło")
    press(page, "Enter", "1 answered")
    assert live.match(offer).product.id == "P62"


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_marked_words_have_enough_contrast(page, live, scheme):
    def luminance(colour):
        shares = [int(value) / 255 for value in re.findall(r"\d+", colour)[:3]]
        red, green, blue = (one / 12.92 if one <= 0.04045 else ((one + 0.055) / 1.055) ** 2.4 for one in shares)
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05

    store_doubtful(live)
    page.emulate_media(color_scheme=scheme)
    shown(open_tab(page, "offers"))
    colours = "marks => marks.map(mark => ['color', 'backgroundColor'].map(name => getComputedStyle(mark)[name]))"
    pairs = [sorted(map(luminance, pair)) for pair in page.locator("mark, mark .number").evaluate_all(colours)]
    assert len(pairs) > 5 and min(light / dark for dark, light in pairs) >= 4.5


def test_any_answer_can_be_found_in_a_list_and_overturned(page, live):
    live.feed(OFFERS, seller="Acme")
    open_tab(page, "offers").click("[data-list=match]")
    page.fill("#list-words", "kaldora")
    expect(page.locator("#rows tbody tr")).to_have_count(1)
    page.click("#rows a")
    expect(page.locator("#standing")).to_contain_text("Matched automatically")
    page.keyboard.press("n")
    expect(page.locator("#rows")).to_have_text("Nothing fits.")
    assert page.input_value("#list-words") == "kaldora" and [one.kind for one in live.decisions()] == ["absent"]
    page.click("[data-list=none]")
    expect(page.locator("#rows tr", has_text=re.compile("kaldora wm|kaldora wash", re.I)).last).to_be_visible()
    expect(page.locator("#rows")).to_contain_text("Answered by Ann")


def test_an_audit_takes_one_key_an_offer_and_says_what_it_found(page, live, confirmed):
    live.feed([match.offer for match in confirmed[:40]], seller="Acme")
    open_tab(page, "audit").get_by_text("Draw 100 offers").click()
    shown(page)
    size = page.inner_text("#progress-of-queue").split()[2]
    for number, key in enumerate("yyyynyyy", 1):
        press(page, key, f"{number} of {size} questions answered")
    page.click("#finish")
    expect(page.locator("#done h1")).to_have_text(re.compile(r"\d+% right \(\d+ to \d+\)"))
    expect(page.locator("#done")).to_contain_text("Automatic matches among the offers that nobody has answered:")
    assert [one.kind for one in live.decisions()].count("reject") == 1


def test_pairs_and_new_products_take_the_same_keys(page, live):
    first, [second] = shown(open_tab(page, "sample"))
    page.locator(".choice .title").dblclick()  # which only selects a word
    page.keyboard.press("y")
    page.click("#finish")
    expect(page.locator("#finish")).to_be_hidden()
    assert len({member.cluster_id for member in live.dedup() if member.record.id in (first, second)}) == 1

    expect(open_tab(page, "proposals").locator("#done")).to_contain_text("no stored feed")
    live.feed([{"id": "1", "title": "Zyqqor trampoline ZQ-7710 305 cm"}], seller="North")
    page.reload()
    expect(page.locator("#proposal-offers")).to_contain_text("Zyqqor")
    page.get_by_label("Title", exact=True).fill("Zyqqor ZQ-7710 sunny trampoline")
    page.keyboard.press("Enter")
    press(page, "y", "0 proposed products · 1 added")
    assert live.match("Zyqqor trampoline ZQ-7710 305 cm").product.title == "Zyqqor ZQ-7710 sunny trampoline"


def test_a_refused_new_product_comes_straight_back_as_it_was_typed(page, live):
    live.feed([{"id": "1", "title": "Zyqqor trampoline ZQ-7710"}, {"id": "2", "title": "Brixwell garden swing BX-20"}])
    open_tab(page, "proposals").get_by_label("Id", exact=True).fill("P01")
    page.click("#yes")
    expect(page.locator("#alert-words")).to_contain_text("Give another id")
    expect(page.get_by_label("Id", exact=True)).to_have_value("P01")


def test_the_price_table_can_be_read_and_downloaded(page, live):
    for seller, link in (("North", "https://north.example/1"), ("South", "javascript:alert(1)")):
        offer = {"id": "1", "title": "washer", "seller": seller, "price": 390 + len(link)}
        live.confirm(offer, "P17")
        live.feed([{**offer, "url": link}])
    expect(open_tab(page, "prices").locator("#rows tbody tr")).to_contain_text(["413.00409.00409.00South+4.9%"])
    expect(page.locator("#rows a[target]")).to_have_attribute("href", "https://north.example/1")
    assert [row["North"] for row in download(page, "[data-download='prices.csv']")[1] if row["id"] == "P17"] == [
        "413.00"
    ]


@pytest.mark.parametrize(("service", "count"), [({}, 0), ({"pictures": True}, 2)], indirect=["service"])
def test_pictures_are_shown_only_when_asked_for_and_only_from_the_web(page, service, live, count):
    picture = f"http://127.0.0.1:{service.port}/static/icon.svg"
    lamps = [("L1", f"{picture}?1, {picture}?2"), ("L2", "data:image/png;base64,AAAA")]
    live.add([{"id": id_, "title": f"Orvelle Arc Lamp OL-77 {id_}", "image_link": image} for id_, image in lamps])
    upload(page, [("title", "Picture", "url"), ("Orvelle Arc Lamp OL-77", picture, "https://shop.example/lamp")])
    assert {"L1", "L2"} <= set(shown(page)[1])
    sources = page.locator("#desk .picture").evaluate_all("all => all.map(one => one.src)")
    assert sources == [picture, f"{picture}?1"][:count]
    assert ("http:" in service.ask("GET", "/").headers["Content-Security-Policy"]) == bool(count)
    expect(page.locator("#offer-link a")).to_have_attribute("href", "https://shop.example/lamp")


def test_markup_and_formulas_stay_text(page, live):
    image, drawing = "<img src=x onerror=alert(1)>", "<svg onload=alert(2)> &nosuch;"
    title = f"=Orvelle Desk Lamp OL-1000 {drawing} <img/src=x onerror=alert(3)>"  # reading strips a well-formed <img>
    live.add([{"id": image, "title": title, "attributes": {"colour": drawing}}])
    upload(page, [("id", "title", "colour"), (image, f"{title} new", drawing)], name=f"{image}.csv")
    assert shown(page)[0] == shown(page)[1][0] == image
    expect(page.locator("#file-choice")).to_have_text(f"{image}.csv")
    expect(page.locator("#offer-title")).to_have_text(f"{title} new")
    expect(page.locator("#offer-details dd")).to_have_text([drawing])
    expect(page.locator(".choice .title").first).to_have_text(title)
    assert page.locator("img, svg").count() == 1  # the logo
    press(page, "1", "1 answered")
    expect(page.locator("#last")).to_have_text(f"Matched to {title} · settled 1 offer")
    assert download(page)[1][0]["candidate_title"] == f"'{title}"


@pytest.mark.parametrize("service", [{"token": TOKEN}], indirect=True)
def test_the_page_asks_for_the_token(page):
    page.fill("#token", "not-the-token")
    page.keyboard.press("Enter")
    expect(page.locator("#alert-words")).to_have_text("That token is not the right one.")
    page.fill("#token", TOKEN)
    page.keyboard.press("Enter")
    upload(page, ROWS)
    assert shown(page)[0] in DOUBTFUL
    assert len(download(page)[1]) == len(DOUBTFUL)


def test_the_api_and_its_token_are_described_at_docs(page):
    page.click("header [href=docs]")
    expect(page.locator(".information-container")).to_contain_text("Authorization: Bearer TOKEN")
    page.click("[data-path='/v1/match/batch']")
    expect(page.get_by_text("Try it out")).to_be_visible()

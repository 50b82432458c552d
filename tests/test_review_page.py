"""The review page in Chromium, against a real server."""

import csv
import io
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from offermatch.engine import model_of
from tests.service_support import PATIENCE, TOKEN, serving
from tests.support import OFFERS, read_rows

expect.set_options(timeout=1000 * PATIENCE)
CHEAP = ["--disable-gpu", "--disable-software-rasterizer", "--process-per-site"]  # in processor time
DOUBTFUL = {
    "A": "Sonnaro Hush 300 bluetooth headphones",
    "B": "Voltrask 18V cordless drill",
    "C": "Inkora 62XL ink cartridge",
    "D": "Brewmont Espresso Roast coffee 250 g",
}


@pytest.fixture(scope="module")
def tab():
    """One for all tests, since a new one costs more than a test. Each server's port makes it another origin."""
    chromium = shutil.which("chromium")
    assert chromium, "These tests need Chromium: apt-get install chromium"
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=CHEAP) as browser:
        tab = browser.new_page(viewport={"width": 800, "height": 600}, reduced_motion="reduce")
        tab.set_default_timeout(1000 * PATIENCE)
        yield tab


@pytest.fixture
def service(live, request):
    with serving(live, getattr(request, "param", None)) as client:
        yield client


@pytest.fixture
def page(tab, service):
    """Afterwards, it must have asked only its own server for anything, and no script may have failed."""
    asked, problems = [], []
    listeners = {
        "request": lambda request: asked.append(request.url),
        "pageerror": lambda error: problems.append(error),
        "console": lambda message: "Content Security Policy" in message.text and problems.append(message.text),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.goto(service.url)
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert {url.removeprefix("blob:").split("/")[2] for url in asked} == {f"127.0.0.1:{service.port}"}
    assert problems == []


def upload(page, rows, name="offers.csv"):
    """At a precision of 100%, every offer with a likely product is queued, whatever the tiny model learned."""
    csv.writer(content := io.StringIO()).writerows(rows)
    page.select_option("#precision", "1")
    page.set_input_files("#file", {"name": name, "mimeType": "text/csv", "buffer": content.getvalue().encode()})


def shown(page):
    """The offer's id, and its candidates' ids."""
    expect(page.locator("#desk")).to_be_visible()
    facts = page.locator(".choice .title + small").all_inner_texts()
    return page.inner_text("#offer-id"), [line.split(" · ")[0] for line in facts]


def press(page, key, tally):
    page.keyboard.press(key)
    expect(page.locator("#decided")).to_have_text(tally)


def download(page):
    with page.expect_download() as started:
        page.click("#downloads [data-download=csv]")
    return started.value.suggested_filename, read_rows(started.value.path())


def test_a_file_shows_its_progress_then_its_counts_and_downloads_whole(page, live):
    expect(page.locator("#start")).to_be_visible()
    with model_of(live).catalog.store.database.reading():  # matching has to wait for this
        page.set_input_files("#file", OFFERS)
        expect(page.locator("#progress-words")).to_have_text("0 of 13 offers")
    matches = live.match_many(OFFERS)
    for decision in ("match", "review", "none"):
        expect(page.locator(f"#count-{decision}")).to_have_text(str(sum(one.decision == decision for one in matches)))
    name, rows = download(page)
    assert name == "offers-results.csv"
    assert [(row["offer_id"], row["decision"]) for row in rows] == [(one.offer.id, one.decision) for one in matches]


def test_keys_pick_say_absent_skip_and_undo_and_the_download_has_the_decisions(page, live):
    upload(page, [("id", "title"), *DOUBTFUL.items()])
    first, choices = shown(page)
    press(page, "1", "4 offers · 1 reviewed")
    assert [(one.offer.id, one.product_id) for one in live.decisions()] == [(first, choices[0])]
    press(page, "u", "4 offers · 0 reviewed")
    assert (shown(page), live.decisions()) == ((first, choices), [])

    press(page, "2", "4 offers · 1 reviewed")
    absent, _ = shown(page)
    press(page, "n", "4 offers · 2 reviewed")
    skipped, _ = shown(page)
    press(page, "s", "4 offers · 2 reviewed · 1 skipped")
    page.reload()
    last, last_choices = shown(page)
    page.keyboard.press("ArrowDown")
    press(page, "Enter", "4 offers · 3 reviewed · 1 skipped")

    assert {row["offer_id"]: (row["decision"], row["product_id"]) for row in download(page)[1]} == {
        first: ("match", choices[1]),
        absent: ("none", ""),
        skipped: ("review", ""),
        last: ("match", last_choices[1]),
    }
    assert [one.kind for one in live.decisions()] == ["confirm", "absent", "confirm"]
    page.click("#restore")
    assert shown(page)[0] == skipped
    page.locator(".choice").first.click()
    expect(page.locator("#done h1")).to_have_text("Nothing left to review")


def test_an_offer_is_shown_beside_its_candidates_and_the_catalog_can_be_searched(page, live):
    offer = {"id": "A", "title": "Kaldora WM-9140 washer 9 kg 1600 rpm", "price": 390}
    upload(page, [offer.keys(), offer.values()])
    match, best = live.match(offer, precision=1), page.locator(".choice").first
    assert shown(page) == ("A", [candidate.product.id for candidate in match.candidates[:5]])
    expect(page.locator("#offer-title mark")).to_have_text(["washer", "1600"])
    expect(best.locator("mark")).to_have_text(["Washing Machine", "1400"])
    expect(best.locator(".number")).to_have_text(["1400"])
    expect(best.locator(".price")).to_have_text("429.00+10%")
    assert abs(int(best.locator(".chance").inner_text().rstrip("%")) - 100 * match.probability) <= 1
    expect(page.locator("#reasons li")).to_have_text(list(match.reasons))

    page.keyboard.type("/sun spf 50")  # n, s, u and 5 are no commands here
    expect(best).to_contain_text("Lumessa Sun Lotion SPF 50")
    page.keyboard.press("Escape")
    expect(best).to_contain_text("Kaldora WM-9140")
    assert live.decisions() == []
    page.fill("#search", "P62")
    expect(best).to_contain_text("Łąkovia Masło")
    press(page, "Enter", "1 offer · 1 reviewed")
    assert live.match(offer).product.id == "P62"


def test_markup_and_formulas_stay_text(page, live):
    image, drawing = "<img src=x onerror=alert(1)>", "<svg onload=alert(2)> &nosuch;"
    title = f"=Orvelle Desk Lamp OL-1000 {drawing} <img/src=x onerror=alert(3)>"  # reading strips a well-formed <img>
    live.add([{"id": image, "title": title, "attributes": {"colour": drawing}}])
    upload(page, [("id", "title", "colour"), (image, f"{title} new", drawing)], name=f"{image}.csv")
    assert shown(page)[0] == shown(page)[1][0] == image
    expect(page.locator("#file-name")).to_have_text(f"{image}.csv")
    expect(page.locator("#offer-title")).to_have_text(f"{title} new")
    expect(page.locator("#offer-details dd")).to_have_text([drawing])
    expect(page.locator(".choice .title").first).to_have_text(title)
    assert page.locator("img, svg").count() == 1  # the logo
    page.keyboard.press("1")
    expect(page.locator("#last")).to_have_text(f"Matched to {title}")
    assert download(page)[1][0]["candidate_title"] == f"'{title}"


def test_unknown_columns_can_be_chosen(page):
    upload(page, [("Feld 1", "Feld 2"), *DOUBTFUL.items()])
    expect(page.locator("#alert")).to_contain_text("has no column 'title'")
    assert "--column" not in page.inner_text("#alert")
    page.select_option("#title-column", "Feld 2")
    page.select_option("#id-column", "Feld 1")
    page.click("#columns button")
    assert shown(page)[0] in DOUBTFUL


@pytest.mark.parametrize("service", [TOKEN], indirect=True)
def test_the_page_asks_for_the_token(page):
    page.fill("#token", "not-the-token")
    page.keyboard.press("Enter")
    expect(page.locator("#alert")).to_have_text("That token is not the right one.")
    page.fill("#token", TOKEN)
    page.keyboard.press("Enter")
    upload(page, [("id", "title"), *DOUBTFUL.items()])
    assert shown(page)[0] in DOUBTFUL
    assert len(download(page)[1]) == len(DOUBTFUL)


def test_the_api_is_described_at_docs(page):
    page.click("nav [href=docs]")
    expect(page.locator("#match_batch h3")).to_have_text("POST/v1/match/batch")
    expect(page.locator("#BatchRequest")).to_contain_text("up to 1,000 items")

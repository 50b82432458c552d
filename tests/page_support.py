"""Chromium for the tests of the review page, and what a person does there."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.review_support import as_csv
from tests.service_support import PATIENCE
from tests.support import read_rows

expect.set_options(timeout=1000 * PATIENCE)
ACTIONS = re.compile("/actions")
SUBTABS = {
    "offers": ("products", "One by one"),
    "prices": ("news", "Table"),
    "pairs": ("clusters", "Doubtful pairs"),
    "sample": ("clusters", "Sample"),
    "sellers": ("changes", "Sellers"),
}


@contextmanager
def visiting(tab, service, name):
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
    tab.evaluate("name => name ? localStorage.setItem('reviewer', name) : localStorage.clear()", name)
    try:
        yield tab
    finally:
        tab.unroute_all(behavior="ignoreErrors")
        tab.goto("about:blank")
        for event, listener in listeners.items():
            tab.remove_listener(event, listener)
    hosts = {url.removeprefix("blob:").split("/")[2] for url in asked if not url.startswith("data:")}
    assert (hosts, problems) == ({f"127.0.0.1:{service.port}"}, [])


def drop(page, content, name="offers.csv"):
    expect(page.locator("#start")).to_be_visible()
    page.set_input_files("#file", {"name": name, "mimeType": "text/csv", "buffer": content})
    expect(page.locator("#preview")).to_be_visible()


def upload(page, rows, name="offers.csv"):
    """At a precision of 100%, every offer with a likely product is queued, whatever the tiny model learned."""
    drop(page, as_csv(rows), name)
    page.select_option("#precision", "1")
    page.click("#match")
    expect(page.locator("#report")).to_be_visible()
    open_tab(page, "offers")


def open_tab(page, view):
    tab, words = SUBTABS.get(view, (view, ""))
    page.click(f"#tabs [data-view={tab}]")
    if words:
        page.locator("#subtabs").get_by_text(words).click()
    return page


def shown(page):
    """The offer's id, and its candidates' ids."""
    expect(page.locator("#desk")).to_be_visible()
    facts = page.locator(".choice .title + small").all_inner_texts()
    return page.inner_text("#offer-id").rpartition(" · ")[2], [line.split(" · ")[0] for line in facts]


def press(page, key, progress):
    page.keyboard.press(key)
    expect(page.locator("#progress-of-queue")).to_have_text(progress)
    expect(page.locator("#saving")).to_be_empty()


def download(page, selector="#downloads [data-download$=csv]"):
    with page.expect_download() as started:
        page.click(selector)
    return started.value.suggested_filename, read_rows(started.value.path())

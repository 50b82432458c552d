import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.page_support import visiting
from tests.service_support import PATIENCE, serving

CHEAP = ["--disable-gpu", "--disable-software-rasterizer", "--process-per-site"]  # in processor time


@pytest.fixture(scope="module")
def tabs():
    """Two people's, for all tests, since a new one costs more than a test. Each server's port is another origin."""
    chromium = shutil.which("chromium")
    assert chromium, "These tests need Chromium, which `make test` installs."
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=CHEAP) as browser:
        tabs = [browser.new_page(viewport={"width": 1280, "height": 600}, reduced_motion="reduce") for _ in range(2)]
        for tab in tabs:
            tab.set_default_timeout(1000 * PATIENCE)
            tab.on("dialog", lambda dialog: dialog.accept("Typed in"))
        yield tabs


@pytest.fixture
def service(live, request):
    with serving(live, **getattr(request, "param", {})) as client:
        yield client


@pytest.fixture
def page(tabs, service):
    with visiting(tabs[0], service, "Ann") as tab:
        yield tab

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def tab(admin_api):
    """One browser tab for a whole module, since starting Chromium costs more than most tests."""
    with chromium() as browser:
        tab = browser.new_page(base_url=admin_api.url)
        tab.clock.install()
        tab.faults = faults = []
        own = ("http://127.0.0.1:", "data:", "blob:")
        tab.on("console", lambda line: line.type == "error" and faults.append(line.text))
        tab.on("pageerror", lambda error: faults.append(error.message))
        tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        tab.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        yield tab


@pytest.fixture
def page(tab):
    """The test fails if the page logs an error, opens a dialog or calls another host."""
    tab.context.clear_cookies()
    tab.set_viewport_size({"width": 1000, "height": 600})
    tab.faults.clear()
    yield tab
    faults = tab.faults.copy()
    tab.goto("about:blank")  # Otherwise the page would keep refreshing during the next test.
    assert faults == []

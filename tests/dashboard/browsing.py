"""Driving the dashboard in a browser."""

from playwright.sync_api import expect


def open_with(page, key, path):
    page.request.post("/dashboard/_sign-in", form={"key": key}, max_redirects=0)
    page.goto(path)


def shows_after_refresh(page, selector, text):
    """Moves the page's clock on, so that no test waits for a refresh."""
    for _ in range(100):
        page.clock.fast_forward(3_000)
        try:
            return expect(page.locator(selector)).to_contain_text(text, timeout=500)
        except AssertionError:
            continue
    raise AssertionError(f"{selector} never showed {text!r}")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def fill(page, fields):
    for label, text in fields.items():
        page.get_by_label(label, exact=True).fill(text)


def expect_error(page, label, words):
    field = page.get_by_label(label, exact=True)
    expect(page.locator(f'[id="{field.get_attribute("id")}-error"]')).to_contain_text(words)

"""Headless Chromium, for the tests that need a real browser."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.requirements import require

_NO_GRAPHICS = ["--disable-gpu", "--disable-software-rasterizer"]


@contextmanager
def chromium():
    """Keep the browser for one module at most: while it runs, `asyncio.run` fails here."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    require(path, "Chromium")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=_NO_GRAPHICS) as browser,
    ):
        yield browser

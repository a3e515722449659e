"""Every page through axe, on a desktop in the light and on a phone in the dark."""

from pathlib import Path

import pytest

from tests.dashboard.browsing import open_with, press
from tests.dashboard.states import create_all
from tests.support.requirements import require

AXE = Path(__file__).parent / "node/node_modules/axe-core/axe.min.js"

VIOLATIONS = """async () =>
  (await axe.run({ preload: false, resultTypes: ["violations"] })).violations"""
BROKEN_WORDS = """() => {
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  const range = document.createRange(), broken = [];
  while (walker.nextNode()) {
    for (const word of walker.currentNode.data.matchAll(/\\b[A-Za-z]{2,12}\\b/g)) {
      range.setStart(walker.currentNode, word.index);
      range.setEnd(walker.currentNode, word.index + word[0].length);
      const isCode = walker.currentNode.parentElement.closest("code");
      if (range.getClientRects().length > 1 && !isCode) broken.push(word[0]);
    }
  }
  return broken;
}"""
HIDDEN_FIGURES = """() => [...document.querySelectorAll(".figures .scrolls")]
  .filter(one => one.scrollWidth > one.clientWidth).map(one => one.closest("section").id)"""

pytestmark = pytest.mark.thorough


def faults(page):
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    page.evaluate(AXE.read_text())
    return [*faults_on(page, 1280, "light"), *faults_on(page, 360, "dark")]


def faults_on(page, width, scheme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    found = [
        (one["id"], one["nodes"][0]["html"][:200])
        for one in page.evaluate(VIOLATIONS)
        if one["impact"] in ("serious", "critical")
    ]
    wide = page.evaluate("document.documentElement.scrollWidth")
    found += [("broken word", word) for word in page.evaluate(BROKEN_WORDS)]
    found += [("hidden figures", table) for table in page.evaluate(HIDDEN_FIGURES)]
    found += [("too wide", wide)] * (wide > width)
    return [(width, *one) for one in found]


def test_every_page_is_accessible_and_readable(page, admin_api):
    require(AXE.exists(), "Node.js, to install axe")
    found = {}
    for path in create_all(admin_api, "axe"):
        open_with(page, admin_api.key, f"/dashboard/{path}")
        found[path] = faults(page)
    page.goto("/dashboard/_new?job=private")
    page.get_by_label("Name", exact=True).fill("not a name")
    press(page, "Create experiment")
    page.get_by_role("alert").wait_for()
    found["errors"] = faults(page)
    assert {path: each for path, each in found.items() if each} == {}

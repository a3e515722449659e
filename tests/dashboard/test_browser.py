"""The dashboard as people use it, in headless Chromium."""

import csv

import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import open_with, shows_after_refresh

SCRIPT = "<script>alert(1)</script>"


def test_sign_in_create_an_experiment_watch_it_learn_and_pause_an_arm(page, admin_api, unique_name):
    page.goto("/dashboard/")
    page.get_by_label("Key").fill(admin_api.key)
    page.keyboard.press("Enter")
    page.wait_for_url("/dashboard/")
    assert page.evaluate("[document.cookie, localStorage.length]") == ["", 0]

    page.get_by_role("link", name="New experiment").click()
    page.get_by_role("link", name="Something else").click()
    page.get_by_label("Name", exact=True).fill(unique_name)
    page.get_by_label("Arms", exact=True).fill(f"control\n{SCRIPT}")
    page.locator("summary", has_text="Learner").click()
    page.get_by_role("radio", name="thompson").check()
    page.locator("summary", has_text="Holdout").click()
    page.get_by_label("Holdout arm").fill("control")
    page.get_by_label("Holdout share").fill("30")
    page.get_by_role("button", name="Create experiment").click()
    share = page.get_by_label("Holdout share")
    expect(share).to_have_accessible_description(
        "Write a share from 0% to 100%, such as 10% or 0.1. "
        "Such as 10%. For no holdout, empty both fields."
    )
    expect(share).to_be_focused()
    page.mouse.move(0, 0)  # rows hold still under the pointer
    share.fill("0.3")
    page.keyboard.press("Enter")
    expect(page.locator("#verdict")).to_contain_text("Too early to tell")

    admin_api.play(unique_name, 400, lambda arm: {"reward": float(arm == SCRIPT)})
    shows_after_refresh(page, "#verdict", "The learner beats the holdout")
    expect(page.locator("#table-of-arms th bdi")).to_have_text([SCRIPT, "control"])
    expect(page.locator("#traffic .legend li")).to_have_text(["control", SCRIPT])
    expect(page.locator("#outcomes .legend li")).to_have_text(["Learner", "Holdout"])
    assert page.locator("#traffic .bar").first.bounding_box()["height"] > 0

    page.get_by_role("button", name=f"Pause {SCRIPT}").press("Enter")
    expect(page.get_by_role("button", name=f"Resume {SCRIPT}")).to_be_focused()
    expect(page.locator("#changes")).to_contain_text(f"Paused the arm '{SCRIPT}'")
    assert {each["arm"] for each in admin_api.act_many(unique_name, 20)} == {"control"}

    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert len(list(csv.DictReader(download.value.path().read_text().splitlines()))) == 420


@pytest.mark.thorough
def test_a_refresh_keeps_typing_focus_errors_and_open_panels(page, admin_api):
    name = admin_api.create()
    admin_api.change(name, arms=[{"name": "b", "status": "paused"}])
    open_with(page, admin_api.key, f"/dashboard/{name}")
    page.get_by_text("TypeScript").click()
    page.get_by_text("Add an arm").click()
    page.get_by_label("Name").fill("c")
    page.get_by_label("Payload").fill("{")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Payload")).to_be_focused()
    page.keyboard.press("End")
    page.keyboard.type('"size": ')

    admin_api.act_many(name, 77)
    shows_after_refresh(page, "#totals", "77")
    expect(page.get_by_role("alert")).to_contain_text("not JSON")
    expect(page.locator("#snippet-typescript")).to_be_visible()
    page.keyboard.type("3}\n")
    expect(page.locator("#arm-c")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)
    assert admin_api.change(name)["arms"][2]["payload"] == {"size": 3}

    page.get_by_role("button", name="Pause c").click()
    expect(page.locator("#arm-c")).to_contain_text("Paused")
    page.get_by_role("button", name="Pause a").click()
    expect(page.locator("#arm-a")).to_contain_text("At least one arm must stay active.")
    admin_api.act_many(name, 1_000)
    shows_after_refresh(page, "#totals", "1,077")
    expect(page.locator("#arm-a")).to_contain_text("At least one arm must stay active.")


@pytest.mark.thorough
def test_focus_survives_the_first_decision_which_rearranges_the_page(page, admin_api):
    name = admin_api.create()
    open_with(page, admin_api.key, f"/dashboard/{name}")
    page.locator("#snippet-curl pre").focus()
    admin_api.act(name)
    shows_after_refresh(page, "#decisions", "pending")
    expect(page.locator("#snippet-curl pre")).to_be_focused()


@pytest.mark.thorough
def test_rows_hold_still_while_someone_is_about_to_press_one(page, admin_api):
    name = admin_api.create()
    admin_api.act(name, arms=["a"])
    open_with(page, admin_api.key, f"/dashboard/{name}")
    page.get_by_role("button", name="Pause a").hover()
    admin_api.act_many(name, 76, arms=["b"])
    shows_after_refresh(page, "#arm-b", "76")
    expect(page.locator("#table-of-arms th bdi")).to_have_text(["a", "b"])
    page.mouse.move(0, 0)
    shows_after_refresh(page, "#arms tbody tr:first-child", "76")


@pytest.mark.thorough
def test_pausing_and_resuming_the_experiment_by_keyboard(page, admin_api):
    name = admin_api.create()
    open_with(page, admin_api.key, f"/dashboard/{name}")
    page.get_by_text("Pause experiment").press("Enter")
    for key in ("Tab", "Escape", "Enter", "Tab", "b", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Resume experiment")).to_be_focused()
    assert admin_api.change(name)["paused_on"] == "b"
    page.keyboard.press("Enter")
    expect(page.get_by_text("Pause experiment")).to_be_focused()
    assert admin_api.change(name)["paused_on"] is None


@pytest.mark.thorough
def test_200_arms_fit_a_phone_and_each_can_be_found(page, admin_api):
    name = admin_api.create("x" * 200, arms=[f"{'wide' * 20}-{number}" for number in range(200)])
    admin_api.play(name, 100, lambda _: {"reward": 1e12})
    page.set_viewport_size({"width": 360, "height": 740})
    open_with(page, admin_api.key, f"/dashboard/{name}")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("#pages")).to_contain_text("200 arms")
    page.get_by_role("searchbox").fill("-199")
    page.keyboard.press("Enter")
    expect(page.locator("#table-of-arms th bdi")).to_have_text([f"{'wide' * 20}-199"])
    page.goto("/dashboard/?find=xxx")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.thorough
def test_a_page_says_when_it_is_stale_and_leaves_when_its_key_is_revoked(page, admin_api):
    name, reader = admin_api.create(), admin_api.ok("POST", "/keys", {"role": "reader"})
    open_with(page, reader["key"], f"/dashboard/{name}")
    admin_api.ok("DELETE", f"/experiments/{name}")
    shows_after_refresh(page, "#notice", "out of date. There is no experiment")
    admin_api.ok("DELETE", f"/keys/{reader['id']}")
    shows_after_refresh(page, "h1", "Sign in")
    page.faults[:] = [fault for fault in page.faults if "404" not in fault]


@pytest.mark.thorough
def test_the_api_docs_need_no_other_host(page):
    page.goto("/docs")
    expect(page.locator('[data-path="/act"]')).to_be_visible()

"""What a hurried user does in a browser, and what the page must then say."""

import random
import re

import pytest
from playwright.sync_api import expect

from longarm.dashboard.forms.presets import PRESETS
from tests.dashboard.browsing import expect_error, fill, open_with, press, shows_after_refresh

pytestmark = pytest.mark.thorough


@pytest.fixture
def new(page, admin_api, unique_name):
    def start(job="other"):
        open_with(page, admin_api.key, f"/dashboard/_new?job={job}")
        fill(page, {"Name": unique_name})
        return unique_name

    return start


@pytest.fixture
def overview(page, admin_api):
    return lambda name: open_with(page, admin_api.key, f"/dashboard/{name}")


@pytest.mark.parametrize("job", PRESETS)
def test_each_job_is_created_as_it_is_filled_in_even_by_a_double_click(page, admin_api, new, job):
    name = new(job)
    page.get_by_role("button", name="Create experiment").dblclick()
    expect(page.locator("#verdict")).to_be_visible()
    assert (admin_api.change(name)["privacy"] is not None) == job.startswith("private")


def test_half_a_choice_of_privacy_creates_nothing(page, admin_api, new):
    name = new()
    page.get_by_role("radio", name="Laplace").check()
    press(page, "Create experiment")
    expect_error(page, "Epsilon", "A private experiment needs this")
    fill(page, {"Epsilon": "0,5", "Lowest outcome": "0", "Highest outcome": "1"})
    page.get_by_role("radio", name="None").check()
    press(page, "Create experiment")
    expect(page.get_by_role("alert")).to_contain_text("Choose a mechanism, or empty")
    page.get_by_role("radio", name="Laplace").check()
    press(page, "Create experiment")
    expect(page.locator("#heading")).to_contain_text("Private")
    assert admin_api.change(name)["privacy"]["epsilon"] == 0.5


def test_a_name_that_exists_with_the_same_settings_is_not_shown_as_new(page, new):
    for _ in range(2):
        new()
        press(page, "Create experiment")
    expect_error(page, "Name", "already")


def test_arms_are_read_as_they_were_meant_or_refused(page, admin_api, new):
    name = new()
    for text, words in [("control, bold", "line of its own"), ('a\n{"nme": "b"}', "Arm 2")]:
        fill(page, {"Arms": text})
        press(page, "Create experiment")
        expect_error(page, "Arms", words)
    fill(page, {"Arms": 'control\n{ "name": "bold" }'})
    press(page, "Create experiment")
    expect(page.locator("#table-of-arms th bdi")).to_have_text(["control", "bold"])
    assert len(admin_api.change(name)["arms"]) == 2


def test_a_double_click_pauses_once_however_quick_the_answer(page, admin_api, overview):
    overview(name := admin_api.create(arms=["a", "b", "c"]))
    page.get_by_role("button", name="Pause a").hover()
    for clicks in (1, 2):
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
        expect(page.locator("#arm-a")).to_contain_text("Paused")
    press(page, "Pause b")  # changes go in order, so a second one for `a` would be done by then
    expect(page.locator("#arm-b")).to_contain_text("Paused")
    assert admin_api.arms(name)["a"]["status"] == "paused"


def test_changes_made_while_one_is_on_its_way_are_all_answered(page, admin_api, overview):
    overview(admin_api.create(arms=["a", "b", "c"], paused_on="a"))
    page.evaluate("document.querySelectorAll('[value=pause-arm]').forEach(one => one.click())")
    expect(page.locator("#arm-c")).to_contain_text("Paused")
    expect(page.locator("#arm-b")).to_contain_text("Paused")
    expect(page.locator("#arm-a")).to_contain_text("resume it first")


def test_a_holdout_that_is_not_served_is_not_claimed(page, admin_api, overview):
    overview(admin_api.create(holdout={"arm": "a", "share": 0.2}))
    press(page, "Pause a")
    expect(page.locator("#no-holdout")).to_contain_text("Nobody is held out")
    expect(page.locator("#settings")).to_contain_text("but not while its arm is paused")


def test_where_requests_bring_the_arms_no_traffic_is_promised(page, admin_api, overview):
    name = admin_api.create(arms=[])
    admin_api.act(name, arms=["x"])
    overview(name)
    expect(page.locator("#name-hint")).to_contain_text("only if it is on that list")
    page.get_by_text("Pause experiment").click()
    press(page, "Pause on this arm")
    expect(page.locator("#summary")).to_contain_text("without it gets the first of those")
    assert admin_api.act(name, arms=["y", "z"])["arm"] == "y"


def test_waiting_feedback_and_the_context_are_shown(page, admin_api, overview):
    name = admin_api.create(feedback={"default": 0})
    admin_api.feedback(admin_api.act(name, context={"city": "<b>Köln"}), reward=12.5)
    overview(name)
    expect(page.locator("#reports dd").first).to_have_text("1")
    expect(page.locator("#outcomes")).to_contain_text("Feedback has come")
    expect(page.locator("#decisions")).to_contain_text("12.5 received, waiting")
    expect(page.locator("#decisions code")).to_have_text('{"city": "<b>Köln"}')


def test_a_pause_leaves_the_learners_picks_as_they_were(page, admin_api, overview):
    name = admin_api.create()
    admin_api.act_many(name, 40)
    before = admin_api.arms(name)["a"]["share"]
    admin_api.change(name, paused_on="a")
    admin_api.act_many(name, 1_000)
    admin_api.change(name, paused_on=None)
    overview(name)
    expect(page.locator('#arm-a [data-label="Recent picks"]')).to_have_text(f"{before:.0%}")
    expect(page.locator("#decisions").get_by_text("no choice")).to_have_count(10)


def test_imported_rows_are_not_called_nothing(page, admin_api, overview):
    name = admin_api.create()
    path = f"/experiments/{name}/imports"
    started = admin_api.ok("POST", path, {"digest": "0" * 64})["id"]
    rows = [{"row": row, "arm": "ab"[row % 2], "outcome": row % 3} for row in range(100)]
    admin_api.ok("POST", f"{path}/{started}/rows", {"rows": rows})
    admin_api.finish(name, admin_api.ok("POST", f"{path}/{started}/finish", {"rows": 100}))
    overview(name)
    expect(page.locator("#summary")).to_contain_text("all imported")
    expect(page.locator("main")).not_to_contain_text(re.compile("none made|No decision", re.I))


def test_close_losses_stay_apart_beside_a_huge_one(page, admin_api, overview):
    losses, noise = {"a": 120.1, "b": 120.4, "c": 1e4}, random.Random(0)
    name = admin_api.create(arms=list(losses), objective="loss", seed=1)
    admin_api.play(name, 900, lambda arm: {"loss": noise.gauss(losses[arm], 0.1)})
    overview(name)
    expect(page.locator('#arm-a [data-label="Plain mean"]')).to_contain_text("120.")
    expect(page.locator("#arm-c")).to_contain_text("off the scale")
    ends = page.locator("#arms .ends").all_inner_texts()
    assert all(len({*text.split(" to ")}) == 2 for text in ends)


def test_long_names_with_one_prefix_can_be_told_apart(page, admin_api, overview):
    name = admin_api.create(arms=[f"{'campaign-' * 12}{number}" for number in range(200)])
    admin_api.act_many(name, 1_000)
    overview(name)
    cut_off = "all => all.filter(one => one.scrollWidth > one.clientWidth).length"
    assert page.locator("#traffic .legend bdi").evaluate_all(cut_off) == 0
    assert len({*page.locator("#traffic .legend li").all_inner_texts()}) == 7


def test_many_experiments_can_be_searched_and_paged_both_ways(page, admin_api, unique_name):
    for number in range(52):
        admin_api.create(f"{unique_name}-{'aB'[number % 2]}{number:02}")
    admin_api.create(f"{unique_name}-c")
    open_with(page, admin_api.key, "/dashboard/")
    page.get_by_role("searchbox").fill(unique_name.upper())
    page.keyboard.press("Enter")
    expect(page.locator("#pages")).to_contain_text("53 experiments found")
    page.get_by_role("link", name="Next").click()
    expect(page.locator("tbody th a")).to_have_text(
        [re.compile(end) for end in ("B49", "B51", "c$")]
    )
    page.get_by_role("link", name="Previous").click()
    expect(page.locator("tbody th a").first).to_have_text(f"{unique_name}-a00")


def test_a_closed_pause_menu_follows_the_arms(page, admin_api, overview):
    overview(name := admin_api.create())
    page.get_by_text("Pause experiment").click()
    page.get_by_label("Arm to serve meanwhile").select_option("b")
    page.get_by_text("Pause experiment").click()
    admin_api.change(name, arms=["newcomer"])
    shows_after_refresh(page, "#paused_on", "newcomer")


def test_a_revoked_key_is_told_so_and_downloads_nothing(page, admin_api):
    name, reader = admin_api.create(), admin_api.ok("POST", "/keys", {"role": "reader"})
    admin_api.act(name)
    open_with(page, reader["key"], f"/dashboard/{name}")
    press(page, "Live")
    admin_api.ok("DELETE", f"/keys/{reader['id']}")
    page.get_by_role("link", name="CSV").click()
    expect(page.get_by_role("alert")).to_contain_text("was revoked")


def test_a_mistyped_address_gets_a_page(page, admin_api, overview):
    overview(f"{(name := admin_api.create())}/")
    expect(page.locator("h1")).to_have_text(name)
    page.goto(f"/dashboard/{name}/nothing")
    expect(page.locator("#refusal")).to_have_text("There is no such page.")
    page.faults[:] = [fault for fault in page.faults if "404" not in fault]

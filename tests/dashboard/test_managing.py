"""Changing in a browser all that the API can change."""

import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import expect_error, fill, open_with, press, shows_after_refresh
from tests.support.api import Api, serving

pytestmark = pytest.mark.thorough


def test_the_winner_is_shipped_in_one_step(page, admin_api):
    name = admin_api.create(learner={"kind": "uniform"})
    admin_api.play(name, 300, lambda arm: {"reward": float(arm == "b")})
    admin_api.change(name, arms=[{"name": "b", "max_share": 0.6}])
    open_with(page, admin_api.key, f"/dashboard/{name}")
    expect(page.locator("#verdict")).to_contain_text("“b” has the best mean")
    expect(page.locator("#ship")).to_have_count(0)
    admin_api.change(name, arms=[{"name": "b", "max_share": None}])
    page.reload()
    press(page, "Ship the winner")
    expect(page.get_by_role("button", name="Resume experiment")).to_be_focused()
    assert {each["arm"] for each in admin_api.act_many(name, 20)} == {"b"}


def test_saving_settings_changes_only_what_was_edited(page, admin_api):
    metrics = {"cost": {"better": "lower", "default": 1}, "old": {}}
    name = admin_api.create(
        learner={"kind": "auto"}, feedback={"default": 0}, metrics=metrics, tolerance=2
    )
    open_with(page, admin_api.key, f"/dashboard/{name}/settings")
    admin_api.change(name, tolerance=3, feedback={"bounds": [0, 9]}, metrics={"added": {}})
    page.locator("summary", has_text="Shadow mode").click()
    fill(page, {"Window": "2 hours", "Default outcome": "", "Keep the log for": "90 days"})
    page.get_by_role("group", name="cost").get_by_label("Limit").fill("0,5")
    page.get_by_role("group", name="old").get_by_label("Remove").check()
    press(page, "Save settings")
    expect(page.get_by_role("alert")).to_contain_text("Tick this")
    page.get_by_label("I understand").check()
    press(page, "Save settings")
    expect(page.locator("#done")).to_have_text("Saved.")

    now = admin_api.change(name)
    assert (now["tolerance"], now["retention_seconds"]) == (3, 90 * 86_400)
    assert now["feedback"] == {
        "window_seconds": 7_200,
        "lag_seconds": 0,
        "default": None,
        "combine": "first",
        "bounds": [0, 9],
    }
    assert {name: (one["limit"], one["default"]) for name, one in now["metrics"].items()} == {
        "cost": (0.5, 1),
        "added": (None, None),
    }
    press(page, "Save settings")
    expect(page.locator("#done")).to_contain_text("nothing was changed")


def test_an_arm_is_edited_and_removed(page, admin_api):
    arm = "b & <i>/?#"
    name = admin_api.create(arms=["a", {"name": arm, "payload": "old", "features": {"x": 1}}])
    open_with(page, admin_api.key, f"/dashboard/{name}")
    page.get_by_role("link", name=f"Edit {arm}").click()
    fill(page, {"Payload": '{"colour": "red"}', "Largest share": "40%"})
    press(page, "Save arm")
    expect(page.locator("#arms")).to_contain_text("At most 40%")
    saved = admin_api.change(name)["arms"][1]
    assert (saved["payload"], saved["features"]) == ({"colour": "red"}, {"x": 1})

    page.get_by_role("link", name=f"Edit {arm}").click()
    page.get_by_label("I understand").check()
    press(page, "Remove arm")
    expect(page.locator("#changes")).to_contain_text("Removed")
    assert [one["name"] for one in admin_api.change(name)["arms"]] == ["a"]


def test_the_log_is_rebuilt_voided_erased_reset_and_deleted(page, admin_api):
    name = admin_api.create()
    admin_api.feedback(admin_api.act(name, subject="u7"), reward=1)
    open_with(page, admin_api.key, f"/dashboard/{name}/data")
    press(page, "Rebuild")
    expect(page.locator("#done, #job")).to_contain_text("Rebuilt the learner")

    fill(page, {"From, UTC": "2000-01-01T00:00", "Up to, UTC": "2100-01-01T00:00"})
    page.get_by_label("voiding cannot").check()
    press(page, "Void these decisions")
    expect(page.locator("#done, #job")).to_contain_text("Voided the decisions made from 2000")

    fill(page, {"Subject": "u8"})
    page.get_by_label("erasing cannot").check()
    press(page, "Erase")
    expect_error(page, "Subject", "no decision of this subject")
    fill(page, {"Subject": "u7"})
    press(page, "Erase")
    expect(page.locator("#done")).to_contain_text("erased")
    assert admin_api.log(name)[0]["subject"] is None

    fill(page, {"To reset it, type its name": name})
    press(page, "Reset")
    expect(page.locator("#done")).to_contain_text("reset")
    assert admin_api.log(name) == []

    fill(page, {"To delete it, type its name": name})
    press(page, "Delete")
    page.wait_for_url("/dashboard/?deleted=*")
    assert admin_api.get(f"/experiments/{name}").status_code == 404


def test_a_reader_evaluates_a_learner_and_a_rule(page, admin_api):
    name = admin_api.create(learner={"kind": "uniform"})
    admin_api.play(name, 300, lambda arm: {"reward": float(arm == "b")}, context={"rule": "a"})
    reader = admin_api.ok("POST", "/keys", {"role": "reader"})["key"]
    open_with(page, reader, f"/dashboard/{name}")
    expect(page.locator("#sections a")).to_have_text(["Overview", "Evaluate"])
    page.get_by_role("link", name="Evaluate").click()
    fill(page, {"Other learners": '{"kind": "ftpl"}', "Rules": "rule"})
    press(page, "Evaluate")
    expect_error(page, "Other learners", "scale")
    fill(page, {"Other learners": ""})
    page.get_by_label("thompson").check()
    press(page, "Evaluate")
    shows_after_refresh(page, "#policies", "the rule 'rule'")
    learner, rule = page.locator("#policies td:last-child").all_inner_texts()
    assert (learner[0], rule[0]) == ("+", "−")


@pytest.fixture(scope="module")
def keyless_api(tmp_path_factory):
    """It outlives the page, which may still be loading when its test ends."""
    with serving(f"sqlite:///{tmp_path_factory.mktemp('keyless')}/keys.db") as api:
        yield api


def test_the_first_key_signs_its_maker_in_and_a_key_is_revoked(page, keyless_api):
    page.goto(f"{keyless_api.url}/dashboard/_keys")
    for role in ("Admin", "Reader"):
        page.get_by_role("radio", name=role).check()
        fill(page, {"Note": f"{role} note"})
        press(page, "Make key")
        expect(page.locator(".done")).to_contain_text(f"new {role.lower()} key")
    with Api(keyless_api.url, page.locator("#new-key").inner_text()) as reader:
        reader.ok("GET", "/experiments")
        row = page.locator("details", has_text="Reader note")
        row.locator("summary").click()
        row.get_by_label("I understand").check()
        row.get_by_role("button", name="Revoke").click()
        expect(page.locator("#done")).to_contain_text("revoked")
        assert reader.get("/experiments").status_code == 401

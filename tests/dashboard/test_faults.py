"""Changes and pages that could mislead someone, in a browser."""

import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import expect_error, fill, open_with, press, shows_after_refresh

pytestmark = pytest.mark.thorough


@pytest.fixture
def visit(page, admin_api):
    return lambda path: open_with(page, admin_api.key, f"/dashboard/{path}")


def open_panels(page):
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")


def test_an_arm_that_requests_bring_is_paused_and_resumed_from_its_row(page, admin_api, visit):
    name, arms = admin_api.create(arms=[]), ["x", "y"]
    admin_api.act_many(name, 60, arms=arms)
    visit(name)
    for _ in range(2):
        press(page, "Pause x")
        expect(page.locator("#arm-x")).to_contain_text("Paused")
        assert {one["arm"] for one in admin_api.act_many(name, 40, arms=arms)} == {"y"}
        press(page, "Pause y")
        expect(page.locator("#arm-y")).to_contain_text("must stay active")
        press(page, "Resume x")
        expect(page.locator("#arm-x")).not_to_contain_text("Paused")


def test_naming_an_arm_that_requests_bring_changes_nothing_else(page, admin_api, visit):
    name = admin_api.create(arms=[])
    admin_api.play(name, 300, lambda arm: {"reward": float(arm == "y")}, arms=["x", "y"])
    visit(name)
    snippet = page.locator("#snippet-python code").text_content()
    page.get_by_text("Add an arm").dblclick()
    fill(page, {"Name": "x"})
    press(page, "Add arm")
    expect(page.locator("#changes")).to_contain_text("Added the arm 'x'")
    expect(page.locator("#snippet-python code")).to_have_text(snippet)
    press(page, "Ship the winner")
    expect(page.locator("#changes")).to_contain_text("Paused on the arm 'y'")
    page.get_by_role("link", name="Edit x").click()
    page.get_by_label("I understand").check()
    press(page, "Remove arm")
    expect(page.locator("#changes")).to_contain_text("Removed the arm 'x'")


def test_saving_an_arm_keeps_what_someone_else_changed(page, admin_api, visit):
    name = admin_api.create(arms=["a", {"name": "b", "max_share": 0.5}])
    visit(f"{name}/arm?arm=b")
    expect(page.get_by_label("Largest share")).to_have_value("50%")
    admin_api.change(name, arms=[{"name": "b", "status": "paused", "max_share": 0.7}])
    fill(page, {"Payload": "3"})
    press(page, "Save arm")
    expect(page.locator("#arm-b")).to_contain_text("Paused")
    saved = admin_api.change(name)["arms"][1]
    assert (saved["payload"], saved["max_share"]) == (3, 0.7)


def test_saving_the_learner_keeps_what_someone_else_changed(page, admin_api, visit):
    name = admin_api.create(learner={"kind": "ftpl", "scale": 1})
    visit(f"{name}/settings")
    admin_api.change(name, learner={"kind": "ftpl", "scale": 7})
    fill(page, {"Contamination": "5%"})
    press(page, "Save settings")
    expect(page.locator("#done")).to_have_text("Saved.")
    learner = admin_api.change(name)["learner"]
    assert (learner["scale"], learner["contamination"]) == (7, 0.05)


def test_shadow_must_be_confirmed_where_requests_have_no_baseline(page, admin_api, visit):
    name = admin_api.create()
    admin_api.act(name)
    visit(f"{name}/settings")
    open_panels(page)
    page.get_by_label("Shadow", exact=True).check()
    press(page, "Save settings")
    expect_error(page, "Turn shadow on anyway", "had no baseline")
    assert not admin_api.change(name)["shadow"]
    page.get_by_label("Turn shadow on anyway").check()
    press(page, "Save settings")
    expect(page.locator("#done")).to_have_text("Saved.")
    assert admin_api.change(name)["shadow"]


@pytest.mark.parametrize(
    ("preset", "typed", "field", "words"),
    [
        ("other", {"learner.more": '{"Horizon": 1}'}, "learner.more", "no setting Horizon"),
        ("private", {"metrics.0.name": "cost"}, "metrics.0.name", "private experiment"),
        ("private", {"privacy.epsilon": "0"}, "privacy.epsilon", "at least 0.001"),
        ("conversions", {"feedback.bounds": "1 to 500"}, "feedback.default", "1 to 500"),
        ("other", {"feedback.window_seconds": "400 days"}, "feedback.window_seconds", "366 days"),
    ],
)
def test_an_error_is_beside_its_field_and_in_view(page, visit, preset, typed, field, words):
    page.set_viewport_size({"width": 360, "height": 600})
    visit(f"_new?job={preset}")
    open_panels(page)
    for name, text in {"name": "refused", **typed}.items():
        page.locator(f'[id="{name}"]').fill(text)
    press(page, "Create experiment")
    error = page.locator(f'[id="{field}-error"]')
    expect(error).to_contain_text(words)
    expect(error).to_be_in_viewport(ratio=1)
    expect(page.locator(f'[id="{field}"]')).to_be_focused()


def test_reloading_the_page_of_a_new_key_makes_no_second_key(page, admin_api, visit, unique_name):
    def made():
        return sum(key["note"] == unique_name for key in admin_api.ok("GET", "/keys")["keys"])

    visit("_keys")
    for count in (1, 2):  # Filling the form in again does make another.
        page.get_by_role("radio", name="Reader").check()
        fill(page, {"Note": unique_name})
        press(page, "Make key")
        expect(page.locator("#new-key")).to_be_visible()
        page.reload()
        expect(page.get_by_role("alert")).to_contain_text("already made its key")
        assert made() == count


def test_a_void_gives_its_count_and_a_deletion_is_confirmed(page, admin_api, visit):
    name = admin_api.create()
    admin_api.act_many(name, 3)
    visit(f"{name}/data")
    for end, words in [("2001", "Nothing was voided"), ("2100", "That took 3 decisions")]:
        fill(page, {"From, UTC": "2000-01-01T00:00", "Up to, UTC": f"{end}-01-01T00:00"})
        page.get_by_label("voiding cannot").check()
        press(page, "Void these decisions")
        expect(page.locator("#done")).to_contain_text(words)
    fill(page, {"To delete it, type its name": name})
    press(page, "Delete")
    expect(page.locator("#done")).to_have_text(f"The experiment {name} was deleted.")


def test_an_evaluation_lists_the_best_arms_first_and_explains_typos(page, admin_api, visit):
    name = admin_api.create(arms=[f"arm{number}" for number in range(200)], objective="loss")
    losses = {"arm7": 3, "arm150": 1, "arm90": 2}
    admin_api.play(name, 300, lambda arm: {"loss": losses[arm]}, arms=list(losses))
    others = [f"arm{number}" for number in range(200) if f"arm{number}" not in losses]
    offers = [{"experiment": name, "arms": others[at : at + 2]} for at in range(len(others) - 1)]
    made = admin_api.batch("/act", offers)
    admin_api.batch("/feedback", [{"decision_id": one["decision_id"], "loss": 2} for one in made])
    visit(f"{name}/evaluation")
    fill(page, {"Other learners": "tompson", "Rules": "rlue"})
    press(page, "Evaluate")
    expect_error(page, "Other learners", "There is no learner tompson; choose one of auto")
    fill(page, {"Other learners": ""})
    press(page, "Evaluate")
    shows_after_refresh(page, "#policies", "No context in the log has this key")
    shown = page.locator("#always tbody th").all_inner_texts()
    assert (shown[:3], len(shown)) == (["arm150", "arm90", "arm7"], 12)
    page.get_by_role("link", name="Next").click()
    expect(page.locator("#pages")).to_contain_text("Page 2 of 17")


def test_a_full_limit_a_default_and_binary_outcomes_are_plain_to_read(page, admin_api, visit):
    metrics = {"cost": {"better": "lower", "limit": 2}}
    name = admin_api.create(learner={"kind": "auto"}, metrics=metrics)
    admin_api.play(name, 50, lambda arm: {"reward": 1, "metrics": {"cost": 2}})
    admin_api.change(name, feedback={"window_seconds": 1, "default": 0})
    admin_api.act(name)
    admin_api.settle(name)
    visit(name)
    expect(page.locator("#metrics")).to_contain_text("100% of the limit is used")
    assert page.locator("meter").evaluate("one => one.value / one.max") == pytest.approx(1)
    expect(page.locator("#decisions tbody td.number").nth(1)).to_have_text("default 0")
    expect(page.locator("#distribution svg svg text")).to_have_text(["0", "1"])


def test_a_private_context_is_typed_in_and_shown(page, admin_api, visit, unique_name):
    visit("_new?job=other")
    expect(page.get_by_label("Keys of the context")).to_be_hidden()
    page.get_by_role("radio", name="Context too").check()
    numbers = {"Epsilon": "3", "Lowest outcome": "0", "Highest outcome": "1"}
    context = "age: young, old\nmember: true, false\nfloor: [1, null]"
    fill(page, {"Name": unique_name, "Arms": "a\nb", "Keys of the context": context, **numbers})
    press(page, "Create experiment")
    expect(page.locator("#settings")).to_contain_text("member: true, false")
    assert admin_api.change(unique_name)["privacy"]["context"] == {
        "age": ["young", "old"],
        "member": [True, False],
        "floor": [1, None],
    }

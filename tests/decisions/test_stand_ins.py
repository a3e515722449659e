"""A subject's arm and group are theirs for their whole stay, whatever overrides them a while."""

import secrets

import pytest

from longarm.decisions.readers.learning import Learning
from tests.local_decisions.uploads import made, policy_of, upload
from tests.support.api import holding
from tests.support.experiments import new_bandit

SUBJECTS = [f"s{number}" for number in range(600)]
SUMMED = {"window_seconds": 100, "default": 0, "combine": "sum"}
USUAL = {"paused_on": None, "shadow": False, "arms": [{"name": "b", "status": "active"}]}
OVERRIDES = {
    "a pause": ({"paused_on": "a"}, {}),
    "a pause on the other arm": ({"paused_on": "b"}, {}),
    "shadow": ({"shadow": True}, {"baseline": "a"}),
    "a paused arm": ({"arms": [{"name": "b", "status": "paused"}]}, {}),
    "a retired arm": ({"arms": [{"name": "b", "status": "retired"}]}, {}),
    "an unoffered arm": ({}, {"arms": ["a"]}),
    "an unoffered holdout": ({}, {"arms": ["b", "new"]}),
}


def visit(bandit, subjects=SUBJECTS, **request):
    return bandit.act_batch([{"subject": subject, **request} for subject in subjects])


@pytest.mark.parametrize("feedback", [SUMMED, {"window_seconds": 100, "default": 0}, {}])
@pytest.mark.parametrize("override", OVERRIDES)
def test_subjects_who_buy_during_an_override_bias_no_comparison(override, feedback):
    changes, request = OVERRIDES[override]
    bandit = new_bandit(holdout={"arm": "a", "share": 0.3}, feedback=feedback)
    own = visit(bandit)
    bandit.update(**changes)
    meanwhile = visit(bandit, **request)
    orders = [{"subject": subject, "reward": 9 + at % 3} for at, subject in enumerate(SUBJECTS)]
    assert set(bandit.feedback_batch(orders)) == {"accepted"}
    bandit.update(**USUAL)
    assert visit(bandit) == own

    bandit.seconds += 101
    report = bandit.report()
    assert report["verdict"]["code"] not in ("trails_holdout", "beats_holdout", "best_arm")
    assert report["lift"]["estimate"] == pytest.approx(0, abs=0.3)
    estimates = [arm["estimate"]["estimate"] for arm in report["arms"] if arm["name"] != "new"]
    assert estimates == pytest.approx([10, 10], abs=0.3)
    assert report["switched"] == sum(a.arm != b.arm for a, b in zip(own, meanwhile, strict=True))
    books = sum(arm["mean"] * arm["learned"] for arm in report["arms"] if arm["mean"] is not None)
    assert books == pytest.approx(10 * len(SUBJECTS))


def test_the_learner_is_taught_a_stand_ins_outcome_once_and_for_the_subjects_own_arm():
    bandit = new_bandit(learner={"kind": "thompson"}, feedback=SUMMED)
    visit(bandit)
    bandit.update(paused_on="a")
    bandit.feedback_batch(
        {"decision": one, "reward": at % 2} for at, one in enumerate(visit(bandit))
    )
    bandit.update(paused_on=None)
    bandit.seconds += 101
    assert bandit.snapshot()[Learning].policy.updates == len(SUBJECTS)
    assert 0.01 < bandit.act(distribution=True).distribution["b"] < 0.99


@pytest.mark.parametrize("override", ["a pause", "a pause on the other arm", "shadow"])
def test_those_who_first_come_during_an_override_get_an_arm_and_a_group_after_it(override):
    changes, request = OVERRIDES[override]
    bandit = new_bandit(holdout={"arm": "a", "share": 0.3}, sticky_seconds=30 * 86_400)
    bandit.update(**changes)
    assert visit(bandit, **request) == visit(bandit, **request)
    bandit.update(**USUAL)
    own = visit(bandit)
    assert 140 < sum(one.holdout for one in own) < 220
    assert 160 < sum(one.arm == "b" for one in own) < 260


def test_a_stand_in_is_kept_while_the_override_lasts_and_its_refund_follows_it():
    bandit = new_bandit(arms=["a", "b", "c"], feedback=SUMMED)
    own = bandit.act(subject="s")
    bandit.update(arms=[{"name": own.arm, "status": "paused"}])
    stand_in = bandit.act(subject="s")
    assert bandit.act(subject="s") == stand_in != own
    bandit.feedback(subject="s", reward=50, feedback_id="order")
    bandit.seconds += 101
    bandit.feedback(subject="s", reward=-20, feedback_id="refund", adjusts="order")
    means = {arm["name"]: arm["mean"] for arm in bandit.report()["arms"]}
    assert (means[own.arm], means[stand_in.arm]) == (0, 30)
    logged = next(iter(bandit._workspace.rows.decisions.values()))
    assert logged.results(logged.received.with_stand_ins) == {"": 30}


def test_an_own_decision_is_found_behind_any_number_of_stand_ins():
    bandit = new_bandit(arms=["x", "y"])
    own = bandit.act(subject="s")
    other = "y" if own.arm == "x" else "x"
    for number in range(30):
        bandit.update(paused_on=None, arms=[f"new-{number}"])
        bandit.update(paused_on=f"new-{number}")
        assert bandit.act(subject="s", arms=[other, f"new-{number}"]).arm == f"new-{number}"
    bandit.update(paused_on=None)
    assert bandit.act(subject="s") == own


def rewards(api, name):
    return [row["reward"] for row in api.log(name)]


def test_a_sale_goes_to_the_decision_that_was_served_last(api):
    name = api.create(arms=["x", "y"])
    for arm in "xyx":
        api.act(name, subject="s", arms=[arm])
    api.ok("POST", "/feedback", {"experiment": name, "subject": "s", "reward": 5})
    assert rewards(api, name) == [5, None]


def test_a_sale_goes_to_the_back_ends_decision_after_a_pages(admin_api):
    name, subject = admin_api.create(), secrets.token_hex(16)
    with holding(admin_api, "client") as page:
        for caller in (admin_api, page, admin_api):
            caller.act(name, subject=subject)
    admin_api.ok("POST", "/feedback", {"experiment": name, "subject": subject, "reward": 5})
    assert rewards(admin_api, name) == [5, None]


def test_a_pages_logins_never_bind_the_back_ends_subjects(admin_api):
    name, visitor = admin_api.create(), secrets.token_hex(16)
    addresses = [f"customer-number-{number}@example.org" for number in range(50)]
    with holding(admin_api, "client") as page:
        first = page.act(name, subject=visitor)
        for address in addresses:
            assert page.act(name, subject=address, previous_subject=visitor) == first
        assert page.act(name, subject=addresses[0]) == first
    made_for = admin_api.batch("/act", [{"experiment": name, "subject": one} for one in addresses])
    assert len({one["decision_id"] for one in made_for} - {first["decision_id"]}) == 50
    orders = [{"experiment": name, "subject": one, "reward": 1} for one in addresses]
    assert admin_api.batch("/feedback", orders) == [{"status": "accepted"}] * 50


def test_the_report_counts_subjects_whom_local_clients_showed_several_arms(api):
    policy = policy_of(api, name := api.create())
    for arms in ("aab", "abb", "aab"):
        shown = [made(policy, subject=f"s{at}", arm=arm) for at, arm in enumerate(arms)]
        assert upload(api, name, policy, shown) == ["accepted"] * 3
    assert api.report(name)["switched"] == 1

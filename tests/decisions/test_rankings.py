"""Several arms for one request: rankings, and backups."""

import random
from collections import Counter, defaultdict

import pytest

from tests.support.api import assert_refused, serving
from tests.support.clock import Clock
from tests.support.seeds import shifted
from tests.support.stored import assert_learner_matches_log

ARMS = list("abcdef")


def arms_of(answer, part="ranking"):
    return [one["arm"] for one in answer[part]]


def test_each_position_is_a_decision_of_its_own(api):
    name = api.create(arms=[{"name": arm, "payload": arm * 2} for arm in ARMS])
    page = api.act(name, count=3, context={"country": "DE"})
    assert page["ranking"][0].items() <= page.items()
    assert [one["probability"] for one in page["ranking"]] == [1 / 6, 1 / 5, 1 / 4]
    assert [one["payload"] for one in page["ranking"]] == [arm * 2 for arm in arms_of(page)]
    assert api.feedback(page["ranking"][1], reward=2) == "accepted"

    log = api.log(name)
    assert [(row["position"], row["reward"]) for row in log] == [(1, None), (2, 2), (3, None)]
    assert set(log[2]["arms"]) == set(ARMS) - set(arms_of(page)[:2])
    assert (api.report(name)["decisions"], api.report(name)["learned"]) == (3, 1)
    assert sorted(arms_of(api.act(name, count=50, arms=["x", "a"]))) == ["a", "x"]
    assert api.act(name)["ranking"] is None


def test_a_retry_and_a_returning_subject_get_the_same_page(api):
    name = api.create(arms=[f"arm-{n}" for n in range(40)])
    request = {"count": 30, "backups": 2, "subject": "ann"}
    page = api.act(name, request_id="r", **request)
    assert api.act(name, request_id="r", **request) == api.act(name, **request) == page
    other = api.post("/act", json={"experiment": name, "request_id": "r", **request, "count": 3})
    assert_refused(other, 409, "request_id_reused")
    assert len(api.act(name, count=2, subject="ann")["ranking"]) == 2
    assert api.act(name, **request) == page
    assert api.report(name)["decisions"] == 32

    api.change(name, arms=[{"name": arms_of(page)[-1], "status": "removed"}])
    assert arms_of(page)[-1] not in arms_of(api.act(name, **request))
    assert api.ok("POST", f"/experiments/{name}/erase", {"subject": "ann"})["decisions"] == 66


def test_a_deferred_page_is_activated_whole_or_position_by_position(sqlite_api):
    api, name = sqlite_api, sqlite_api.create(arms=ARMS)
    page = api.act(name, count=3, backups=1, deferred=True, request_id="r")
    assert api.report(name)["deferred"] == 3
    api.ok("POST", "/activate", {"decision_id": page["ranking"][1]["decision_id"]})
    assert api.report(name)["decisions"] == 1
    api.ok("POST", "/activate", {"experiment": name, "request_id": "r"})
    assert (api.report(name)["decisions"], api.report(name)["deferred"]) == (3, 0)


def test_a_withdrawn_page_leaves_nothing(sqlite_api):
    api, name = sqlite_api, sqlite_api.create(arms=ARMS)
    api.act(name, count=3, backups=1, request_id="r", subject="ann")
    api.ok("POST", "/withdraw", {"requests": [{"experiment": name, "request_id": "r"}]})
    assert {(row["status"], row["subject"]) for row in api.log(name)} == {("abandoned", None)}
    assert (api.report(name)["decisions"], api.report(name)["deferred"]) == (0, 0)


def test_one_order_may_be_reported_to_two_positions(sqlite_api):
    api, name = sqlite_api, sqlite_api.create(arms=ARMS, feedback={"combine": "sum"})
    first, second = api.act(name, count=2, subject="ann")["ranking"]
    order = {"reward": 5, "feedback_id": "order"}
    statuses = [api.feedback(one, **order) for one in (second, first, second)]
    assert statuses == ["accepted", "accepted", "duplicate"]


def test_a_pause_and_a_named_holdout_still_fill_the_page(sqlite_api):
    api, name = sqlite_api, sqlite_api.create(arms=ARMS, holdout={"arm": "c", "share": 0.5})
    held = [page for page in api.act_many(name, 60, count=3) if page["holdout"]]
    assert {tuple(arms_of(page)) for page in held} == {("c", "a", "b")}
    api.change(name, paused_on="e")
    assert arms_of(api.act(name, count=3, baseline=["f"])) == ["e", "f", "a"]


@pytest.mark.thorough
@pytest.mark.statistical
@pytest.mark.parametrize("kind", ["auto", "thompson"])
def test_logged_probabilities_match_the_frequencies_at_each_position(sqlite_api, kind):
    """Of 4.5 standard deviations, in 12 cells: it fails on under 0.1% of seeds."""
    arms, rng = [{"name": "a", "max_share": 0.6}, "b", "c", "d"], random.Random(shifted())
    api, name = sqlite_api, sqlite_api.create(arms=arms, learner={"kind": kind}, seed=shifted())
    api.play(name, 450, lambda arm: {"reward": rng.gauss(0.1 * (arm == "a"), 1)})
    api.act_many(name, 600, count=3)
    seen, expected, variances = Counter(), Counter(), Counter()
    for row in api.log(name)[450:]:
        seen[row["position"], row["arm"]] += 1
        for arm, probability in zip(row["arms"], row["probabilities"], strict=True):
            expected[row["position"], arm] += probability
            variances[row["position"], arm] += probability * (1 - probability)
    for cell, mean in expected.items():
        assert abs(seen[cell] - mean) <= 4.5 * variances[cell] ** 0.5 + 2


@pytest.mark.thorough
def test_the_lift_of_a_page_is_that_of_the_sum_of_its_positions(database_url, tmp_path):
    clock, values = Clock(tmp_path), {"a": 1, "b": 2, "c": 3, "d": 6}
    with serving(database_url, clock=clock) as api:
        settings = {"holdout": {"share": 0.4}, "feedback": {"default": 0}}
        settings |= {"seed": 0, "exploration_floor": 0.5}
        name = api.create(arms=list(values), learner={"kind": "auto"}, **settings)
        totals = defaultdict(list)
        for _ in range(4):
            reports = []
            for page in api.act_many(name, 100, count=2, baseline=["a", "b"]):
                rewards = [values[arm] / 2**at for at, arm in enumerate(arms_of(page))]
                totals[page["holdout"]].append(sum(rewards))
                for one, reward in zip(page["ranking"], rewards, strict=True):
                    reports.append({"decision_id": one["decision_id"], "reward": reward})
            api.batch("/feedback", reports)
            clock.move(2 * 86_400)
            report = api.settle(name)

    assert set(totals[True]) == {2}
    assert report["lift"]["per"] == "ranking"
    assert report["lift"]["estimate"] == pytest.approx(sum(totals[False]) / len(totals[False]) - 2)
    assert [one["baseline_mean"] for one in report["positions"]] == [1, 1]
    assert report["positions"][1]["attention"] == pytest.approx(0.5, abs=0.3)
    assert_learner_matches_log(database_url, name)


@pytest.mark.parametrize("kind", ["auto", "thompson", "ftpl", "linucb"])
def test_backups_come_by_expected_outcome(sqlite_api, kind):
    means = {"a": 0.3, "b": 0.9, "c": 0.0, "d": 0.6}
    arms = [{"name": a, "features": [float(a == b) for b in means]} for a in means]
    learner = {"kind": kind} | ({"scale": 1} if kind == "ftpl" else {})
    api, name = sqlite_api, sqlite_api.create(arms=arms, learner=learner, exploration_floor=1)
    api.play(name, 400, lambda arm: {"reward": means[arm]})
    for answer in api.act_many(name, 10, backups=5):
        assert arms_of(answer, "backups") == [arm for arm in "bdac" if arm != answer["arm"]]


@pytest.mark.thorough
def test_a_backup_counts_only_with_feedback_and_is_no_evidence(database_url, tmp_path):
    clock = Clock(tmp_path)
    with serving(database_url, clock=clock) as api:
        name, rng = api.create(arms=list("abc"), feedback={"default": 0}), random.Random(shifted())
        answers = api.act_many(name, 600, backups=2)
        reports = [{"decision_id": a["decision_id"], "reward": rng.random()} for a in answers]
        tried = [answer["backups"][0] for answer in answers[:100]]
        api.batch("/feedback", reports)
        api.batch("/feedback", [{"decision_id": b["decision_id"], "reward": 50} for b in tried])
        assert (api.report(name)["decisions"], api.report(name)["deferred"]) == (700, 0)
        clock.move(2 * 86_400)
        report = api.settle(name)

    assert report["decisions"] == report["learned"] == 700
    assert report["arms"][0]["mean"] > 5
    assert all(arm["estimate"]["high"] < 1 for arm in report["arms"])
    assert_learner_matches_log(database_url, name)


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ({"count": 0}, "count"),
        ({"count": 51}, "count"),
        ({"backups": -1}, "backups"),
        ({"baseline": ["a", "a"]}, "more than once"),
        ({"baseline": "z"}, "'z' is not among the experiment's arms"),
        ({"baseline": "b", "arms": ["a"]}, "'b' is not among the request's arms"),
    ],
)
def test_refusals_name_their_cause(sqlite_api, request_, words):
    answer = sqlite_api.post("/act", json={"experiment": sqlite_api.create(), **request_})
    assert_refused(answer, 422, "invalid_request", words)


def test_a_private_experiment_gives_one_arm(sqlite_api):
    name = sqlite_api.create(privacy={"epsilon": 1, "low": 0, "high": 1})
    answer = sqlite_api.post("/act", json={"experiment": name, "count": 2})
    assert_refused(answer, 422, "invalid_request", "count", "private")

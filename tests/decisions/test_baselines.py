"""Starting beside the application's own choice."""

import random

import pytest

from tests.support.api import assert_refused
from tests.support.seeds import shifted
from tests.support.stored import assert_learner_matches_log


def test_a_holdout_without_an_arm_gets_the_baseline(sqlite_api):
    api, name = sqlite_api, sqlite_api.create(arms=list("abc"), holdout={"share": 0.5})
    for baseline in "bc":
        answers = api.act_many(name, 60, baseline=baseline)
        assert {(a["arm"], a["probability"]) for a in answers if a["holdout"]} == {(baseline, 1)}
    assert_refused(api.post("/act", json={"experiment": name}), 422, "invalid_request", "holdout")

    api.change(name, arms=[{"name": "c", "status": "paused"}])
    assert not any(answer["holdout"] for answer in api.act_many(name, 40, baseline="c"))


@pytest.mark.statistical
def test_a_shadow_learns_and_leaving_it_keeps_that(api):
    settings = {"learner": {"kind": "auto"}, "holdout": {"share": 0.2}, "shadow": True}
    name, rng = api.create(**settings, seed=shifted()), random.Random(shifted())
    assert_refused(api.post("/act", json={"experiment": name}), 422, "invalid_request", "shadow")
    for _ in range(10):
        baselines = rng.choices("ab", [3, 1], k=60)
        answers = api.batch("/act", [{"experiment": name, "baseline": arm} for arm in baselines])
        assert [answer["arm"] for answer in answers] == baselines
        reports = [
            {"decision_id": a["decision_id"], "reward": rng.gauss(a["arm"] == "b", 0.3)}
            for a in answers
        ]
        api.batch("/feedback", reports)

    report = api.report(name)
    assert report["shadow"]["decisions"] == report["learned"] == 600
    assert 0.15 < report["shadow"]["agreement"] < 0.45
    assert (report["verdict"]["code"], report["lift"]) == ("too_early", None)
    assert "In shadow" in report["verdict"]["sentence"]
    assert all(row["shadow"] and not row["holdout"] for row in api.log(name))

    api.change(name, shadow=False)
    answers = api.act_many(name, 30, baseline="a", distribution=True)
    assert next(a for a in answers if not a["holdout"])["distribution"]["b"] > 0.9
    assert_learner_matches_log(api.database_url, name)


def test_in_shadow_a_subject_follows_the_baseline(sqlite_api):
    api, name = sqlite_api, sqlite_api.create(arms=list("abc"))
    other = next(arm for arm in "abc" if arm != api.act(name, subject="ann")["arm"])
    api.change(name, shadow=True, force=True)
    first = api.act(name, subject="ann", baseline=other)
    assert first["arm"] == other
    assert api.act(name, subject="ann", baseline=other) == first
    page = api.act(name, count=3, backups=1, baseline=["c", "a"])
    assert [one["arm"] for one in page["ranking"] + page["backups"]] == ["c", "a", "b"]
    assert len(page["ranking"]) == 2

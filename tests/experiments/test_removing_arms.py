"""A catalogue whose arms come and go."""

import random

from tests.support.api import assert_refused


def removal(*names):
    return [{"name": name, "status": "removed"} for name in names]


def test_a_removed_arm_leaves_the_settings_and_keeps_its_log(api):
    name, rng = api.create(arms=list("abc")), random.Random(0)
    api.play(name, 600, lambda arm: {"reward": rng.gauss("abc".index(arm), 0.3)})
    pending = api.act(name, arms=["c"])
    assert api.report(name)["verdict"]["arm"] == "c"
    for _ in range(2):
        assert [arm["name"] for arm in api.change(name, arms=removal("c"))["arms"]] == ["a", "b"]

    assert api.feedback(pending, reward=2) == "accepted"
    assert {answer["arm"] for answer in api.act_many(name, 50)} == {"a", "b"}
    assert api.arms(name)["c"]["status"] == "removed"
    assert api.report(name)["verdict"]["arm"] == "b"
    assert "Removed the arm 'c'" in api.get(f"/experiments/{name}/changes").text
    api.change(name, arms=["c"])
    assert api.report(name)["verdict"]["arm"] == "c"


def test_what_is_in_use_cannot_be_removed(sqlite_api):
    name = sqlite_api.create(holdout={"arm": "a", "share": 0.1})
    for names, words in (("a", "holdout.arm"), ("ab", "at least one")):
        answer = sqlite_api.patch(f"/experiments/{name}", json={"arms": removal(*names)})
        assert_refused(answer, 422, "invalid_request", words)
    answer = sqlite_api.put("/experiments/never", json={"arms": removal("a")})
    assert_refused(answer, 422, "invalid_request", "status")


def test_new_arms_are_counted_however_many_have_gone(sqlite_api):
    api, name, old = sqlite_api, sqlite_api.create(), ["a", "b"]
    for day in range(4):
        new = [f"{day}-{n}" for n in range(700)]
        api.change(name, arms=[*removal(*old), *new])
        made = api.batch("/act", [{"experiment": name, "arms": [arm]} for arm in new])
        api.batch("/feedback", [{"decision_id": one["decision_id"], "reward": 1} for one in made])
        old = new
    arms = api.arms(name)
    assert len(arms) == 1_700
    assert {(arm["decisions"], arm["learned"]) for arm in arms.values()} == {(1, 1)}

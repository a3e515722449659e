import pytest

from tests.support.api import assert_refused, eventually

SETTINGS = {
    "arms": ["a", {"name": "b", "payload": {"colour": "red"}}],
    "learner": {"kind": "uniform"},
}


def test_creating_can_be_repeated_whatever_was_patched_since(api, unique_name):
    path = f"/experiments/{unique_name}"
    assert api.put(path, json=SETTINGS).status_code == 201
    api.change(unique_name, arms=["c"])

    spelled_out = SETTINGS | {"objective": "reward", "feedback": {"window_seconds": 86400}}
    again = api.put(path, json=spelled_out)

    assert again.status_code == 200
    assert [arm["name"] for arm in again.json()["arms"]] == ["a", "b", "c"]
    assert again.json() == api.get(path).json()


def test_other_settings_are_a_conflict(api):
    name = api.create()
    response = api.put(f"/experiments/{name}", json=SETTINGS | {"objective": "loss"})
    assert_refused(response, 409, "experiment_exists", name)
    assert api.get(f"/experiments/{name}").json()["objective"] == "reward"


def test_listing_comes_in_pages(api, unique_name):
    names = [api.create(f"{unique_name}-{number}") for number in range(3)]
    first = api.get("/experiments", params={"after": unique_name, "limit": 2}).json()
    second = api.get("/experiments", params={"after": first["next"], "limit": 1}).json()
    assert [one["name"] for one in first["experiments"] + second["experiments"]] == names
    assert api.get("/experiments", params={"limit": 1000}).json()["next"] is None


@pytest.mark.parametrize("restart", ["reset", "delete"])
def test_outcomes_do_not_leak_across_a_fresh_start(api, restart):
    name = api.create()
    old = api.act(name, request_id="r", subject="s")
    if restart == "reset":
        api.ok("POST", f"/experiments/{name}/reset")
    else:
        assert api.delete(f"/experiments/{name}").status_code == 204
        assert_refused(api.get(f"/experiments/{name}"), 404, "experiment_not_found", name)
        api.create(name)

    new = api.act(name, request_id="r", subject="s")

    assert new["decision_id"] != old["decision_id"]
    assert_refused(api.try_feedback(old, reward=1), 404, "decision_not_found")
    assert (api.report(name)["decisions"], api.report(name)["learned"]) == (1, 0)
    assert [row["decision_id"] for row in api.log(name)] == [new["decision_id"]]


def test_arms_come_and_go_without_losing_what_was_learned(api):
    name = api.create(arms=["a", "b"], learner={"kind": "thompson"}, seed=1)
    pay = {"a": 0.0, "b": 1.0, "late": 2.0}
    api.play(name, 400, lambda arm: {"reward": pay[arm]})

    api.change(name, arms=[{"name": "b", "status": "paused"}])
    assert {one["arm"] for one in api.act_many(name, 20)} == {"a"}
    assert api.act(name, arms=["a", "b"])["probability"] == 1
    assert_refused(api.post("/act", json={"experiment": name, "arms": ["b"]}), 409, "no_active_arm")

    api.change(name, arms=[{"name": "b", "status": "active"}])
    assert {one["arm"] for one in api.act_many(name, 20)} == {"b"}

    api.change(name, arms=["late", {"name": "a", "status": "retired"}])
    assert api.play(name, 300, lambda arm: {"reward": pay[arm]})[-1]["arm"] == "late"
    assert api.arms(name)["a"]["status"] == "retired"
    assert api.arms(name)["a"]["mean"] == 0


def test_an_arm_that_requests_bring_can_be_paused_too(sqlite_api):
    name = sqlite_api.create(arms=[], holdout={"arm": "own", "share": 0.1})
    sqlite_api.change(name, arms=[{"name": "broken", "status": "paused"}])
    assert {one["arm"] for one in sqlite_api.act_many(name, 20, arms=["broken", "own"])} == {"own"}


def test_a_patch_keeps_what_it_does_not_name(sqlite_api):
    name = sqlite_api.create(**SETTINGS, feedback={"default": 0, "bounds": [0, 9]})
    patched = sqlite_api.change(
        name, arms=[{"name": "b", "features": {"price": 2}}], feedback={"bounds": None}
    )
    assert patched["arms"][1]["payload"] == {"colour": "red"}
    assert (patched["feedback"]["default"], patched["feedback"]["bounds"]) == (0, None)


def test_pausing_serves_one_arm_until_it_is_resumed(api):
    name = api.create(arms=["a", "b", "c"], holdout={"arm": "a", "share": 0.5}, seed=1)
    api.change(name, paused_on="b")
    assert {(one["arm"], one["probability"]) for one in api.act_many(name, 30)} == {("b", 1)}
    assert api.act(name, arms=["c", "a"])["arm"] == "c"

    api.change(name, paused_on=None)
    assert {one["arm"] for one in api.act_many(name, 60)} == {"a", "b", "c"}


def test_every_change_is_recorded_with_its_time(api):
    name = api.create()
    api.change(name, arms=["c", {"name": "a", "status": "paused"}], exploration_floor=0.25)
    api.change(name, arms=["c"])
    api.ok("POST", f"/experiments/{name}/reset")

    changes = api.ok("GET", f"/experiments/{name}/changes")["changes"]

    assert [change["summary"] for change in reversed(changes)] == [
        "Created",
        "Paused the arm 'a'",
        "Added the arm 'c'",
        "Set exploration_floor to 0.25",
        "Reset",
    ]
    assert changes[0]["at"] > changes[-1]["at"]
    older = api.get(f"/experiments/{name}/changes", params={"before": changes[-2]["id"]})
    assert older.json()["changes"] == changes[-1:]


@pytest.mark.parametrize(
    ("patch", "words"),
    [
        ({"objective": "loss"}, ["objective", "never changes"]),
        ({"seed": 1}, ["seed", "never changes"]),
        ({"paused_on": "nobody"}, ["paused_on", "nobody"]),
        ({"arms": [{"name": n, "status": "retired"} for n in "ab"]}, ["stay active"]),
        ({"arms": ["c"], "learner": {"kind": "ftpl"}}, ["scale"]),
        ({"arms": [f"arm-{number}" for number in range(999)]}, ["arms", "1000"]),
    ],
)
def test_a_bad_patch_changes_nothing(sqlite_api, patch, words):
    name = sqlite_api.create()
    before = sqlite_api.get(f"/experiments/{name}").json()
    response = sqlite_api.patch(f"/experiments/{name}", json=patch)
    assert_refused(response, 422, "invalid_request", *words)
    assert sqlite_api.get(f"/experiments/{name}").json() == before


def test_a_floor_is_part_of_the_logged_probability(sqlite_api):
    name = sqlite_api.create(learner={"kind": "thompson"}, exploration_floor=0.2, seed=1)
    sqlite_api.play(name, 400, lambda arm: {"reward": float(arm == "b")})
    answer = sqlite_api.act(name, distribution=True)
    assert answer["distribution"] == pytest.approx({"a": 0.1, "b": 0.9})
    assert answer["probability"] == answer["distribution"][answer["arm"]]


def test_a_deterministic_learner_that_must_wait_still_explores(sqlite_api):
    arms = [{"name": "short", "features": [0.1, 0]}, {"name": "long", "features": [0, 1]}]
    waiting = sqlite_api.create(arms=arms, learner={"kind": "linucb"}, feedback={"default": 0})
    at_once = sqlite_api.create(arms=arms, learner={"kind": "linucb"})
    assert sqlite_api.act(waiting, distribution=True)["distribution"]["short"] == 0.05
    assert sqlite_api.act(at_once, distribution=True)["distribution"]["short"] == 0


def test_a_new_learner_skips_the_history_that_it_cannot_read(sqlite_api):
    name = sqlite_api.create()
    settled, pending = sqlite_api.act_many(name, 2)
    sqlite_api.feedback(settled, reward=1)
    arms = [{"name": "a", "features": [1, 0]}, {"name": "b", "features": [0, 1]}]

    sqlite_api.finish(name, sqlite_api.change(name, arms=arms, learner={"kind": "linucb"})["job"])
    sqlite_api.feedback(pending, reward=1)
    sqlite_api.feedback(sqlite_api.act(name), reward=1)

    assert sum(arm["skipped"] for arm in sqlite_api.arms(name).values()) == 2
    assert sqlite_api.report(name)["learned"] == 3


def test_a_new_learner_takes_over_with_the_history(api):
    name = api.create(seed=1)
    api.play(name, 400, lambda arm: {"reward": float(arm == "b")})
    api.change(name, learner={"kind": "thompson"})
    eventually(lambda: api.get(f"/experiments/{name}").json()["learner"]["kind"] == "thompson")
    assert api.act(name, distribution=True)["distribution"]["b"] > 0.99

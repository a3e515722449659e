import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from longarm.decisions.readers.learning import Learning
from tests.support.api import assert_refused
from tests.support.seeds import shifted
from tests.support.stored import stored_snapshot

FTPL = {"kind": "ftpl", "horizon": 2000, "scale": 1}


@pytest.mark.statistical
def test_the_service_learns_and_reports(api):
    arms = ["a", "b", {"name": "c", "payload": {"colour": "red", "id": 2**70}}]
    name = api.create(arms=arms, learner=FTPL, seed=shifted(1))
    made = api.play(name, 1500, lambda arm: {"reward": 1.0 if arm == "c" else 0.25})
    waiting = api.act(name)

    played = Counter(decision["arm"] for decision in made)
    assert Counter(decision["arm"] for decision in made[-200:])["c"] > 160
    assert next(one for one in made if one["arm"] == "c")["payload"] == arms[2]["payload"]
    report = api.report(name)
    assert [report[count] for count in ("decisions", "learned", "pending", "expired")] == [
        1501,
        1500,
        1,
        0,
    ]
    assert [
        (arm["name"], arm["decisions"], arm["learned"], arm["mean"]) for arm in report["arms"]
    ] == [
        (arm, played[arm] + (waiting["arm"] == arm), played[arm], mean)
        for arm, mean in [("a", 0.25), ("b", 0.25), ("c", 1.0)]
    ]


def test_a_seed_fixes_the_choices_whatever_the_name_the_sign_or_the_batching(api):
    def choices(objective, sign, batched):
        name = api.create(arms=list("abc"), learner=FTPL, objective=objective, seed=shifted(7))
        noise, made = random.Random(shifted()), []
        for _ in range(6):
            some = api.act_many(name, 5) if batched else [api.act(name) for _ in range(5)]
            for decision in some:
                api.feedback(decision, **{objective: sign * noise.random()})
            made += [(decision["arm"], decision["probability"]) for decision in some]
        return made

    assert choices("reward", 1, batched=True) == choices("loss", -1, batched=False)


def test_without_a_seed_experiments_differ(sqlite_api):
    first, second = (sqlite_api.act_many(sqlite_api.create(), 64) for _ in range(2))
    assert [one["arm"] for one in first] != [one["arm"] for one in second]  # fails once in 2⁶⁴


def test_only_the_allowed_arms_are_played(api):
    name = api.create(learner=FTPL, seed=shifted(1))
    api.play(name, 200, lambda arm: {"reward": float(arm == "a")})
    decision = api.act(name, arms=["b"])
    assert (decision["arm"], decision["probability"]) == ("b", 1)


def test_requests_may_bring_their_own_arms(api):
    name = api.create(arms=[])
    request = {"arms": [{"name": "fresh", "payload": [1, "é"]}], "request_id": "r"}
    assert api.act(name, **request)["payload"] == api.act(name, **request)["payload"] == [1, "é"]
    assert api.arms(name)["fresh"]["decisions"] == 1
    assert_refused(api.post("/act", json={"experiment": name}), 422, "invalid_request", "arms")


def test_the_report_lists_a_bounded_number_of_arms_and_counts_them_all(sqlite_api):
    name = sqlite_api.create(arms=[])
    for start in (0, 1000, 2000):
        requests = [{"experiment": name, "arms": [f"arm-{start + n}"]} for n in range(1000)]
        sqlite_api.batch("/act", requests)
    report = sqlite_api.report(name)
    assert (report["decisions"], len(report["arms"])) == (3000, 2000)


def test_the_same_request_id_gets_the_same_decision(api):
    name = api.create()
    first = api.act(name, request_id="r", context={"x": 1, "y": 2})
    assert api.act(name, request_id="r", context={"y": 2, "x": 1}) == first
    other = api.post("/act", json={"experiment": name, "request_id": "r", "context": {"x": 2}})
    assert_refused(other, 409, "request_id_reused")
    assert len({one["decision_id"] for one in api.act_many(name, 5, request_id="again")}) == 1
    assert api.report(name)["decisions"] == 2


def test_feedback_counts_once(api):
    name = api.create()
    decision = api.act(name)
    with ThreadPoolExecutor(20) as pool:
        statuses = Counter(pool.map(lambda _: api.feedback(decision, reward=0.1), range(20)))
    assert statuses == {"accepted": 1, "duplicate": 19}
    assert_refused(api.try_feedback(decision, reward=2), 409, "feedback_conflict")
    assert (api.report(name)["learned"], api.arms(name)[decision["arm"]]["mean"]) == (1, 0.1)


def test_a_decision_id_cannot_be_guessed_from_its_time(api):
    real = api.act(api.create())["decision_id"]
    forged = real[:-1] + ("A" if real[-1] != "A" else "B")
    for text in (forged, f"{real}\n", "nonsense", "é" * 32, "_" * 32):
        assert_refused(api.try_feedback({"decision_id": text}, reward=1), 404, "decision_not_found")


def test_a_failed_item_does_not_touch_the_rest_of_its_batch(api):
    name = api.create()
    body = (
        '{"requests": [{"experiment": "NAME"}, {"experiment": "missing"}, 7,'
        '{"experiment": "NAME", "subject": "\\u0000"}, {"experiment": "NAME", "\\ud800": 1},'
        '{"experiment": "NAME", "context": {"x": ["\\ud800"]}}, {"experiment": "NAME"}]}'
    )
    results = api.post("/act/batch", content=body.replace("NAME", name)).json()["results"]
    statuses = [result.get("error", {}).get("status") for result in results]
    assert statuses == [None, 404, 422, 422, 422, 422, None]

    first, last = ({"decision_id": results[at]["decision_id"]} for at in (0, -1))
    reports = [first | {"reward": 1}, {"decision_id": "?", "reward": 1}, last | {"loss": 1}]
    results = api.batch("/feedback", [*reports, first | {"reward": 1}, last | {"reward": 2}])
    assert [result.get("status") or result["error"]["code"] for result in results] == [
        "accepted",
        "decision_not_found",
        "invalid_request",
        "duplicate",
        "accepted",
    ]
    assert api.report(name)["learned"] == 2


def test_a_subject_keeps_its_arm_while_that_is_on_offer(api):
    name = api.create()
    first = api.act(name, subject="s", request_id="first")
    other = "b" if first["arm"] == "a" else "a"

    assert api.act(name, subject="s", request_id="second", context={"page": 2}) == first
    elsewhere = api.act(name, subject="s", arms=[other])
    assert elsewhere["arm"] == other
    assert api.act(name, subject="s", arms=[first["arm"]]) == first
    assert api.report(name)["decisions"] == 2

    api.ok("POST", "/feedback", {"experiment": name, "subject": "s", "reward": 1})
    again = {"experiment": name, "request_id": "second", "reward": 1}
    assert api.ok("POST", "/feedback", again) == {"status": "duplicate"}
    api.feedback(elsewhere, reward=2)
    assert {arm: of["mean"] for arm, of in api.arms(name).items()} == {first["arm"]: 1, other: 2}

    api.change(name, arms=[{"name": other, "status": "paused"}])
    assert api.act(name, subject="s") == first


def test_a_subject_gets_one_decision_from_one_batch(api):
    assert len({one["decision_id"] for one in api.act_many(api.create(), 9, subject="s")}) == 1


def test_a_deferred_decision_counts_once_it_is_activated(api):
    name = api.create()
    decision = api.act(name, deferred=True)
    api.feedback(decision, reward=3)
    assert [api.report(name)[n] for n in ("deferred", "decisions", "learned")] == [1, 0, 0]

    reference = {"decision_id": decision["decision_id"]}
    statuses = [api.ok("POST", "/activate", reference)["status"] for _ in range(2)]

    assert statuses == ["accepted", "duplicate"]
    assert [api.report(name)[n] for n in ("deferred", "decisions", "learned")] == [0, 1, 1]


def test_the_holdout_is_stable_trains_nothing_and_shows_the_lift(api):
    settings = {"learner": {"kind": "thompson"}, "holdout": {"arm": "a", "share": 0.3}, "seed": 3}
    name = api.create(**settings)
    subjects = [{"experiment": name, "subject": f"user-{number}"} for number in range(600)]
    made = api.batch("/act", subjects)
    held_out = [one for one in made if one["holdout"]]
    assert 140 < len(held_out) < 220
    assert {(one["arm"], one["probability"]) for one in held_out} == {("a", 1)}

    api.batch("/feedback", [{"decision_id": one["decision_id"], "reward": 0} for one in held_out])
    assert stored_snapshot(api.database_url, name)[Learning].policy.updates == 0
    assert api.report(name)["lift"] is None

    others = [one for one in made if not one["holdout"]]
    api.batch(
        "/feedback",
        [{"decision_id": one["decision_id"], "reward": float(one["arm"] == "b")} for one in others],
    )
    lift = api.report(name)["lift"]
    assert lift["estimate"] == pytest.approx(sum(one["arm"] == "b" for one in others) / len(others))
    assert 0 < lift["low"] < lift["estimate"] < lift["high"]

    api.ok("POST", f"/experiments/{name}/reset")
    again = api.batch("/act", subjects[::-1])[::-1]
    assert [one["holdout"] for one in again] == [one["holdout"] for one in made]


@pytest.mark.statistical
@pytest.mark.parametrize(
    "learner", [{"kind": "linucb"}, {"kind": "hvt-ucb", "horizon": 2000, "scale": 0.1}], ids=str
)
def test_linear_learners_take_new_vectors_on_every_request(api, learner):
    name, draw, wins = (
        api.create(arms=[], learner=learner, seed=shifted(1)),
        random.Random(shifted(1)),
        [],
    )
    for _ in range(12):
        offers = [
            {arm: [draw.uniform(-0.7, 0.7), draw.uniform(-0.7, 0.7)] for arm in "xyz"}
            for _ in range(25)
        ]
        arms = [[{"name": n, "features": f} for n, f in offer.items()] for offer in offers]
        made = api.batch("/act", [{"experiment": name, "arms": some} for some in arms])
        pay = [offer[one["arm"]][0] for offer, one in zip(offers, made, strict=True)]
        reports = [
            {"decision_id": one["decision_id"], "reward": p, "scale": 0.1}
            for one, p in zip(made, pay, strict=True)
        ]
        assert api.batch("/feedback", reports[::-1]) == [{"status": "accepted"}] * 25
        wins += [
            p == max(f[0] for f in offer.values()) for p, offer in zip(pay, offers, strict=True)
        ]
    assert sum(wins[-100:]) > 80

    short = api.post("/act", json={"experiment": name, "arms": [{"name": "odd", "features": [1]}]})
    assert_refused(short, 422, "invalid_request", "'odd'", "2")


def test_a_vector_past_the_norm_bound_is_refused_by_name(sqlite_api):
    name = sqlite_api.create(arms=[], learner={"kind": "hvt-ucb", "horizon": 100, "scale": 1})
    request = {"experiment": name, "arms": [{"name": "huge", "features": [30, 40]}]}
    assert_refused(sqlite_api.post("/act", json=request), 422, "invalid_request", "huge")
    assert sqlite_api.act(name, arms=[{"name": "fine", "features": [0, 0, 1]}])["arm"] == "fine"

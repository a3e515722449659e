"""What the report, the command and the page say of the context."""

import random

import pytest

from longarm.learners.auto.context.basis import MAX_COLUMNS
from longarm.learners.auto.context.features import MAX_VALUES, MAX_VECTOR_NUMBERS
from tests.dashboard.reading import text_of
from tests.support.seeds import shifted
from tests.support.shop import Shop


def play(api, context_of, reward_of, rounds):
    name, rng = api.create(learner={"kind": "auto"}, seed=shifted(1)), random.Random(shifted())
    for _ in range(rounds // 50):
        contexts = [context_of(rng) for _ in range(50)]
        decisions = api.batch("/act", [{"experiment": name, "context": c} for c in contexts])
        reports = [
            {"decision_id": one["decision_id"], "reward": rng.gauss(reward_of(one["arm"], c), 2)}
            for one, c in zip(decisions, contexts, strict=True)
        ]
        api.batch("/feedback", reports)
    return name


def visitor(rng):
    return {"<b>plan": rng.choice("ab"), "wealth": rng.random(), "browser": rng.choice("xyz")}


@pytest.mark.statistical
def test_only_the_key_that_changes_the_best_arm_is_said_to_matter(sqlite_api):
    def reward_of(arm, context):
        return 10 * (arm == context["<b>plan"]) + 8 * context["wealth"]

    name = play(sqlite_api, visitor, reward_of, 600)
    plan, *others = sqlite_api.report(name)["context"]

    # Another visitor has the other plan half of the time, and the wrong arm loses 10.
    assert plan == {
        "key": "<b>plan",
        "share": pytest.approx(0.5, abs=0.15),
        "gain": pytest.approx(5, abs=2),
    }
    assert {(one["key"], one["gain"]) for one in others} == {("wealth", 0), ("browser", 0)}
    shown = text_of(sqlite_api.get(f"/dashboard/{name}"), "context")
    assert "<b>plan" in shown
    assert "wealth" not in shown


def test_the_page_says_when_no_key_decides_anything(sqlite_api):
    name = sqlite_api.create(learner={"kind": "auto"})
    sqlite_api.play(name, 100, lambda arm: {"reward": int(arm == "b")}, context={"plan": "pro"})
    assert [one["gain"] for one in sqlite_api.report(name)["context"]] == [0]
    assert "No single key" in text_of(sqlite_api.get(f"/dashboard/{name}"), "context")


@pytest.mark.thorough
@pytest.mark.statistical
def test_a_key_that_decides_nothing_is_seldom_said_to_matter():
    """A key needs two standard errors. If 5% of keys pass by noise, this fails 3 times in 1,000."""
    gains = []
    for seed in range(10):
        shop = Shop(seed, learner={"kind": "auto"})
        shop.play(400, shop.normal(2, a=0, b=0), visitors(shop.draw), batch=50)
        gains += [one["gain"] for one in shop.report()["context"]]
    assert len(gains) == 30
    assert sum(gain > 0 for gain in gains) <= 5


def visitors(rng):
    return lambda _: {"context": visitor(rng)}


def test_without_a_context_nothing_is_said(sqlite_api):
    name = play(sqlite_api, lambda rng: None, lambda arm, context: 0, 50)
    assert sqlite_api.report(name)["context"] is None


@pytest.mark.parametrize(
    ("value_of", "is_ignored"),
    [
        (lambda rng: [rng.random() for _ in range(1_024)], False),
        (lambda rng: [0.5] * (MAX_VECTOR_NUMBERS + 1), True),
        (lambda rng: [f"t{n}" for n in range(MAX_VALUES + 1)], True),
        (lambda rng: {f"x{n}": rng.random() for n in range(MAX_COLUMNS + 1)}, True),
    ],
    ids=["an embedding", "too long a vector", "too many tags", "too many numbers"],
)
def test_what_is_past_a_limit_gets_a_warning(sqlite_api, value_of, is_ignored):
    name = play(sqlite_api, lambda rng: {"ok": "x", "big": value_of(rng)}, lambda *_: 0, 50)
    warnings = [w for w in sqlite_api.report(name)["warnings"] if w["code"] == "context_ignored"]
    assert [("“context.big”." in w["message"]) for w in warnings] == [True] * is_ignored

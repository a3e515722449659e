"""The rules of a decision's life, with time under the test's control."""

import random
from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longarm.decisions.readers.learning import Learning
from longarm_client import ConflictError, InvalidRequestError, LongarmError, WindowClosedError
from tests.support.experiments import new_bandit
from tests.support.seeds import shifted

SUMMING = {"window_seconds": 10, "combine": "sum"}


@pytest.mark.parametrize(
    ("feedback", "reports", "pending_before_the_end", "outcome"),
    [
        ({}, [3], 0, 3),
        ({}, [], 1, None),
        ({"default": -1}, [3], 1, 3),
        ({"default": -1}, [0], 1, 0),
        ({"default": -1}, [], 1, -1),
        ({"combine": "sum"}, [3, 3, -1], 1, 5),
        ({"combine": "sum"}, [], 1, 0),
        ({"combine": "sum", "default": -1}, [], 1, -1),
        ({"combine": "sum", "default": -1}, [2], 1, 2),
    ],
)
def test_how_a_decision_ends(feedback, reports, pending_before_the_end, outcome):
    bandit = new_bandit(arms=["a"], feedback=feedback)
    decision = bandit.act()
    for value in reports:
        bandit.feedback(decision, reward=value)
    assert bandit.report()["pending"] == pending_before_the_end

    bandit.seconds = decision.expires_at.timestamp()

    report = bandit.report()
    assert (report["pending"], report["expired"]) == (0, outcome is None)
    assert report["arms"][0]["mean"] == outcome


def test_a_window_closes_on_time():
    bandit = new_bandit(feedback=SUMMING)
    decision = bandit.act()
    bandit.seconds = decision.expires_at.timestamp() - 1e-6
    assert bandit.feedback(decision, reward=1) == "accepted"
    bandit.seconds += 1e-6
    with pytest.raises(WindowClosedError):
        bandit.feedback(decision, reward=1)


@pytest.mark.parametrize("feedback", [SUMMING, {"window_seconds": 10}])
def test_a_report_in_time_counts_after_a_clock_that_ran_ahead_has_ended_its_window(feedback):
    bandit = new_bandit(arms=["a"], feedback=feedback)
    decision = bandit.act()
    bandit.seconds += 365 * 86_400
    assert bandit.report()["pending"] == 0
    bandit.seconds = 5
    assert bandit.feedback(decision, reward=7) == "accepted"
    report = bandit.report()
    assert (report["arms"][0]["mean"], report["learned"], report["expired"]) == (7, 1, 0)


@pytest.mark.parametrize(
    ("bounds", "second", "refusal"),
    [
        (None, {"reward": 5, "feedback_id": "order"}, ConflictError),
        (None, {"reward": 9e14}, InvalidRequestError),
        ([0, 1e15], {"reward": 9e14}, InvalidRequestError),
    ],
)
def test_a_refused_report_leaves_the_sum(bounds, second, refusal):
    bandit = new_bandit(arms=["a"], feedback=SUMMING | {"bounds": bounds})
    decision = bandit.act()
    bandit.feedback(decision, reward=9e14, feedback_id="order")
    with pytest.raises(refusal):
        bandit.feedback(decision, **second)
    bandit.seconds += 11
    assert bandit.report()["arms"][0]["mean"] == 9e14


reports = st.fixed_dictionaries(
    {"reward": st.sampled_from([0.0, 1.0]), "feedback_id": st.sampled_from([None, "x"])}
)


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(
    feedback=st.sampled_from([{}, {"default": 0}, {"combine": "sum"}]),
    deferred=st.lists(st.booleans(), min_size=3, max_size=3),
    steps=st.lists(
        st.tuples(st.integers(0, 2), st.none() | reports, st.integers(3, 15)), max_size=15
    ),
)
def test_the_counts_follow_the_decisions_through_any_events(feedback, deferred, steps):
    bandit = new_bandit(feedback=feedback | {"window_seconds": 10})
    decisions = [bandit.act(deferred=flag) for flag in deferred]
    for which, report, bandit.seconds in steps:
        with suppress(LongarmError):
            if report:
                bandit.feedback(decisions[which], **report)
            else:
                bandit.activate(decisions[which])

    learned, traffic = bandit.snapshot()[Learning].policy.updates, bandit.experiment.traffic
    statuses = Counter(one.status for one in bandit._workspace.rows.decisions.values())
    assert traffic.deferred == statuses["deferred"]
    assert traffic.pending == statuses["pending"]
    assert traffic.expired == statuses["expired"]
    assert learned == traffic.settled == statuses["settled"]
    assert sum(traffic.missing.values()) == traffic.pending + traffic.expired


def play_with_delays(bandit, report_of, rounds):
    """One decision a second. `report_of(arm)` gives (delay in seconds, outcome), or None."""
    agenda, played, field = {}, [], bandit.experiment.settings.objective
    for bandit.seconds in range(1, rounds + 1):
        bandit.feedback_batch(agenda.pop(bandit.seconds, []))
        decision = bandit.act()
        played.append(decision.arm)
        if report := report_of(decision.arm):
            due = agenda.setdefault(bandit.seconds + report[0], [])
            due.append({"decision": decision, field: report[1]})
    return Counter(played[-rounds // 5 :])


LEARNERS = [{"kind": "auto"}, {"kind": "thompson"}, {"kind": "ftpl", "horizon": 4000, "scale": 1}]


@pytest.mark.thorough
@pytest.mark.statistical
@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner["kind"])
def test_a_slow_reward_beats_a_quick_small_one(learner):
    draw, reports = random.Random(shifted()), {"a": (1, 1.0), "b": (95, 2.0)}
    bandit = new_bandit(learner=learner, feedback={"window_seconds": 100, "default": 0})
    played = play_with_delays(bandit, lambda arm: draw.random() < 0.3 and reports[arm], 4000)
    assert played["b"] > 3 * played["a"]


@pytest.mark.thorough
@pytest.mark.statistical
@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner["kind"])
def test_arms_that_never_report_lose_their_share(learner):
    draw = random.Random(shifted())
    bandit = new_bandit(
        arms=["dead", "alive", "gone"],
        objective="loss",
        learner=learner,
        feedback={"window_seconds": 30, "default": 30_000},
    )
    played = play_with_delays(bandit, lambda arm: arm == "alive" and (1, draw.random()), 2000)
    assert played["alive"] > 0.9 * played.total()


@pytest.mark.thorough
@pytest.mark.statistical
@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner["kind"])
def test_an_arm_without_data_is_tried_after_a_long_wait(learner):
    bandit = new_bandit(learner=learner)
    play_with_delays(bandit, lambda _: (1, 0.5), 500)
    bandit.update(arms=["new"])
    bandit.seconds = 10**8
    assert "new" in {bandit.act().arm for _ in range(50)}

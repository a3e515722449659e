"""The rules of a decision's life, with time under the test's control."""

import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longarm.common.errors import (
    FeedbackConflictError,
    InvalidRequestError,
    RefusalError,
    WindowClosedError,
)
from longarm.common.instants import SECOND
from longarm.decisions.lifecycle import Activated, WindowEnded
from longarm.decisions.model import OBJECTIVE, Status
from longarm.decisions.readers.learning import Learning
from longarm.reports.totals import Totals
from tests.support.experiments import given_feedback, new_experiment

SUMMING = {"window_seconds": 10, "combine": "sum"}


@pytest.mark.parametrize(
    ("feedback", "reports", "status_before_the_end", "status", "outcome"),
    [
        ({}, [3], Status.SETTLED, Status.SETTLED, 3),
        ({}, [], Status.PENDING, Status.EXPIRED, None),
        ({"default": -1}, [3], Status.PENDING, Status.SETTLED, 3),
        ({"default": -1}, [0], Status.PENDING, Status.SETTLED, 0),
        ({"default": -1}, [], Status.PENDING, Status.SETTLED, -1),
        ({"combine": "sum"}, [3, 3, -1], Status.PENDING, Status.SETTLED, 5),
        ({"combine": "sum"}, [], Status.PENDING, Status.SETTLED, 0),
        ({"combine": "sum", "default": -1}, [], Status.PENDING, Status.SETTLED, -1),
        ({"combine": "sum", "default": -1}, [2], Status.PENDING, Status.SETTLED, 2),
    ],
)
def test_how_a_decision_ends(feedback, reports, status_before_the_end, status, outcome):
    run = new_experiment(feedback=feedback)
    decision = run.decide(now=SECOND)
    for value in reports:
        run.apply(decision, given_feedback(value), 2 * SECOND)
    assert decision.status is status_before_the_end

    run.apply(decision, WindowEnded(), decision.expires_at)

    assert decision.status is status
    totals = [arm.total for arm in run.snapshot()[Totals].sums.by_arm.values()]
    assert totals == ([] if outcome is None else [outcome])


def test_a_window_closes_on_time_even_before_anyone_ends_it():
    run = new_experiment(feedback=SUMMING)
    decision = run.decide(now=SECOND)
    assert run.apply(decision, given_feedback(1), 11 * SECOND - 1)
    with pytest.raises(WindowClosedError):
        run.apply(decision, given_feedback(1), 11 * SECOND)


def test_a_window_that_a_faster_clock_has_ended_stays_ended():
    run = new_experiment(feedback=SUMMING)
    decision = run.decide(now=SECOND)
    run.apply(decision, WindowEnded(), 11 * SECOND)
    with pytest.raises(WindowClosedError):
        run.apply(decision, given_feedback(1), 10 * SECOND)


@pytest.mark.parametrize(
    ("second", "refusal"),
    [
        (given_feedback(5, feedback_id="order"), FeedbackConflictError),
        (given_feedback(9e14), InvalidRequestError),
        (given_feedback(9e14, bounds={OBJECTIVE: [0, 1e15]}), InvalidRequestError),
    ],
)
def test_a_refused_report_leaves_the_sum(second, refusal):
    run = new_experiment(feedback=SUMMING)
    decision = run.decide(now=SECOND)
    run.apply(decision, given_feedback(9e14, feedback_id="order"), SECOND)
    with pytest.raises(refusal):
        run.apply(decision, second, SECOND)
    assert decision.outcome == 9e14


events = st.one_of(
    st.builds(
        given_feedback, st.sampled_from([0.0, 1.0]), feedback_id=st.sampled_from([None, "x"])
    ),
    st.sampled_from([Activated(), WindowEnded()]),
)


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(
    feedback=st.sampled_from([{}, {"default": 0}, {"combine": "sum"}]),
    deferred=st.lists(st.booleans(), min_size=3, max_size=3),
    steps=st.lists(st.tuples(st.integers(0, 2), events, st.integers(1, 15)), max_size=15),
)
def test_the_totals_follow_the_decisions_through_any_events(feedback, deferred, steps):
    run = new_experiment(feedback=feedback | {"window_seconds": 10})
    decisions = [run.decide(now=SECOND, deferred=flag) for flag in deferred]
    for which, event, second in steps:
        before = repr(decisions[which])
        try:
            changed = run.apply(decisions[which], event, second * SECOND)
        except RefusalError:
            changed = False
        assert changed or repr(decisions[which]) == before

    traffic, statuses = run.experiment.traffic, Counter(decision.status for decision in decisions)
    assert traffic.deferred == statuses[Status.DEFERRED]
    assert traffic.pending == statuses[Status.PENDING]
    assert traffic.expired == statuses[Status.EXPIRED]
    assert run.snapshot()[Learning].policy.updates == traffic.settled == statuses[Status.SETTLED]
    assert traffic.decisions == traffic.pending + traffic.expired + traffic.settled


def play_with_delays(run, report_of, rounds):
    """One decision a second. `report_of(arm)` gives (delay in seconds, outcome), or None."""
    agenda, played = {}, []
    for second in range(1, rounds + 1):
        for decision, event in agenda.pop(second, []):
            run.apply(decision, event, second * SECOND)
        decision = run.decide(now=second * SECOND)
        played.append(decision.choice.arm.name)
        agenda.setdefault(decision.expires_at // SECOND, []).append((decision, WindowEnded()))
        if report := report_of(played[-1]):
            agenda.setdefault(second + report[0], []).append((decision, given_feedback(report[1])))
    return Counter(played[-rounds // 5 :])


LEARNERS = [{"kind": "auto"}, {"kind": "thompson"}, {"kind": "ftpl", "horizon": 4000, "scale": 1}]


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner["kind"])
def test_a_slow_reward_beats_a_quick_small_one(learner):
    draw, reports = random.Random(0), {"a": (1, 1.0), "b": (95, 2.0)}
    run = new_experiment(learner=learner, feedback={"window_seconds": 100, "default": 0})
    played = play_with_delays(run, lambda arm: draw.random() < 0.3 and reports[arm], 4000)
    assert played["b"] > 3 * played["a"]


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner["kind"])
def test_arms_that_never_report_lose_their_share(learner):
    draw = random.Random(0)
    run = new_experiment(
        arms=["dead", "alive", "gone"],
        objective="loss",
        learner=learner,
        feedback={"window_seconds": 30, "default": 30_000},
    )
    played = play_with_delays(run, lambda arm: arm == "alive" and (1, draw.random()), 2000)
    assert played["alive"] > 0.9 * played.total()


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner["kind"])
def test_an_arm_without_data_is_tried_after_a_long_wait(learner):
    run = new_experiment(learner=learner)
    play_with_delays(run, lambda _: (1, 0.5), 500)
    run.experiment.configure(
        new_experiment(learner=learner, arms=["a", "b", "new"]).experiment.settings
    )
    years_later = 10**8 * SECOND
    assert "new" in {run.decide(years_later).choice.arm.name for _ in range(50)}

"""Outcomes that come late, are sampled, are credited through a stand-in, or are voided by id."""

import random
from datetime import UTC, datetime

from tests.compatibility.record.lifecycle import FTPL

TOPIC = "outcomes"

_HOUR, _DAY = 3_600, 86_400
_SUMMED = {"combine": "sum", "default": 0}


def fill_early(api):
    draw = random.Random(3)
    _sample_outcomes(api, draw)
    _pause_while_subjects_return(api, draw)

    # The lag outlasts the days that pass before `fill_late`, and the recording itself.
    lagging = _SUMMED | {"window_seconds": _HOUR, "lag_seconds": 7 * _DAY}
    api.create("lagging", learner={"kind": "auto"}, feedback=lagging, seed=1)
    api.batch("/act", [{"experiment": "lagging", "subject": f"u{n}"} for n in range(60)])
    in_the_window = datetime.fromtimestamp(api.clock.time() + 600, UTC).isoformat()

    api.create("voided", learner=FTPL, feedback={"window_seconds": 7 * _DAY})
    made = api.play("voided", 30, lambda arm: {"reward": draw.gauss(arm == "b", 1)}, batch=5)
    pending = api.act("voided")
    ids = [one["decision_id"] for one in (made[3], made[17], pending)]
    api.finish("voided", api.ok("POST", "/experiments/voided/void", {"decision_ids": ids}))
    return {"in the window": in_the_window, "voided": pending}


def _sample_outcomes(api, draw):
    api.create("sampled", learner={"kind": "thompson"}, metrics={"tone": {}}, seed=1)
    for decision in api.act_many("sampled", 200):
        if draw.random() < 0.1:
            api.feedback(decision, reward=0)
        elif draw.random() < 0.25:
            api.feedback(decision, reward=1, metrics={"tone": draw.random()}, sample_rate=0.25)


def _pause_while_subjects_return(api, draw):
    settings = {"feedback": _SUMMED | {"window_seconds": 7 * _DAY}, "seed": 1}
    api.create("stand-ins", learner=FTPL, holdout={"arm": "a", "share": 0.2}, **settings)
    visits = [{"experiment": "stand-ins", "subject": f"u{n}"} for n in range(40)]
    api.batch("/act", visits)
    api.change("stand-ins", paused_on="a")
    for decision in api.batch("/act", visits):
        api.feedback(decision, reward=draw.randrange(1, 50), feedback_id="order")
    api.change("stand-ins", paused_on=None)
    # The other half of the subjects were last served a stand-in.
    api.batch("/act", visits[:20])


def fill_late(api, known):
    for number in range(0, 60, 3):
        api.ok("POST", "/feedback", _late_order(number, known))


def _late_order(number, known):
    order = {"reward": 10 + number, "feedback_id": f"order-{number}", "at": known["in the window"]}
    return {"experiment": "lagging", "subject": f"u{number}", **order}


def ask(interview, known):
    for repeated_or_new in (0, 1):
        interview.post(TOPIC, "/feedback", _late_order(repeated_or_new, known))
    without_a_time = {"experiment": "lagging", "subject": "u2", "reward": 1}
    interview.post(TOPIC, "/feedback", without_a_time, status=410)

    for number in range(15, 25):
        visitor = {"experiment": "stand-ins", "subject": f"u{number}"}
        interview.post(TOPIC, "/feedback", visitor | {"reward": 5, "feedback_id": "second order"})
        interview.post(TOPIC, "/act", visitor)

    interview.feedback(TOPIC, known["voided"], reward=1_000)
    interview.probe(TOPIC, "sampled")


def end_windows(interview):
    """This moves the clock by a week, so it comes after all other questions."""
    interview.do(skip=7 * _DAY, settle=["lagging", "stand-ins"])
    for name in ("lagging", "stand-ins", "voided"):
        interview.get(TOPIC, f"/experiments/{name}/report")
        interview.get(TOPIC, f"/experiments/{name}/decisions")

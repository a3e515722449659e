import pickle
import subprocess
import sys
from decimal import Decimal
from random import Random

import numpy as np
import pytest

from longarm import Bandit
from longarm_client import (
    Client,
    Decision,
    InvalidRequestError,
    LongarmError,
    NotFoundError,
    PrivacyError,
)
from tests.support.experiments import ARMS_WITH_VECTORS, every_learner, new_bandit

SLOW = pytest.mark.thorough
SETTINGS = [
    pytest.param({}, id="plain"),
    pytest.param({"holdout": {"arm": "a", "share": 0.2}, "segments": ["kind"]}, id="holdout"),
    pytest.param({"goal": "decide"}, id="decide", marks=SLOW),
    pytest.param({"metrics": {"cost": {"better": "lower", "limit": 0.4}}}, id="limit", marks=SLOW),
]


def play(act_batch, feedback_batch, settings, turns=range(12)):
    """Batches of every size and kind of request. Gives what was chosen."""
    chosen = []
    for turn in turns:
        draw = Random(turn)
        extras = [{}, {"subject": f"s{draw.randrange(99)}"}, {"count": 2}, {"arms": ["a", "c"]}]
        requests = [
            {"context": {"kind": draw.choice("xy"), "size": draw.random()}} | draw.choice(extras)
            for _ in range(draw.choice([1, 7, 150]))
        ]
        decisions = act_batch(requests)
        chosen += [(one.arm, one.probability, one.holdout, len(one.ranking)) for one in decisions]
        cost = "metrics" in settings
        feedback_batch(
            {"decision": one, "reward": draw.gauss(one.arm == "b", 1)}
            | ({"metrics": {"cost": float(one.arm == "b")}} if cost else {})
            for one in decisions
        )
    return chosen


@pytest.mark.parametrize("settings", SETTINGS)
def test_it_makes_the_servers_choices_and_gives_its_report(server_url, unique_name, settings):
    settings = {"arms": ["a", "b", "c"], "seed": 5} | settings
    bandit = Bandit(**settings)
    with Client(server_url, timeout=30) as client:
        client.create_experiment(unique_name, **settings)

        def act_batch(requests):
            return client.act_batch({"experiment": unique_name} | one for one in requests)

        served = play(act_batch, client.feedback_batch, settings)
        assert play(bandit.act_batch, bandit.feedback_batch, settings) == served
        theirs, own = client.report(unique_name), bandit.report()
    assert own.keys() == theirs.keys()
    for key in ("decisions", "pending", "learned", "leader", "context"):
        assert own[key] == theirs[key]
    assert [arm["mean"] for arm in own["arms"]] == [arm["mean"] for arm in theirs["arms"]]


@pytest.mark.parametrize("learner", list(every_learner()), ids=str)
def test_a_pickled_one_goes_on_as_if_nothing_had_happened(learner):
    bandit = Bandit(arms=ARMS_WITH_VECTORS, learner=learner, seed=1)
    play(bandit.act_batch, bandit.feedback_batch, {}, range(3))
    waiting = bandit.act(subject="waiting")
    copy = pickle.loads(pickle.dumps(bandit))
    assert copy.act(subject="waiting") == waiting
    later = []
    for one in (bandit, copy):
        assert one.feedback(waiting, reward=1) == "accepted"
        later.append(play(one.act_batch, one.feedback_batch, {}, range(3, 5)))
    assert later[0] == later[1]


def test_importing_it_loads_no_web_framework_or_database_driver():
    heavy = ["fastapi", "starlette", "uvicorn", "httpx", "sqlalchemy", "psycopg", "sqlite3"]
    script = (
        "import sys; from longarm import Bandit; Bandit(arms=['a']).report();"
        f"print([name for name in {heavy} if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_a_refused_item_fails_alone_with_the_sdks_error():
    bandit = new_bandit()
    first, wrong, last = bandit.act_batch([{}, {"count": 0}, {"context": {"x": np.int64(3)}}])
    assert (type(wrong), wrong.code) == (InvalidRequestError, "invalid_request")
    assert "count" in wrong.detail
    results = bandit.feedback_batch(
        [
            {"decision": first, "reward": float("nan")},
            {"decision": Decision(arm="a"), "reward": 1},
            {"decision": "unknown", "reward": 1},
            {"decision": first, "reward": np.float32(2)},
            {"decision": last, "reward": Decimal("2.0")},
        ]
    )
    kinds = [type(one) if isinstance(one, LongarmError) else one for one in results]
    assert kinds == [InvalidRequestError, "ignored", NotFoundError, "accepted", "accepted"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Bandit(arms=["a", "a"]), "more than once"),
        (lambda: Bandit(arms=["a"], colour="red"), "colour: unknown field"),
        (lambda: Bandit().act(), "arms: required"),
        (lambda: new_bandit().update(learner={"kind": "auto"}), "learner: it cannot change"),
        (lambda: new_bandit().report(by="country"), "country|segments"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InvalidRequestError, match=cause):
        call()


def test_a_private_decision_takes_no_true_outcome():
    bandit = new_bandit(privacy={"epsilon": 1, "low": 0, "high": 1})
    with pytest.raises(PrivacyError):
        bandit.feedback(bandit.act(), reward=1)


def test_each_decision_has_its_own_payload_and_the_log_its_own_context():
    bandit, context = new_bandit(arms=[{"name": "a", "payload": {"words": []}}]), {"size": 1}
    bandit.act(context=context).payload["words"].append("changed")
    context["size"] = 2
    assert bandit.act().payload == {"words": []}
    assert next(iter(bandit._workspace.rows.decisions.values())).choice.context == {"size": 1}


@pytest.mark.thorough
def test_with_retention_its_memory_stops_growing():
    bandit = new_bandit(feedback={"window_seconds": 1, "default": 0}, retention_seconds=1)
    for bandit.seconds in range(2, 62, 2):
        names = (f"{bandit.seconds}-{number}" for number in range(1_000))
        bandit.act_batch({"subject": name, "request_id": name} for name in names)
    rows = bandit._workspace.rows
    assert max(map(len, (rows.decisions, rows.subjects, rows.requests))) <= 11_000
    assert bandit.report()["learned"] == 29_000

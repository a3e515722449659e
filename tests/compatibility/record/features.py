"""Returning visitors, metrics, limits, rankings, factors, local decisions and evaluations."""

import random

from longarm_client import LocalClient
from tests.compatibility.record.lifecycle import FTPL

TOPIC = "features"

_HOUR = {"window_seconds": 3600}
_PAGE = {"experiment": "ranked", "count": 2, "backups": 1, "baseline": ["b", "a"]}


def fill_early(api):
    draw = random.Random(2)
    api.create(
        "sticky",
        learner=FTPL,
        feedback=_HOUR | {"combine": "sum", "default": 0},
        sticky_seconds=30 * 86_400,
        holdout={"arm": "a", "share": 0.3},
        metrics={"margin": {}, "returns": {"better": "lower", "default": 0}},
        segments=["country"],
    )
    for number in range(120):
        made = api.act("sticky", subject=f"u{number}", context={"country": "DF"[number % 2]})
        if number % 3 == 0:
            paid = draw.randrange(10, 90)
            api.feedback(made, reward=paid, metrics={"margin": paid / 4}, feedback_id=f"o{number}")
    api.act("sticky", subject="account", previous_subject="u3")

    arms = ["a", "b", {"name": "c", "max_share": 0.3}, "d", "gone"]
    api.create(
        "ranked", arms=arms, learner=FTPL, feedback=_HOUR, holdout={"share": 0.2}, shadow=True
    )
    for number in range(100):
        if number == 10:
            api.change("ranked", shadow=False)
        page = api.ok("POST", "/act", _PAGE)
        for slot in page["ranking"] + page["backups"] * (number % 5 == 0):
            api.feedback(slot, reward=float(draw.random() < 0.4))
    api.change("ranked", arms=[{"name": "gone", "status": "removed"}])

    limited = {"cost": {"better": "lower", "limit": 0.3}}
    api.create("auto-limited", learner={"kind": "auto"}, metrics=limited, seed=1)
    api.play(
        "auto-limited",
        600,
        lambda arm: {"reward": draw.gauss(arm == "b", 1), "metrics": {"cost": float(arm == "b")}},
    )

    def timed(arm):
        seconds = draw.expovariate(1 if arm == "a" else 0.3)
        return {"reward": draw.gauss(arm == "b", 1), "metrics": {"seconds": seconds}}

    in_time = {"seconds": {"better": "lower", "limit": 5, "quantile": 0.9}}
    api.create("auto-quantile", learner={"kind": "auto"}, metrics=in_time, seed=1)
    api.play("auto-quantile", 300, timed)

    factors = {"headline": ["plain", "urgent"], "price": {"low": 10, "high": 20, "step": 5}}
    api.create("auto-factors", arms=[], factors=factors, learner={"kind": "auto"}, seed=1)
    api.play("auto-factors", 300, lambda arm: {"reward": draw.gauss("urgent" in arm, 1)})
    api.change("auto-factors", factors={"price": [{"name": 10, "status": "paused"}]})

    api.create("auto-planned", learner={"kind": "auto"}, goal="decide", planned_decisions=500)
    api.play("auto-planned", 300, lambda arm: {"reward": draw.gauss(arm == "b", 1)})


def fill_late(api):
    for name in ("sticky", "ranked"):
        api.settle(name)
    refund = {"reward": -5, "metrics": {"returns": 1}, "feedback_id": "back", "adjusts": "o3"}
    api.ok("POST", "/feedback", {"experiment": "sticky", "subject": "account", **refund})
    scored = {"learners": [{"kind": "thompson"}]}
    api.finish("ranked", api.ok("POST", "/experiments/ranked/evaluations", scored))
    page = api.ok("POST", "/act", _PAGE | {"request_id": "page"})

    settings = {"holdout": {"arm": "a", "share": 0.2}, "feedback": {"bounds": [0, 2]}}
    api.create("local", learner=FTPL, **settings)
    with LocalClient(api.url, api.key, experiments=["local"]) as local:
        made = [local.act("local", subject=f"u{number}") for number in range(20)]
        for decision in made[1:]:
            local.feedback(decision, reward=float(decision.arm == "b"))
        local.flush()
    overtaking = {"experiment": "local", "subject": "unseen", "reward": 1}
    assert api.ok("POST", "/feedback", overtaking)["held"]
    editor = api.ok("POST", "/keys", {"role": "editor"})["key"]
    client_keys = [
        api.ok("POST", "/keys", {"role": "client", "local": local})["key"]
        for local in (True, False)
    ]
    known = {"page": page, "local": made[0].decision_id, "overtaking": overtaking}
    return known | {"editor": editor, "client keys": client_keys}


def ask(interview, known):
    for subject in ("account", "u3", "u4"):
        interview.post(TOPIC, "/act", {"experiment": "sticky", "subject": subject})
    visitor = {"experiment": "sticky", "subject": "u3"}
    refund = {"reward": -5, "metrics": {"returns": 1}, "feedback_id": "back", "adjusts": "o3"}
    for report in (refund, refund | {"feedback_id": "more"}, {"reward": 7, "feedback_id": "late"}):
        interview.post(TOPIC, "/feedback", visitor | report)
    interview.get(TOPIC, "/experiments/sticky/report?by=country")

    interview.post(TOPIC, "/act", _PAGE | {"request_id": "page"})
    for slot in (known["page"]["ranking"][1], known["page"]["backups"][0]):
        interview.feedback(TOPIC, slot, reward=1)
    interview.act(TOPIC, **_PAGE)

    interview.post(TOPIC, "/feedback", {"decision_id": known["local"], "reward": 1})
    interview.post(TOPIC, "/feedback", known["overtaking"] | {"reward": 2}, status=None)
    interview.act(TOPIC, "local", subject="new")
    for name in ("ranked", "local"):
        interview.get(TOPIC, f"/experiments/{name}/report", key=known["editor"])

    empty_upload = {"experiment": "local", "sent_at": 0, "decisions": []}
    for key, status in zip(known["client keys"], (200, 403), strict=True):
        interview.post(TOPIC, "/upload", empty_upload, key=key, status=status)

    for name in ("auto-limited", "auto-quantile", "auto-factors", "auto-planned"):
        for _ in range(3):
            interview.act("auto", name)

"""Decisions in every stage, corrections, and keys. Each `fill` returns what to ask about."""

import random

from tests.support.api import Api, eventually

SHOP_ARMS = [
    {"name": "plain", "payload": {"é": [1, None]}, "features": {"price": 9.5, "size": "S"}},
    {"name": "bold", "payload": "red", "features": {"price": 12, "size": "L"}},
    {"name": "=quiet"},
]
OWN_ARMS = ["plain", {"name": "bold", "payload": 7, "features": {"price": 1}}, {"name": "new ✓"}]
VECTORS = [{"name": "a", "features": [1, 0]}, {"name": "b", "features": [0.25, 0.75]}]
AWKWARD = {"text": '=1,"2"\n😀', "_deep": {"list": [1, "x", None], "big": 10**15}, "tiny": 5e-324}
VISITOR, PAGE_REQUEST = "visitor-0123456789abcdefghij", "request-0123456789abcdefghij"
EVER = {"start": "2000-01-01T00:00:00Z", "end": "2999-01-01T00:00:00Z"}

# Every outcome changes the choices of these two learners, so a lost outcome is noticed.
FTPL, LINUCB = {"kind": "ftpl", "scale": 10}, {"kind": "linucb"}

_HOUR = {"window_seconds": 3600}


def fill_early(api):
    draw = random.Random(0)
    summed = _HOUR | {"combine": "sum", "default": 0, "bounds": [-50, 500]}
    holdout = {"arm": "plain", "share": 0.3}
    api.create("shop", arms=SHOP_ARMS, learner=FTPL, feedback=summed, holdout=holdout)
    for number in range(150):
        made = api.act("shop", subject=f"u{number}", context={"n": number % 3})
        for order in range(draw.choice([0, 0, 1, 2])):
            api.feedback(made, reward=draw.randrange(1, 40), feedback_id=f"order-{order}")
    api.act("shop", subject="erased", request_id="erased", context={"secret": 1})

    api.create("routes", arms=[], learner=FTPL, objective="loss", feedback=_HOUR)
    for number in range(40):
        arms = [
            {"name": name, "features": {"load": number % 4}} for name in draw.sample("vwxyz", 3)
        ]
        api.feedback(api.act("routes", arms=arms), loss=draw.expovariate(1))
    closed = {
        "settled": api.act("routes", arms=OWN_ARMS, request_id="settled", context=AWKWARD),
        "expired": api.act("routes", arms=OWN_ARMS),
        "abandoned": api.act("routes", arms=OWN_ARMS, deferred=True),
    }
    api.feedback(closed["settled"], loss=0.25, scale=2)

    _correct_history(api, draw)
    _change_settings(api, draw)
    api.create("forgetful", learner=FTPL, feedback=_HOUR, retention_seconds=86_400)
    _play(api, "forgetful", 20, draw)
    for mechanism, reports in {"laplace": range(-900, 2000, 150), "one-bit": [0, 1, 1] * 7}.items():
        privacy = {"epsilon": 1, "low": 0, "high": 9, "mechanism": mechanism}
        name = api.create(f"private-{mechanism}", learner=FTPL, privacy=privacy)
        for noised in reports:
            api.feedback(api.act(name), noised=noised)
    api.create("unused", learner={"kind": "auto"})
    return {"closed": closed}


def fill_late(api):
    for name in ("shop", "routes"):
        api.settle(name)
    api.ok("POST", "/experiments/shop/erase", {"subject": "erased"})
    eventually(lambda: not api.log("forgetful"))
    _play(api, "forgetful", 10, random.Random(1))
    api.finish("forgetful", api.ok("POST", "/experiments/forgetful/rebuild", {"forget": True}))

    requests = {
        "summed": {"experiment": "shop", "subject": "buyer", "context": AWKWARD},
        "returning": {"experiment": "shop", "subject": "u1"},
        "own arms": {"experiment": "shop", "arms": OWN_ARMS[1:], "distribution": True},
        "pending": {"experiment": "routes", "arms": OWN_ARMS},
        "unanswered": {"experiment": "routes", "arms": OWN_ARMS},
        "deferred": {"experiment": "routes", "arms": OWN_ARMS, "deferred": True},
        "held": {"experiment": "routes", "arms": OWN_ARMS, "deferred": True},
        "private": {"experiment": "private-laplace"},
    }
    requests = {label: request | {"request_id": label} for label, request in requests.items()}
    made = {label: api.ok("POST", "/act", request) for label, request in requests.items()}
    # A second request id that led to the same decision.
    requests["again"] = {"experiment": "shop", "subject": "buyer", "request_id": "again"}
    api.ok("POST", "/act", requests["again"])
    api.feedback(made["summed"], reward=30, feedback_id="order")
    api.feedback(made["summed"], reward=-5.5, feedback_id="refund")
    api.feedback(made["held"], loss=3)
    # The open decisions keep the terms and the payloads that they were made with.
    api.change("shop", feedback={"default": 1}, arms=[{"name": "plain", "payload": "changed"}])

    keys = _make_keys(api)
    with Api(api.url, keys["client"]) as page:
        made["public"] = page.act("shop", subject=VISITOR, request_id=PAGE_REQUEST)
    return {"requests": requests, "open": made, "keys": keys}


def start_import(api, name, digest, rows):
    path = f"/experiments/{name}/imports"
    path += f"/{api.ok('POST', path, {'digest': digest})['id']}"
    api.ok("POST", f"{path}/rows", {"rows": rows})
    return path


def imported_rows(places):
    details = {"probability": 0.25, "context": {"n": 1}}
    return [
        {"row": at, "arm": "ab"[at % 2], "outcome": at / 7} | (details if at % 3 else {})
        for at in places
    ]


def _play(api, name, rounds, draw):
    return api.play(name, rounds, lambda arm: {"reward": draw.gauss(arm == "b", 2)}, batch=5)


def _correct_history(api, draw):
    name = api.create("corrected", arms=VECTORS, learner=LINUCB)
    _play(api, name, 40, draw)
    log = api.log(name)
    span = {"start": log[10]["made_at"], "end": log[20]["made_at"]}
    api.finish(name, api.ok("POST", f"/experiments/{name}/void", span))
    for digest, places in {"first": range(2, 20), "second": range(5)}.items():
        path = start_import(api, name, digest, imported_rows(places))
        api.finish(name, api.ok("POST", f"{path}/finish", {"rows": len(places)}))
        api.change(name, arms=[{"name": digest, "features": [0.5, 0.5]}])
    # Its job fails, as some imported rows have no probability.
    refused = api.patch(f"/experiments/{name}", json={"learner": FTPL})
    assert refused.status_code == 422
    _play(api, name, 10, draw)


def _change_settings(api, draw):
    name = api.create("changed", arms=["a", "b", "c"])
    _play(api, name, 10, draw)
    api.ok("POST", f"/experiments/{name}/reset")
    _play(api, name, 20, draw)
    api.change(name, paused_on="a")
    _play(api, name, 5, draw)
    arms = [{"name": "a", "status": "paused"}, {"name": "c", "status": "retired"}, "d"]
    api.change(name, paused_on=None, arms=arms, exploration_floor=0.2)
    api.change(name, learner=FTPL)
    _play(api, name, 10, draw)


def _make_keys(api):
    requests = {role: {"role": role} for role in ("admin", "reader", "server")}
    requests["client"] = {"role": "client", "experiments": ["shop"], "note": "the page ✓"}
    requests["limited"] = {"role": "reader", "experiments": ["routes", "not-yet-made"]}
    requests["revoked"] = {"role": "admin"}
    keys = {label: api.ok("POST", "/keys", request) for label, request in requests.items()}
    api.ok("DELETE", f"/keys/{keys['revoked']['id']}")
    return {label: key["key"] for label, key in keys.items()}

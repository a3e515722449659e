"""Experiments in every state that the dashboard draws differently."""

import random

from tests.private_context import devices
from tests.private_context.test_service import report_on_even_play

LONG = "summer-campaign-with-free-shipping-and-a-countdown"


def create_all(api, prefix):
    """The paths of their pages, and of the pages that belong to no experiment."""
    rng = random.Random(1)
    shop = api.create(
        f"{prefix}-shop",
        arms=["control", "bold", {"name": "quiet", "max_share": 0.4}],
        learner={"kind": "auto"},
        holdout={"arm": "control", "share": 0.2},
        segments=["country"],
        metrics={"cost": {"better": "lower", "limit": 2}, "margin": {}},
        seed=1,
    )

    def order(arm):
        spent = rng.expovariate(1) * (2 if arm == "bold" else 1)
        return {"reward": spent, "metrics": {"cost": rng.random() * 3, "margin": spent / 3}}

    for country in ("DE", "FR") * 3:
        api.play(shop, 150, order, context={"country": country, "device": "phone"})
    scored = {"learners": [{"kind": "uniform"}]}
    api.finish(shop, api.ok("POST", f"/experiments/{shop}/evaluations", scored))

    won = api.create(f"{prefix}-won", learner={"kind": "uniform"}, objective="loss", seed=1)
    api.play(won, 400, lambda arm: {"loss": rng.gauss(120.1 if arm == "a" else 120.4, 0.1)})
    ranked = api.create(f"{prefix}-ranked", arms=["a", LONG], feedback={"bounds": [0, 1]})
    for shadow in (False, True):
        api.change(ranked, shadow=shadow)
        for slot in api.act(ranked, count=2, baseline=[LONG, "a"])["ranking"]:
            api.feedback(slot, reward=1)
    paused = api.create(f"{prefix}-paused", paused_on="a")
    api.act_many(paused, 500)
    private = api.create(f"{prefix}-private", privacy={"epsilon": 1, "low": 0, "high": 1})
    api.ok("POST", "/keys", {"role": "reader", "note": "Analysts", "experiments": [shop]})
    factors, waiting = _factors(api, prefix, rng), _waiting(api, prefix, rng)
    cells = devices.create(api, devices.FAINT, name=f"{prefix}-cells")
    report_on_even_play(api, cells)
    return [
        *(f"?find={prefix}", "_new", "_new?job=revenue", "_new?job=private", "_keys", "_sign-in"),
        *(shop, won, ranked, paused, private, factors, waiting, cells, f"{won}?since=2020-01-01"),
        *("_new?job=private-context", f"?find={prefix}-shop&deleted=old", f"{cells}/data"),
        *(f"{shop}/{page}" for page in ("settings", "data", "evaluation", "arm?arm=quiet")),
    ]


def _factors(api, prefix, rng):
    factors = {"headline": ["plain", "urgent"], "price": {"low": 10, "high": 30, "step": 5}}
    name = api.create(f"{prefix}-factors", arms=[], factors=factors)
    api.play(name, 600, lambda arm: {"reward": float(rng.random() < 0.2 + 0.4 * ("urgent" in arm))})
    return name


def _waiting(api, prefix, rng):
    """Orders have come, but no window has ended. The arms have long names."""
    arms = [f"{LONG}-{number}" for number in range(4)]
    name = api.create(f"{prefix}-waiting", arms=arms, feedback={"default": 0, "combine": "sum"})
    api.play(name, 100, lambda _: {"reward": 40 * rng.random()} if rng.random() < 0.3 else None)
    return name

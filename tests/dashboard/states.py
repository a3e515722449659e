"""Experiments in every state that the dashboard draws differently."""

import random


def create_all(api, prefix):
    """The paths of their pages, and of the pages that belong to no experiment."""
    chance = random.Random(1)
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
        spent = chance.expovariate(1) * (2 if arm == "bold" else 1)
        return {"reward": spent, "metrics": {"cost": chance.random() * 3, "margin": spent / 3}}

    for country in ("DE", "FR") * 3:
        api.play(shop, 150, order, context={"country": country, "device": "phone"})
    scored = {"learners": [{"kind": "uniform"}]}
    api.finish(shop, api.ok("POST", f"/experiments/{shop}/evaluations", scored))

    won = api.create(f"{prefix}-won", learner={"kind": "uniform"}, objective="loss", seed=1)
    api.play(won, 400, lambda arm: {"loss": chance.gauss(120.1 if arm == "a" else 120.4, 0.1)})
    ranked = api.create(f"{prefix}-ranked", shadow=True, feedback={"bounds": [0, 1]})
    for slot in api.act(ranked, count=2, baseline=["b", "a"])["ranking"]:
        api.feedback(slot, reward=1)
    paused = api.create(f"{prefix}-paused", paused_on="a")
    api.act_many(paused, 500)
    private = api.create(f"{prefix}-private", privacy={"epsilon": 1, "low": 0, "high": 1})
    api.ok("POST", "/keys", {"role": "reader", "note": "Analysts", "experiments": [shop]})
    return [
        *(f"?find={prefix}", "_new", "_new?job=revenue", "_new?job=private", "_keys", "_sign-in"),
        *(shop, won, ranked, paused, private),
        *(f"{shop}/{page}" for page in ("settings", "data", "evaluation", "arm?arm=quiet")),
    ]

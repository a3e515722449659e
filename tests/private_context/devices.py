"""An experiment with a private context, and a recording stand-in for its server."""

import json

DECLARED = {"age": ["young", "elderly"], "condition": ["asthma", "diabetes", "migraine"]}
PRIVACY = {"epsilon": 2, "low": 0, "high": 1, "context": DECLARED}
# A report has the device's own symbol alone, but for a probability of about 1e-42.
FAINT = PRIVACY | {"epsilon": 100}
PATIENT = {"age": "elderly", "condition": "diabetes"}
ARMS = ["gentle", "strict"]


def create(api, privacy=PRIVACY, **settings):
    return api.create(**{"arms": ARMS, "learner": {"kind": "auto"}, "privacy": privacy} | settings)


def table(privacy=PRIVACY, **changes):
    """As the server would publish it."""
    return {
        "version": "v1",
        "privacy": privacy | {"mechanism": "subset-selection"},
        "keys": list(DECLARED),
        "objective": "reward",
        "window_seconds": 300,
        "arms": ARMS,
        "payloads": [{"tone": 1}, {"tone": 2}],
        "weights": [[1, 1]] * 6,
        "subset_size": 1 if privacy["epsilon"] > 10 else 3,
    } | changes


def reports_on(wire):
    bodies = [json.loads(body) for body in wire.bodies("/private-report")]
    return [report for body in bodies for report in body.get("requests", [body])]


def symbol(cell, arm, bit, arms=2):
    """What a device with hardly any noise reports."""
    own = 2 * (cell * arms + arm) + bit
    return "".join("01"[at == own] for at in range(12 * arms))

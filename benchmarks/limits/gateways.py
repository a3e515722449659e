"""A gateway's awkward traffic: calls fail, costs go unreported, and few answers are judged."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from benchmarks.play import decided
from longarm import Bandit
from longarm_client import Decision, LongarmError
from longarm_client.types import MetricSettings

_AT_ONCE = 20
"""Calls that are chosen before any of them is reported."""


class Provider(NamedTuple):
    price: float
    seconds: float
    quality: float


MODELS = {
    "small": Provider(0.0, 0.5, 0.5),
    "medium": Provider(0.001, 1.0, 0.7),
    "large": Provider(0.01, 2.0, 0.9),
}


@dataclass(frozen=True)
class Gateway:
    metric: str = "cost"
    """The metric that has the limit: `cost` or `seconds`."""
    limit: float = 0.002
    quantile: float | None = None
    default: float | None = None
    changes_from: MetricSettings | None = None
    """Other settings for the metric, which apply in an equally long run before the measured one."""
    failures: Mapping[str, float] = field(default_factory=dict)
    backups: int = 0
    costs_reported: Mapping[str, float] = field(default_factory=dict)
    judged: float = 1.0


class Result(NamedTuple):
    quality: float
    """The probability that a request ended with a good answer."""
    used: float
    """The share of the limit that was really used."""
    reported: float
    bandit: Bandit


def play(gateway: Gateway, rounds: int, rng: np.random.Generator) -> Result:
    name, limit, quantile = gateway.metric, gateway.limit, gateway.quantile
    settings: MetricSettings = {"better": "lower", "limit": limit, "quantile": quantile}
    settings["default"] = gateway.default
    metrics = {name: settings | (gateway.changes_from or {})}
    bandit = Bandit(arms=list(MODELS), metrics=metrics, seed=int(rng.integers(2**32)))
    if gateway.changes_from:
        _serve(bandit, gateway, rounds, rng)
        bandit.update(metrics={name: settings})
    qualities, values = _serve(bandit, gateway, rounds, rng).T
    used = values.mean() / limit if quantile is None else np.mean(values > limit) / (1 - quantile)
    use = bandit.report()["metrics"][name]["limit"]
    assert use
    return Result(qualities.mean(), float(used), use["used"] or 0.0, bandit)


def _serve(bandit: Bandit, gateway: Gateway, rounds: int, rng: np.random.Generator) -> np.ndarray:
    """Gives each request's quality, and its value of the metric over all its attempts."""
    served = []
    for _ in range(rounds // _AT_ONCE):
        reports: list[dict[str, Any]] = []
        for decision in decided(bandit, [{"backups": gateway.backups}] * _AT_ONCE):
            served.append(_request(bandit, decision, gateway, reports, rng))
        for result in bandit.feedback_batch(reports):
            if isinstance(result, LongarmError):
                raise result
    return np.array(served)


def _request(
    bandit: Bandit,
    decision: Decision,
    gateway: Gateway,
    reports: list[dict[str, Any]],
    rng: np.random.Generator,
) -> tuple[float, float]:
    total = 0.0
    for attempt in (decision, *decision.backups):
        if attempt is not decision:
            bandit.activate(attempt)
        model = MODELS[attempt.arm]
        usual = model.price if gateway.metric == "cost" else model.seconds
        total += (value := usual * rng.lognormal(-0.125, 0.5))
        if rng.random() < gateway.costs_reported.get(attempt.arm, 1):
            reports.append({"decision": attempt, "metrics": {gateway.metric: value}})
        if rng.random() < gateway.failures.get(attempt.arm, 0):
            reports.append({"decision": attempt, "reward": 0})
            continue
        if rng.random() < gateway.judged:
            is_good = float(rng.random() < model.quality)
            reports.append({"decision": attempt, "reward": is_good, "sample_rate": gateway.judged})
        return model.quality, total
    return 0.0, total


_FLAKY, _SPARSE = {"small": 0.3, "medium": 0.3}, {"large": 0.2}

GATEWAYS = {
    "backups": Gateway(failures=_FLAKY, backups=1),
    "unreported costs": Gateway(costs_reported=_SPARSE),
    "unreported costs, with a default of 0": Gateway(costs_reported=_SPARSE, default=0),
    "a sampled judge": Gateway(failures={"large": 0.1, "medium": 0.05}, judged=0.05),
    "all three": Gateway(failures=_FLAKY, backups=1, costs_reported=_SPARSE, judged=0.05),
    "a limit that is added": Gateway(changes_from={"limit": None}),
    "a limit that is lowered": Gateway(changes_from={"limit": 0.006}),
    "a limit that is raised": Gateway(limit=0.006, changes_from={"limit": 0.002}),
    "the 95th percentile": Gateway("seconds", 3.0, 0.95),
    "the 95th percentile, with backups": Gateway("seconds", 3.0, 0.95, failures=_FLAKY, backups=1),
}

"""Playing traffic through the service's own rules."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from benchmarks.limits.cases import Traffic
from benchmarks.play import decided, reported
from longarm import Bandit
from longarm_client.types import ArmSettings, MetricSettings

_AT_ONCE = 10
"""Calls that are chosen before any of them is reported."""
_PROVIDERS = {"fast": 1.0, "middling": 1.2, "slow": 1.5}
_WAVE, _CAPACITY, _SLOWDOWN = 100, 40, 0.1


class Result(NamedTuple):
    reward: float
    """The mean expected reward of the arms that were played."""
    used: float
    """The mean cost as a share of its limit, for the limit that was used most."""
    bandit: Bandit


def play(traffic: Traffic, rng: np.random.Generator) -> Result:
    rounds, arms = traffic.rewards.shape
    metrics: dict[str, MetricSettings] = {
        name: {"better": "lower", "limit": limit} for name, limit in traffic.limits.items()
    }
    bandit = Bandit(
        arms=list(map(str, range(arms))), metrics=metrics, seed=int(rng.integers(2**32))
    )
    due: defaultdict[int, list[dict[str, Any]]] = defaultdict(list)
    played = []
    contexts = traffic.contexts or [{}] * rounds
    for start in range(0, rounds, _AT_ONCE):
        requests = [{"context": context} for context in contexts[start : start + _AT_ONCE]]
        for now, decision in enumerate(decided(bandit, requests), start):
            played.append(arm := int(decision.arm))
            spent = {name: costs.item(now, arm) for name, costs in traffic.costs.items()}
            report = {"decision": decision, "reward": traffic.rewards.item(now, arm)}
            arrives = now + int(rng.exponential(traffic.delay))
            due[arrives // _AT_ONCE].append(report | {"metrics": spent})
        bandit.feedback_batch(due.pop(start // _AT_ONCE, ()))
    own = np.arange(rounds), played
    return Result(
        traffic.expected[own].mean(),
        max(traffic.costs[name][own].mean() / limit for name, limit in traffic.limits.items()),
        bandit,
    )


def waves(kind: Any, max_share: float | None, count: int, rng: np.random.Generator) -> float:
    """Mean seconds a call, where each call over a provider's capacity slows all of its calls."""
    arms: list[ArmSettings] = [{"name": name, "max_share": max_share} for name in _PROVIDERS]
    seed, total = int(rng.integers(2**32)), 0.0
    bandit = Bandit(arms=arms, objective="loss", learner={"kind": kind}, seed=seed)
    for _ in range(count):
        wave = decided(bandit, [{}] * _WAVE)
        seconds = _seconds([list(_PROVIDERS).index(decision.arm) for decision in wave], rng)
        total += seconds.mean()
        reported(bandit, wave, "loss", seconds.tolist())
    return total / count


def dealt_in_turn(count: int, rng: np.random.Generator) -> float:
    played = [call % len(_PROVIDERS) for call in range(_WAVE)]
    return float(np.mean([_seconds(played, rng).mean() for _ in range(count)]))


def _seconds(played: list[int], rng: np.random.Generator) -> np.ndarray:
    over = np.maximum(np.bincount(played, minlength=len(_PROVIDERS)) - _CAPACITY, 0)
    typical = np.array(list(_PROVIDERS.values())) * (1 + _SLOWDOWN * over)
    return np.asarray(typical[played] * rng.lognormal(-0.08, 0.4, len(played)))

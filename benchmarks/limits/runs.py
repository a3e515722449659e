"""Playing traffic through the service's own rules."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from benchmarks.in_memory import InMemory
from benchmarks.limits.cases import Traffic
from longarm.decisions.lifecycle import FeedbackGiven
from longarm.decisions.model import OBJECTIVE, Decision

_PROVIDERS = {"fast": 1.0, "middling": 1.2, "slow": 1.5}
_WAVE, _CAPACITY, _SLOWDOWN = 100, 40, 0.1


class Result(NamedTuple):
    reward: float
    """The mean that was to be expected of the arms that it played."""
    used: float
    """The mean cost as a share of its limit, for the limit that was used most."""
    service: InMemory


def play(traffic: Traffic, rng: np.random.Generator) -> Result:
    rounds, arms = traffic.rewards.shape
    metrics = {name: {"better": "lower", "limit": limit} for name, limit in traffic.limits.items()}
    settings = {"arms": [str(arm) for arm in range(arms)], "metrics": metrics}
    service = InMemory(settings, int(rng.integers(2**32)))
    due: defaultdict[int, list[tuple[Decision, FeedbackGiven]]] = defaultdict(list)
    played = []
    for now in range(rounds):
        decision = service.decide(now, traffic.contexts[now] if traffic.contexts else None)
        played.append(arm := decision.choice.index)
        outcomes = {name: costs.item(now, arm) for name, costs in traffic.costs.items()}
        report = FeedbackGiven(outcomes | {OBJECTIVE: traffic.rewards.item(now, arm)})
        due[now + int(rng.exponential(traffic.delay))].append((decision, report))
        for decision, report in due.pop(now, ()):
            service.apply(decision, report, now)
    own = np.arange(rounds), played
    return Result(
        traffic.expected[own].mean(),
        max(traffic.costs[name][own].mean() / limit for name, limit in traffic.limits.items()),
        service,
    )


def waves(kind: str, max_share: float | None, count: int, rng: np.random.Generator) -> float:
    """Mean seconds a call, where each call over a provider's capacity slows all of its calls."""
    arms = [{"name": name, "max_share": max_share} for name in _PROVIDERS]
    settings = {"arms": arms, "objective": "loss", "learner": {"kind": kind}}
    service, total = InMemory(settings, int(rng.integers(2**32))), 0.0
    for now in range(count):
        wave = [service.decide(now) for _ in range(_WAVE)]
        played = [decision.choice.index for decision in wave]
        seconds = _seconds(played, rng)
        total += seconds.mean()
        for decision, loss in zip(wave, seconds.tolist(), strict=True):
            service.apply(decision, FeedbackGiven({OBJECTIVE: loss}), now)
    return total / count


def dealt_in_turn(count: int, rng: np.random.Generator) -> float:
    played = [call % len(_PROVIDERS) for call in range(_WAVE)]
    return float(np.mean([_seconds(played, rng).mean() for _ in range(count)]))


def _seconds(played: list[int], rng: np.random.Generator) -> np.ndarray:
    over = np.maximum(np.bincount(played, minlength=len(_PROVIDERS)) - _CAPACITY, 0)
    typical = np.array(list(_PROVIDERS.values())) * (1 + _SLOWDOWN * over)
    return np.asarray(typical[played] * rng.lognormal(-0.08, 0.4, len(played)))

"""Traffic whose true means are known. Time is counted in decisions, one a second."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

Outcome = Callable[[float, Random], float]
"""Draws an outcome that has the given mean."""


def clicks(mean: float, draw: Random) -> float:
    return float(draw.random() < mean)


def normal(deviation: float) -> Outcome:
    return lambda mean, draw: draw.gauss(mean, deviation)


def log_normal(sigma: float) -> Outcome:
    return lambda mean, draw: mean * draw.lognormvariate(-(sigma**2) / 2, sigma)


def orders(sigma: float) -> Outcome:
    """Revenue: `mean` is the share who buy, and the amount is log-normal with a mean of 1."""
    return lambda mean, draw: log_normal(sigma)(1, draw) if draw.random() < mean else 0.0


def pareto(index: float) -> Outcome:
    return lambda mean, draw: mean * draw.paretovariate(index) * (index - 1) / index


@dataclass(frozen=True)
class Audience:
    share: float
    means: Mapping[str, float | Callable[[int], float]]
    """The mean of each arm that this audience is offered. A function gives the mean over time."""
    context: Mapping[str, Any] | None = None

    def mean(self, arm: str, time: int) -> float:
        mean = self.means[arm]
        return mean(time) if callable(mean) else mean


@dataclass(frozen=True)
class World:
    name: str
    story: str
    audiences: Sequence[Audience]
    outcome: Outcome = clicks
    decisions: int = 4_000
    settings: Mapping[str, Any] = field(default_factory=dict)
    joins: Mapping[str, int] = field(default_factory=dict)
    """When an arm is added, if not at the start."""
    reported: Callable[[str, int, float, Random], float | None] | None = None
    """Alters or drops an outcome on its way to the service, given the arm and the time."""
    delay: Callable[[str, float, Random], float] | None = None
    visits: int = 1
    """The number of visits by each subject. They are spread over about 100 decisions."""
    carry_over: Callable[[str, int], float] | None = None
    """A factor on the mean of a visit, given the arm of the subject's first visit and the visit's
    number."""
    habit: float = 0.0
    """The σ of a log-normal factor that each subject keeps through all their visits."""
    outage: range = range(0)
    """The times without any feedback, which the report says that it leaves out of the lift."""
    placeholder: float = 0.0
    """The share of requests that all have the same subject."""
    attention: Sequence[float] = (1.0,)
    """How often each position of a ranking is seen."""
    must_warn: tuple[str, str | None, int] | None = None
    """A code and an arm, and the time from which the report must have that warning."""
    never: Mapping[str, int] = field(default_factory=dict)
    """Arms that may not be named from a time on, whatever their means."""

    @property
    def arms(self) -> list[str]:
        return list(dict.fromkeys(arm for audience in self.audiences for arm in audience.means))

    @property
    def is_still(self) -> bool:
        """Whether nothing happens in this world that would justify withdrawing a winner."""
        moves = any(callable(mean) for one in self.audiences for mean in one.means.values())
        return not (moves or self.never or self.joins)

    @property
    def sign(self) -> int:
        return -1 if self.settings.get("objective") == "loss" else 1


def everyone(**means: float | Callable[[int], float]) -> list[Audience]:
    return [Audience(1, means)]


def step(before: float, after: float, at: int) -> Callable[[int], float]:
    return lambda time: before if time < at else after

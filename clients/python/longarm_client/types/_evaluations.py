"""Intervals, and what other choices would have earned."""

from typing import TypedDict


class Interval(TypedDict):
    estimate: float
    low: float
    high: float


class ArmValue(TypedDict):
    name: str
    offered: int
    played: int
    effective_samples: float
    self_normalised: Interval | None
    plain: Interval | None
    limits_used: dict[str, float | None]


class PolicyValue(TypedDict):
    name: str
    estimate: Interval | None
    difference: Interval | None
    effective_samples: float
    rounds: int
    limits_used: dict[str, float | None]


class Limit(TypedDict):
    code: str
    message: str


class Evaluation(TypedDict):
    rounds: int
    mean: float | None
    left_out: dict[str, int]
    arms: list[ArmValue]
    policies: list[PolicyValue]
    limits: list[Limit]

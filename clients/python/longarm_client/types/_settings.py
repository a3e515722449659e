"""An experiment's settings: as they are given, and whole, as they are shown."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Required, TypeAlias, TypedDict

from longarm_client.types._administration import Job

Objective: TypeAlias = Literal["reward", "loss"]
Goal: TypeAlias = Literal["earn", "decide"]
ArmStatus: TypeAlias = Literal["active", "paused", "retired", "removed"]


class ArmSettings(TypedDict, total=False):
    name: Required[str]
    payload: Any
    features: Mapping[str, Any] | Sequence[float] | None
    max_share: float | None
    status: ArmStatus


class Level(TypedDict, total=False):
    name: Required[str | float | bool]
    status: Literal["active", "paused", "removed"]


class Range(TypedDict):
    low: float
    high: float
    step: float


Factor: TypeAlias = Sequence[str | float | bool | Level] | Range


class LearnerSettings(TypedDict, total=False):
    """Each kind takes some of these."""

    kind: Required[Literal["auto", "uniform", "ftpl", "hvt-ucb", "linucb", "thompson"]]
    contamination: float
    exploration: float
    horizon: int | None
    max_coefficient_norm: float | None
    max_feature_norm: float
    moment: float
    scale: float | None
    tuning: Literal["practical", "theory"]
    weighting: Literal["resampled", "plain"]


class FeedbackSettings(TypedDict, total=False):
    window_seconds: float
    lag_seconds: float
    default: float | None
    combine: Literal["first", "sum"]
    bounds: Sequence[float] | None


class MetricSettings(TypedDict, total=False):
    better: Literal["higher", "lower"]
    default: float | None
    limit: float | None
    quantile: float | None
    bounds: Sequence[float] | None


class HoldoutSettings(TypedDict, total=False):
    share: Required[float]
    arm: str | None


class PrivacySettings(TypedDict, total=False):
    epsilon: Required[float]
    low: Required[float]
    high: Required[float]
    mechanism: Literal["laplace", "one-bit"]


class _Changeable(TypedDict, total=False):
    arms: Sequence[str | ArmSettings]
    factors: Mapping[str, Factor]
    learner: LearnerSettings
    feedback: FeedbackSettings
    exploration_floor: float | None
    paused_on: str | None
    retention_seconds: float | None
    goal: Goal
    tolerance: float | None
    segments: Sequence[str]
    sticky_seconds: float | None
    shadow: bool


class Settings(_Changeable, total=False):
    objective: Objective
    holdout: HoldoutSettings | None
    privacy: PrivacySettings | None
    planned_decisions: int | None
    seed: int | None
    metrics: Mapping[str, MetricSettings]


class SettingsPatch(_Changeable, total=False):
    metrics: Mapping[str, MetricSettings | None]
    """None removes one."""
    etag: str
    """The patch is refused if the settings have changed since they had this."""
    forget: bool
    """Lets a new learner forget the outcomes that retention has deleted."""


class Experiment(TypedDict):
    name: str
    created_at: str
    etag: str
    arms: list[ArmSettings]
    factors: dict[str, Factor]
    objective: Objective
    learner: LearnerSettings
    feedback: FeedbackSettings
    holdout: HoldoutSettings | None
    privacy: PrivacySettings | None
    seed: int | None
    exploration_floor: float | None
    paused_on: str | None
    retention_seconds: float | None
    goal: Goal
    tolerance: float | None
    planned_decisions: int | None
    segments: list[str]
    sticky_seconds: float | None
    metrics: dict[str, MetricSettings]
    shadow: bool


class ChangedExperiment(Experiment):
    job: Job | None

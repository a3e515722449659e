"""An experiment's settings, and the rules that tie them together."""

from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from longarm.common.values import MAX_NUMBER, Bounds, Name, Number, Strict
from longarm.experiments.arms import ConfiguredArm, ConfiguredArms, vector_length
from longarm.experiments.factors import Factors, Level, arms_of, level_name, levels
from longarm.experiments.metrics import Metrics
from longarm.experiments.privacy import MOST_CELLS_TIMES_ARMS, MOST_PRIVATE_ARMS, Amount, Privacy
from longarm.learners.auto import AutoSettings
from longarm.learners.base import Arm, Learner, UnsuitableError
from longarm.learners.limits import Limit
from longarm.learners.registry import ServedSettings

Objective = Literal["reward", "loss"]
Share = Annotated[float, Field(ge=0, le=1)]

_YEAR = 366 * 86_400
_FLOOR_WHILE_BLIND = 0.1
_MOST_LIMITS = 5
"""Each has a model of its own, which scores every arm of every request."""
_NOT_WITH_PRIVATE_CONTEXT = {
    "factors": "a report can hide only a few arms; list them as `arms`",
    "learner": "its reports need a learner of their own",
    "holdout": "a report that named its group would show the holdout's arm",
    "segments": "the report is already by each of its keys",
    "shadow": "the server would have to know each baseline",
}

Goal = Literal["earn", "decide"]
Tolerance = Annotated[float, Field(gt=0, le=MAX_NUMBER)]
PlannedDecisions = Annotated[int, Field(ge=100, le=10**12)]


def _distinct(keys: list[str]) -> list[str]:
    if len(set(keys)) < len(keys):
        raise ValueError("a key is listed more than once")
    return keys


SegmentKeys = Annotated[list[Name], Field(max_length=5), AfterValidator(_distinct)]
StickySeconds = Annotated[float, Field(ge=1, le=10 * _YEAR)]
RetentionSeconds = Annotated[float, Field(ge=1, le=100 * _YEAR)]


class FeedbackSettings(Strict):
    window_seconds: float = Field(default=86_400, ge=1, le=_YEAR)
    """How long a decision takes feedback."""
    lag_seconds: float = Field(default=0, ge=0, le=_YEAR)
    """How long after the window a report may still arrive, if its `at` lies within the window."""
    default: Number | None = None
    """The outcome of a decision that gets no feedback. Without one, it teaches nothing."""
    combine: Literal["first", "sum"] = "first"
    """Whether a decision has one outcome, or the sum of its reports."""
    bounds: Bounds | None = None
    """`[low, high]`: an outcome or a sum outside it is refused."""

    @property
    def waits_for_window(self) -> bool:
        return self.default is not None or self.combine == "sum"


class Holdout(Strict):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    arm: Name | None = None
    """What the holdout always gets. Left out, it gets each request's `baseline`."""
    share: float = Field(gt=0, lt=1)
    """The share of subjects who are held out, for the learner to be compared with."""


class ExperimentSettings(Strict):
    factors: Factors = {}
    """In place of `arms`: each factor's levels, or a range of numbers. Every combination is an
    arm, whose payload has its levels."""
    arms: ConfiguredArms = Field(default=[], validate_default=True)
    """May be left out where every `/act` brings its own."""
    objective: Objective = "reward"
    """`reward` is maximised and `loss` minimised. It names the field that `/feedback` takes."""
    learner: ServedSettings = AutoSettings()
    feedback: FeedbackSettings = FeedbackSettings()
    holdout: Holdout | None = None
    privacy: Privacy | None = None
    seed: int | None = Field(default=None, ge=-(2**63), lt=2**64)
    """Makes the choices repeatable. Without one, a secret seed is drawn."""
    exploration_floor: Share | None = None
    """The share of decisions that is spread evenly over the candidates. Left out, it is 0, or 0.1
    for a deterministic learner whose outcomes wait for the end of their window."""
    paused_on: Name | None = None
    """While this names an arm, every decision gets that arm."""
    retention_seconds: RetentionSeconds | None = None
    """Finished decisions older than this are deleted from the log. What they taught is kept."""
    goal: Goal = "earn"
    """`earn` loses as little as it can. `decide` spreads traffic so as to reach a verdict soon, and
    then plays the winner."""
    tolerance: Tolerance | None = None
    """A difference between arms, in the outcome's unit, that is too small to matter."""
    planned_decisions: PlannedDecisions | None = None
    """How many decisions you mean to wait for. It buys an earlier verdict up to then."""
    segments: SegmentKeys = []
    """Top-level keys of the context to report by."""
    sticky_seconds: StickySeconds | None = None
    """How long a subject keeps their arm, and their reports count in the results. The learner
    still learns when the window ends. Left out, it is the window."""
    metrics: Metrics = {}
    """Further outcomes to follow, by name."""
    shadow: bool = False
    """While true, everyone gets the request's `baseline`, and the learner only learns."""

    @field_validator("arms")
    @classmethod
    def _combine_factors(
        cls, arms: list[ConfiguredArm], info: ValidationInfo
    ) -> list[ConfiguredArm]:
        return arms_of(factors, arms) if (factors := info.data.get("factors")) else arms

    @model_validator(mode="after")
    def _named_arms_exist(self) -> Self:
        statuses = {arm.name: arm.status for arm in self.arms}
        if "active" not in statuses.values():
            return self  # every request brings its own arms, and any name may be among them
        if self.holdout and self.holdout.arm not in (None, *statuses):
            raise ValueError(f"holdout.arm: there is no arm named {self.holdout.arm!r}")
        if self.paused_on is not None and statuses.get(self.paused_on) != "active":
            raise ValueError(f"paused_on: there is no active arm named {self.paused_on!r}")
        return self

    @model_validator(mode="after")
    def _privacy_needs_one_report(self) -> Self:
        if self.privacy and (self.feedback.waits_for_window or self.feedback.bounds):
            raise ValueError(
                "feedback: a private experiment takes exactly one noised report a decision, so it "
                'has no `default`, `bounds` or `combine: "sum"`; the client applies those'
            )
        if self.privacy and (self.metrics or self.sticky_seconds):
            raise ValueError(
                f"{'metrics' if self.metrics else 'sticky_seconds'}: a private experiment takes "
                "exactly one noised report a decision, by the end of its window"
            )
        return self

    @model_validator(mode="after")
    def _devices_can_decide(self) -> Self:
        if not (self.privacy and self.privacy.context):
            return self
        cells, arms = self.privacy.cells, len(self.arms)
        for name, reason in _NOT_WITH_PRIVATE_CONTEXT.items():
            if getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"{name}: it cannot go with `privacy.context`, since {reason}")
        if any(arm.max_share for arm in self.arms):
            raise ValueError(
                "arms: `max_share` cannot go with `privacy.context`, since under that noise an arm "
                "can only be learned from a large share"
            )
        if not self.active_arms():
            raise ValueError("arms: required with `privacy.context`, since no request brings any")
        if arms > self.privacy.most_arms:
            raise ValueError(
                f"privacy.context: its {cells:,} cells times {arms} arms make {cells * arms:,}; "
                f"that may be {MOST_CELLS_TIMES_ARMS} at most, with up to {MOST_PRIVATE_ARMS} arms"
            )
        return self

    @model_validator(mode="after")
    def _limits_can_be_kept(self) -> Self:
        if len(self.limits()) > _MOST_LIMITS:
            raise ValueError(f"metrics: at most {_MOST_LIMITS} of them may have a `limit`")
        for name, metric in self.metrics.items():
            if metric.quantile is not None and metric.limit is None:
                raise ValueError(f"metrics.{name}.quantile: it needs a `limit`")
        for name in self.limits():
            if not isinstance(self.learner, AutoSettings):
                raise ValueError(f"metrics.{name}.limit: only the learner `auto` keeps limits")
            if self.goal == "decide":
                raise ValueError(
                    f'metrics.{name}.limit: the goal "decide" ends by playing one arm, and a '
                    "limit is kept by mixing them"
                )
        return self

    @model_validator(mode="after")
    def _learner_suits_the_arms(self) -> Self:
        vector_length(self.arms, None)
        try:
            learner = self.build_learner()
            if arms := self.active_arms():
                learner.check(arms)
        except UnsuitableError as error:
            raise ValueError(f"learner: {error}") from None
        return self

    def build_learner(self) -> Learner:
        if self.privacy:
            return self.learner.under_noise(self.privacy.noise_scale, self.privacy.width).build()
        return self.learner.build()

    def active_arms(self) -> tuple[Arm, ...]:
        return tuple(Arm(arm.name, arm.features) for arm in self.arms if arm.status == "active")

    def levels(self, factor: str) -> dict[str, Level]:
        """In order, by their names as text."""
        return levels(self.factors[factor])

    def level_by_arm(self, factor: str) -> dict[str, str]:
        """The name of the level that each combination has."""
        return {arm.name: level_name(arm.payload[factor]) for arm in self.arms}

    def limits(self) -> dict[str, Limit]:
        return {
            name: Limit(metric.limit, -metric.sign, metric.quantile)
            for name, metric in self.metrics.items()
            if metric.limit is not None
        }

    @property
    def sign(self) -> int:
        """Times this, a higher outcome is better."""
        return 1 if self.objective == "reward" else -1

    @property
    def has_private_context(self) -> bool:
        return self.privacy is not None and self.privacy.context is not None

    @property
    def needs_baseline(self) -> bool:
        return self.shadow or bool(self.holdout and self.holdout.arm is None)

    def floor(self) -> float:
        if self.exploration_floor is not None:
            return self.exploration_floor
        blind = self.learner.deterministic and self.feedback.waits_for_window
        return _FLOOR_WHILE_BLIND if blind else 0.0

    def loss(self, outcome: Amount) -> Amount:
        """An outcome as learners see it."""
        if self.privacy:
            outcome = self.privacy.fraction(outcome)
        return outcome if self.objective == "loss" else 0.0 - outcome

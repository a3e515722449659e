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

from longarm.common.errors import InvalidFieldError
from longarm.common.values import MAX_NUMBER, Bounds, Name, Number, Strict
from longarm.experiments.arms import ConfiguredArm, ConfiguredArms, vector_length
from longarm.experiments.factors import Factors, Level, arms_of, level_name, levels
from longarm.experiments.metrics import Metrics
from longarm.experiments.privacy import MOST_CELLS_TIMES_ARMS, MOST_PRIVATE_ARMS, Amount, Privacy
from longarm.experiments.traits import Traits, traits_of
from longarm.learners.auto import AutoSettings
from longarm.learners.base import Learner, UnsuitableError
from longarm.learners.limits import Limit
from longarm.learners.offers import Arm
from longarm.learners.registry import ServedSettings

Objective = Literal["reward", "loss"]

_YEAR = 366 * 86_400
_FLOOR_FOR_LATE_OUTCOMES = 0.1
"""A deterministic learner would otherwise play one arm until the first window has ended."""
_MOST_LIMITS = 5
"""Each limit has a model of its own, which scores every arm of every request."""
_NOT_WITH_PRIVATE_CONTEXT = {
    "factors": "a report can hide only a few arms; list them as `arms`",
    "learner": "its reports need a learner of their own",
    "holdout": "a report that named its group would show the holdout's arm",
    "segments": "the report is already by each of its keys",
    "shadow": "the server would have to know each baseline",
}

Goal = Literal["earn", "decide"]


def _distinct(keys: list[str]) -> list[str]:
    if len(set(keys)) < len(keys):
        raise ValueError("a key is listed more than once")
    return keys


class FeedbackSettings(Strict):
    window_seconds: Annotated[float, Field(ge=1, le=_YEAR)] = 86_400
    """How long a decision takes feedback."""
    lag_seconds: Annotated[
        float,
        Field(ge=0, le=_YEAR),
        Traits(hint="How late a report may arrive, such as 2 days for a daily file."),
    ] = 0
    """How long after the window a report may still arrive, if its `at` lies within the window."""
    default: Annotated[Number | None, Traits("Default outcome")] = None
    """The outcome of a decision that gets no feedback. With a default, outcomes count when their
    window ends. Without one, such a decision teaches nothing."""
    combine: Annotated[
        Literal["first", "sum"],
        Traits(
            "Several reports",
            choices={
                "first": "Only a decision’s first report counts.",
                "sum": "A decision’s reports add up, and count when its window ends.",
            },
        ),
    ] = "first"
    """Whether a decision has one outcome, or the sum of its reports."""
    bounds: Annotated[
        Bounds | None,
        Traits(
            "Allowed outcomes",
            hint="Such as 0 to 500. Other outcomes are refused. A client key needs this.",
        ),
    ] = None
    """`[low, high]`: an outcome or a sum outside these is refused."""

    @property
    def waits_for_window(self) -> bool:
        return self.default is not None or self.combine == "sum"


class Holdout(Strict):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    arm: Annotated[Name | None, Traits("Holdout arm")] = None
    """The arm that the holdout always gets. Without one, it gets each request's `baseline`."""
    share: Annotated[
        float,
        Field(gt=0, lt=1),
        Traits(
            "Holdout share", hint="Such as 10%. For no holdout, empty both fields.", is_share=True
        ),
    ]
    """The share of subjects who are held out, for the learner to be compared with."""


class SettingFields(Strict):
    """The one list of settings. The patch, the dashboard and the SDKs' types all follow it."""

    factors: Annotated[Factors, Traits(has_own_form=True)] = {}
    """In place of `arms`: each factor's levels, or a range of numbers. Every combination is an
    arm, whose payload has its levels."""
    arms: Annotated[ConfiguredArms, Field(validate_default=True), Traits(has_own_form=True)] = []
    """May be left out where every `/act` brings its own."""
    objective: Annotated[
        Objective,
        Traits(
            section="Outcome",
            choices={
                "reward": "More is better, as with revenue or clicks.",
                "loss": "Less is better, as with latency or cost.",
            },
            is_permanent=True,
        ),
    ] = "reward"
    """`reward` is maximised and `loss` minimised. It names the field that `/feedback` takes."""
    learner: Annotated[ServedSettings, Traits(has_own_form=True)] = AutoSettings()
    feedback: Annotated[FeedbackSettings, Traits(section="Feedback")] = FeedbackSettings()
    """A decision keeps the window, the default and the `combine` that it was made with."""
    holdout: Annotated[Holdout | None, Traits(section="Holdout", is_permanent=True)] = None
    privacy: Annotated[Privacy | None, Traits(section="Privacy", is_permanent=True)] = None
    seed: Annotated[int | None, Field(ge=-(2**63), lt=2**64), Traits(is_permanent=True)] = None
    """Makes the choices repeatable. Without one, a secret seed is drawn."""
    exploration_floor: Annotated[
        float | None,
        Field(ge=0, le=1),
        Traits(
            section="Learner", hint="The share of decisions that is spread evenly.", is_share=True
        ),
    ] = None
    """The share of decisions that is spread evenly over the candidates. Left out, it is 0, or 0.1
    for a deterministic learner whose outcomes wait for the end of their window."""
    paused_on: Annotated[Name | None, Traits(has_own_form=True)] = None
    """While this names an arm, every decision gets that arm. Null resumes the experiment."""
    retention_seconds: Annotated[
        float | None, Field(ge=1, le=100 * _YEAR), Traits("Keep the log for")
    ] = None
    """Finished decisions older than this are deleted from the log for good. What they taught is
    kept. Only an admin may set it."""
    goal: Annotated[
        Goal,
        Traits(
            section="Verdict",
            choices={
                "earn": "Loses as little as possible.",
                "decide": "Reaches a verdict soon, then plays the winner.",
            },
        ),
    ] = "earn"
    """`earn` loses as little as it can. `decide` spreads traffic so as to reach a verdict soon, and
    then plays the winner."""
    tolerance: Annotated[float | None, Field(gt=0, le=MAX_NUMBER), Traits(section="Verdict")] = None
    """A difference between arms, in the outcome's unit, that is too small to matter."""
    planned_decisions: Annotated[
        int | None, Field(ge=100, le=10**12), Traits(section="Verdict", is_permanent=True)
    ] = None
    """How many decisions you mean to wait for. The verdict comes earlier up to that number, which
    `longarm plan` suggests."""
    segments: Annotated[
        list[Name],
        Field(max_length=5),
        AfterValidator(_distinct),
        Traits(
            section="Verdict", hint="Up to 5 keys of the context to report by, with commas between."
        ),
    ] = []
    """Top-level keys of the context to report by. A change takes effect once the log has been read
    again."""
    sticky_seconds: Annotated[
        float | None,
        Field(ge=1, le=10 * _YEAR),
        Traits(
            "Sticky for",
            section="Feedback",
            hint="How long a subject keeps their arm, such as 30 days. Left empty, for the window.",
        ),
    ] = None
    """How long a subject keeps their arm, and their reports count in the results. The learner
    still learns when the window ends. Left out, it is the window."""
    metrics: Annotated[Metrics, Traits(has_own_form=True)] = {}
    """Further outcomes to follow, by name."""
    shadow: bool = False
    """Everyone gets the request's `baseline`, and the learner only learns."""


PERMANENT = tuple(
    name for name, info in SettingFields.model_fields.items() if traits_of(info).is_permanent
)


class ExperimentSettings(SettingFields):
    # These rules also hold for stored settings. Those that do not are in `consistency.py`.

    @field_validator("arms")
    @classmethod
    def _combine_factors(
        cls, arms: list[ConfiguredArm], info: ValidationInfo
    ) -> list[ConfiguredArm]:
        return arms_of(factors, arms) if (factors := info.data.get("factors")) else arms

    @model_validator(mode="after")
    def _privacy_needs_one_report(self) -> Self:
        if not self.privacy:
            return self
        one_report = "a private experiment takes exactly one noised report a decision"
        for name in ("default", "bounds", "combine"):
            if getattr(self.feedback, name) != FeedbackSettings.model_fields[name].default:
                raise InvalidFieldError(
                    ("feedback", name),
                    f'{one_report}, so it has no `default`, `bounds` or `combine: "sum"`; the '
                    "client applies those",
                )
        for name in ("metrics", "sticky_seconds"):
            if getattr(self, name):
                raise InvalidFieldError((name,), f"{one_report}, by the end of its window")
        return self

    @model_validator(mode="after")
    def _devices_can_decide(self) -> Self:
        if not (self.privacy and self.privacy.context):
            return self
        cells, arms = self.privacy.cells, len(self.arms)
        for name, reason in _NOT_WITH_PRIVATE_CONTEXT.items():
            if getattr(self, name) != type(self).model_fields[name].default:
                raise InvalidFieldError(
                    (name,), f"it cannot go with `privacy.context`, since {reason}"
                )
        for at, arm in enumerate(self.arms):
            if arm.max_share:
                raise InvalidFieldError(
                    ("arms", at, "max_share"),
                    "it cannot go with `privacy.context`, since under that noise an arm can only "
                    "be learned from a large share",
                )
        if not self.active_arms():
            raise InvalidFieldError(
                ("arms",), "required with `privacy.context`, since no request brings any"
            )
        if arms > self.privacy.most_arms:
            raise InvalidFieldError(
                ("privacy", "context"),
                f"its {cells:,} cells times {arms} arms make {cells * arms:,}; that may be "
                f"{MOST_CELLS_TIMES_ARMS} at most, with up to {MOST_PRIVATE_ARMS} arms",
            )
        return self

    @model_validator(mode="after")
    def _limits_can_be_kept(self) -> Self:
        if len(self.limits()) > _MOST_LIMITS:
            raise InvalidFieldError(
                ("metrics",), f"at most {_MOST_LIMITS} of them may have a `limit`"
            )
        for name, metric in self.metrics.items():
            if metric.quantile is not None and metric.limit is None:
                raise InvalidFieldError(("metrics", name, "quantile"), "it needs a `limit`")
        for name in self.limits():
            path = ("metrics", name, "limit")
            if not isinstance(self.learner, AutoSettings):
                raise InvalidFieldError(path, "only the learner `auto` keeps limits")
            if self.goal == "decide":
                raise InvalidFieldError(
                    path,
                    'the goal "decide" ends by playing one arm, and a limit is kept by mixing them',
                )
        return self

    @model_validator(mode="after")
    def _learner_suits_the_arms(self) -> Self:
        vector_length(self.arms, None)
        try:
            learner = self.build_learner()
        except UnsuitableError as error:
            raise InvalidFieldError(("learner",), str(error), kind="needs_scale") from None
        try:
            if arms := self.active_arms():
                learner.check(arms)
        except UnsuitableError as error:
            raise InvalidFieldError(("learner",), str(error)) from None
        return self

    def build_learner(self) -> Learner:
        if self.privacy:
            return self.learner.under_noise(self.privacy.noise_scale, self.privacy.width).build()
        return self.learner.build()

    def active_arms(self) -> tuple[Arm, ...]:
        return tuple(Arm(arm.name, arm.features) for arm in self.arms if arm.status == "active")

    def levels(self, factor: str) -> dict[str, Level]:
        """The factor's levels in order, keyed by their names as text."""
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
        """1 or -1, so that an outcome times the sign is better when it is higher."""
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
        needs_floor = self.learner.deterministic and self.feedback.waits_for_window
        return _FLOOR_FOR_LATE_OUTCOMES if needs_floor else 0.0

    def loss(self, outcome: Amount) -> Amount:
        """The outcome as a loss, which is what learners minimise."""
        if self.privacy:
            outcome = self.privacy.fraction(outcome)
        return outcome if self.objective == "loss" else 0.0 - outcome

"""Changing the settings of a running experiment."""

from typing import Annotated, Any

from pydantic import Field, ValidationError

from longarm.common.errors import InvalidRequestError
from longarm.common.values import Name, Strict, Time, explain
from longarm.experiments.arms import ConfiguredArm, PatchedArms
from longarm.experiments.factor_changes import PatchedFactors, carried_over, patched_factors
from longarm.experiments.metrics import Metric
from longarm.experiments.privacy import Privacy
from longarm.experiments.settings import (
    ExperimentSettings,
    FeedbackSettings,
    Goal,
    Holdout,
    Objective,
    RetentionSeconds,
    SegmentKeys,
    Share,
    StickySeconds,
    Tolerance,
)
from longarm.learners.registry import ServedSettings

Forget = Annotated[
    bool,
    Field(description="Go on even if retention has deleted outcomes that would then be forgotten."),
]

PERMANENT = ("objective", "privacy", "holdout", "planned_decisions", "seed")
_NOT_SETTINGS = ("name", "created_at", "etag", "job", "forget")


class ExperimentPatch(Strict):
    """What is left out stays as it is."""

    arms: PatchedArms = []
    """Arms to add or, by name, to change or remove."""
    factors: PatchedFactors = {}
    """By factor, levels to add, pause, resume or remove. A range adds the levels that it has."""
    learner: ServedSettings | None = None
    """A new learner. It is trained on the log, and takes over when it has caught up."""
    feedback: FeedbackSettings = FeedbackSettings()
    """Decisions that are already made keep their window, default and way of combining."""
    exploration_floor: Share | None = None
    paused_on: Name | None = None
    """An arm to pause the experiment on, or null to resume it."""
    retention_seconds: RetentionSeconds | None = None
    goal: Goal = "earn"
    tolerance: Tolerance | None = None
    segments: SegmentKeys = []
    """The log fills in their past, and they take effect when that is done."""
    sticky_seconds: StickySeconds | None = None
    """It applies to the subjects who are there already too."""
    metrics: dict[Name, Metric | None] = {}
    """Metrics to add, to change or, with null, to remove. A new one counts for new decisions."""
    shadow: bool = False
    forget: Forget = False

    objective: Objective = "reward"
    """This and the next six never change. With them, what GET gave can be sent back."""
    privacy: Privacy | None = None
    holdout: Holdout | None = None
    planned_decisions: int | None = None
    seed: int | None = None
    name: str | None = None
    created_at: Time | None = None
    job: Any = None
    """It is passed over, so that the answer to a patch can be sent back too."""
    etag: str | None = None
    """As `If-Match`: the patch is refused if the settings have changed since they had this."""


def patched(settings: ExperimentSettings, patch: ExperimentPatch) -> ExperimentSettings:
    for name in patch.model_fields_set.intersection(PERMANENT):
        # Only an admin is shown the seed, and for the others it is null.
        if (value := getattr(patch, name)) != getattr(settings, name) and (name, value) != (
            "seed",
            None,
        ):
            raise InvalidRequestError(f"{name}: this never changes; create another experiment")
    changes = patch.model_dump(exclude_unset=True, exclude={*PERMANENT, *_NOT_SETTINGS})
    changes["arms"] = _patched_arms(settings, changes.get("arms", []))
    changes["factors"] = patched_factors(settings.factors, patch.factors)
    changes["feedback"] = settings.feedback.model_dump() | changes.get("feedback", {})
    changes["metrics"] = _patched_metrics(settings, changes.get("metrics", {}))
    changes["learner"] = patch.learner or settings.learner
    try:
        if settings.factors:
            arms = list(map(ConfiguredArm.model_validate, changes["arms"]))
            changes["arms"] = carried_over(arms, settings.factors, changes["factors"])
        new = ExperimentSettings.model_validate(settings.model_dump(exclude={"arms"}) | changes)
    except ValidationError as error:
        raise InvalidRequestError(explain(error.errors())) from None
    if settings.active_arms() and not new.active_arms():
        raise InvalidRequestError("arms: at least one arm must stay active")
    return new


def _patched_arms(settings: ExperimentSettings, changes: list[dict[str, Any]]) -> list[Any]:
    # The others stay as they are, so that their long vectors are not checked again.
    arms: dict[str, Any] = {arm.name: arm for arm in settings.arms}
    for change in changes:
        if change.get("status") == "removed":
            if settings.factors:
                raise InvalidRequestError("arms: retire this combination, or remove a level")
            arms.pop(change["name"], None)
        else:
            arms[change["name"]] = dict(arms.get(change["name"], {})) | change
    return list(arms.values())


def _patched_metrics(settings: ExperimentSettings, changes: dict[str, Any]) -> dict[str, Any]:
    metrics = {name: metric.model_dump() for name, metric in settings.metrics.items()}
    for name, change in changes.items():
        if change is None:
            metrics.pop(name, None)
        else:
            unlimited = {"quantile": None} if change.get("limit", 0) is None else {}
            metrics[name] = metrics.get(name, {}) | unlimited | change
    return metrics

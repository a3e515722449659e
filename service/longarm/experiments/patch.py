"""Changing the settings of a running experiment."""

from typing import Any

from pydantic import ValidationError, model_validator

from longarm.common.errors import InvalidRequestError
from longarm.common.values import Name, Strict, explain
from longarm.experiments.arms import PatchedArms
from longarm.experiments.metrics import Metric
from longarm.experiments.settings import (
    ExperimentSettings,
    FeedbackSettings,
    Goal,
    RetentionSeconds,
    SegmentKeys,
    Share,
    StickySeconds,
    Tolerance,
)
from longarm.learners.registry import ServedSettings

_PERMANENT = ("objective", "privacy", "holdout", "seed")
_RECORDED_WHOLE = (
    "feedback",
    "exploration_floor",
    "retention_seconds",
    "goal",
    "tolerance",
    "sticky_seconds",
    "metrics",
    "shadow",
)


class ExperimentPatch(Strict):
    """What is left out stays as it is."""

    arms: PatchedArms = []
    """Arms to add or, by name, to change or remove."""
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

    @model_validator(mode="before")
    @classmethod
    def _leaves_permanent_settings(cls, patch: Any) -> Any:
        if isinstance(patch, dict) and (fixed := [name for name in _PERMANENT if name in patch]):
            raise ValueError(f"{fixed[0]}: this never changes; create another experiment")
        return patch


def patched(settings: ExperimentSettings, patch: ExperimentPatch) -> ExperimentSettings:
    changes = patch.model_dump(exclude_unset=True)
    changes["arms"] = _patched_arms(settings, changes.get("arms", []))
    changes["feedback"] = settings.feedback.model_dump() | changes.get("feedback", {})
    changes["metrics"] = _patched_metrics(settings, changes.get("metrics", {}))
    changes["learner"] = patch.learner or settings.learner
    try:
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
            metrics[name] = metrics.get(name, {}) | change
    return metrics


def differences(old: ExperimentSettings, new: ExperimentSettings) -> list[str]:
    """What changed, in words for the record of changes."""
    old_arms = {arm.name: arm for arm in old.arms}
    kept = {arm.name for arm in new.arms}
    changes = [f"Removed the arm {name!r}" for name in old_arms if name not in kept]
    for arm in new.arms:
        before = old_arms.get(arm.name)
        if before is None:
            changes.append(f"Added the arm {arm.name!r}")
        elif before.status != arm.status:
            verb = "Resumed" if arm.status == "active" else arm.status.capitalize()
            changes.append(f"{verb} the arm {arm.name!r}")
        if before and (before.payload, before.features) != (arm.payload, arm.features):
            changes.append(f"Changed the payload or features of the arm {arm.name!r}")
        if before and before.max_share != arm.max_share:
            changes.append(f"Set max_share of the arm {arm.name!r} to {arm.max_share or 'null'}")
    if old.paused_on != new.paused_on:
        changes.append(f"Paused on the arm {new.paused_on!r}" if new.paused_on else "Resumed")
    for name in _RECORDED_WHOLE:
        if getattr(old, name) != getattr(new, name):
            changes.append(setting_change(name, new))
    return changes


def setting_change(name: str, settings: ExperimentSettings) -> str:
    value = settings.model_dump_json(include={name}).partition(":")[2].removesuffix("}")
    return f"Set {name} to {value}"

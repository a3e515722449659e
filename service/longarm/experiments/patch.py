"""Changing the settings of a running experiment."""

from collections.abc import Collection
from typing import Annotated, Any

from pydantic import Field, ValidationError

from longarm.common.errors import InvalidRequestError
from longarm.common.values import Name, Time, causes_of
from longarm.experiments.arms import ConfiguredArm, PatchedArms
from longarm.experiments.consistency import check_changed
from longarm.experiments.factor_changes import PatchedFactors, carried_over, patched_factors
from longarm.experiments.metrics import Metric
from longarm.experiments.settings import PERMANENT, ExperimentSettings, SettingFields
from longarm.learners.registry import ServedSettings

Forget = Annotated[
    bool,
    Field(description="Go on even if retention has deleted outcomes that would then be forgotten."),
]

_CHANGEABLE = SettingFields.model_fields.keys() - PERMANENT


class ExperimentPatch(SettingFields):
    """A setting that is left out stays as it is. One that never changes may be sent with its
    present value, so that the answer to a GET or a PATCH can be edited and sent back."""

    # These four are written differently in a patch. Every other setting is inherited.
    factors: PatchedFactors = {}  # type: ignore[assignment]
    """By factor, levels to add, pause, resume or remove. A range adds the levels that it has."""
    arms: PatchedArms = []  # type: ignore[assignment]
    """Arms to add or, by name, to change or remove."""
    learner: ServedSettings | None = None  # type: ignore[assignment]
    """A new learner. It is trained on the log, and takes over when it has caught up."""
    metrics: dict[Name, Metric | None] = {}  # type: ignore[assignment]
    """Metrics to add, to change or, with null, to remove. A new one counts for new decisions."""

    forget: Forget = False
    force: bool = False
    """Turn `shadow` on even though recent requests had no `baseline`."""
    name: str | None = None
    created_at: Time | None = None
    job: Any = None
    """Ignored. It is accepted because the answer to a patch has it."""
    etag: str | None = None
    """As `If-Match`: the patch is refused if the settings have changed since they had this."""


def patched(
    settings: ExperimentSettings, patch: ExperimentPatch, brought: Collection[str] | None = ()
) -> ExperimentSettings:
    """The settings after the patch. `brought` is as for `check_changed`."""
    for name in patch.model_fields_set.intersection(PERMANENT):
        value = getattr(patch, name)
        is_hidden_seed = name == "seed" and value is None  # Only an admin is shown the seed.
        if value != getattr(settings, name) and not is_hidden_seed:
            raise InvalidRequestError.at((name,), "this never changes; create another experiment")
    changes = patch.model_dump(exclude_unset=True, include=_CHANGEABLE)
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
        raise InvalidRequestError.because(causes_of(error.errors())) from None
    check_changed(settings, new, brought)
    return new


def _patched_arms(settings: ExperimentSettings, changes: list[dict[str, Any]]) -> list[Any]:
    # Unchanged arms stay model instances, so that their long vectors are not validated again.
    arms: dict[str, Any] = {arm.name: arm for arm in settings.arms}
    for change in changes:
        if change.get("status") == "removed":
            if settings.factors:
                raise InvalidRequestError.at(
                    ("arms",), "retire this combination, or remove a level"
                )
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

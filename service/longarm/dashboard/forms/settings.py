"""The form that changes an experiment's settings. It changes only the fields that were edited."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from longarm.dashboard.forms import fields
from longarm.dashboard.forms.form import Form
from longarm.experiments import service as experiments
from longarm.experiments.jobs import service as jobs
from longarm.experiments.metrics import Metric
from longarm.experiments.model import Experiment
from longarm.experiments.patch import ExperimentPatch
from longarm.experiments.settings import PERMANENT, ExperimentSettings, FeedbackSettings
from longarm.keys.gate import RequestContext


def showing(settings: ExperimentSettings) -> Form:
    values = fields.filled(settings).items()
    return Form.for_editing(
        {name: text for name, text in values if name.partition(".")[0] not in PERMANENT}
    )


async def save(ctx: RequestContext, experiment: Experiment, form: Form) -> bool:
    """Return whether anything was changed. If it was refused, the reasons are in `form.errors`."""
    patch = _patch(fields.read(form.original()), fields.read(form), experiment.settings)
    if patch.get("retention_seconds") and ctx.caller.is_admin:
        form.require("retention_seconds.confirm", "tick this to change how long the log is kept")
    if patch and not form.errors:
        confirmed = {"forget": bool(form["forget"]), "force": bool(form["shadow.confirm"])}
        with form.catching_refusals(lambda cause: fields.locate(form, cause)):
            wanted = ExperimentPatch.model_validate(patch | confirmed)
            if job := await experiments.change(ctx.engine, ctx.caller, experiment.name, wanted):
                await jobs.wait_briefly(ctx.engine, ctx.caller, experiment.name, job)
    return bool(patch) and not form.errors


def _patch(
    before: Mapping[str, Any], after: Mapping[str, Any], current: ExperimentSettings
) -> dict[str, Any]:
    patch = _edits(before, after, ExperimentSettings)
    if "feedback" in patch:
        old, new = (each.get("feedback", {}) for each in (before, after))
        patch["feedback"] = _edits(old, new, FeedbackSettings)
    if "metrics" in patch:
        old, new = before["metrics"], after["metrics"]
        patch["metrics"] = {
            name: _edits(old.get(name, {}), new[name], Metric) if name in new else None
            for name in old | new
            if old.get(name) != new.get(name)
        }
    if "learner" in patch:
        old, new = (each.get("learner", {}) for each in (before, after))
        patch["learner"] = _edited_learner(old, new, fields.learner_values(current))
    return patch


def _edits(
    before: Mapping[str, Any], after: Mapping[str, Any], model: type[BaseModel]
) -> dict[str, Any]:
    """The fields that differ. A field that was emptied goes back to its default."""
    return {
        name: after.get(name, field.default)
        for name, field in model.model_fields.items()
        if before.get(name) != after.get(name)
    }


def _edited_learner(
    before: dict[str, Any], after: dict[str, Any], current: dict[str, Any]
) -> dict[str, Any]:
    """A patch replaces the whole learner, so the edits are applied to the learner as it is now."""
    if before.get("kind") != after.get("kind"):
        return after
    edited = {name for name in before | after if before.get(name) != after.get(name)}
    kept = {name: value for name, value in current.items() if name not in edited}
    return kept | {name: value for name, value in after.items() if name in edited}

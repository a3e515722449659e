"""The form that changes an experiment's settings.

It carries the values that it was first shown with, and changes only those that differ. So it does
not undo what someone else has changed meanwhile.
"""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from pydantic import BaseModel

from longarm.dashboard.forms import fields
from longarm.dashboard.forms.form import Form
from longarm.experiments import service as experiments
from longarm.experiments.jobs import service as jobs
from longarm.experiments.metrics import Metric
from longarm.experiments.patch import PERMANENT, ExperimentPatch
from longarm.experiments.settings import ExperimentSettings, FeedbackSettings
from longarm.keys.gate import RequestContext


def showing(settings: ExperimentSettings) -> Form:
    values = {
        path: text
        for path, text in fields.filled(settings).items()
        if path.partition(".")[0] not in PERMANENT
    }
    return Form(values | {"original": urlencode(values)})


async def save(ctx: RequestContext, name: str, form: Form) -> bool:
    """Whether anything was changed. If not, any reasons are left in `form.errors`."""
    patch = _patch(fields.read(Form.decode(form["original"].encode())), fields.read(form))
    if patch.get("retention_seconds"):
        form.require("retention_seconds.confirm", "tick this to change how long the log is kept")
    if patch and not form.errors:
        with form.blaming(lambda cause: fields.locate(form, cause)):
            wanted = ExperimentPatch.model_validate(patch | {"forget": bool(form["forget"])})
            if job := await experiments.change(ctx.engine, ctx.caller, name, wanted):
                await jobs.wait_briefly(ctx.engine, ctx.caller, name, job)
    return bool(patch) and not form.errors


def _patch(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    patch = _differences(before, after, ExperimentSettings)
    if "feedback" in patch:
        old, new = (each.get("feedback", {}) for each in (before, after))
        patch["feedback"] = _differences(old, new, FeedbackSettings)
    if "metrics" in patch:
        old, new = before["metrics"], after["metrics"]
        patch["metrics"] = {
            name: _differences(old.get(name, {}), new[name], Metric) if name in new else None
            for name in old | new
            if old.get(name) != new.get(name)
        }
    return patch


def _differences(
    before: Mapping[str, Any], after: Mapping[str, Any], model: type[BaseModel]
) -> dict[str, Any]:
    """A field that was emptied goes back to its default."""
    return {
        name: after.get(name, field.default)
        for name, field in model.model_fields.items()
        if before.get(name) != after.get(name)
    }

"""The forms that pause an experiment, and add or change its arms. Each becomes a patch.

They name an existing arm percent-encoded, since a browser rewrites line breaks in a form.
"""

from typing import Any
from urllib.parse import quote, unquote

from longarm.common.errors import InvalidRequestError
from longarm.dashboard.forms import typed
from longarm.dashboard.forms.form import Form, place
from longarm.dashboard.wording import exact
from longarm.experiments import service as experiments
from longarm.experiments.arms import ConfiguredArm
from longarm.experiments.factors import level_name
from longarm.experiments.model import Experiment
from longarm.experiments.patch import ExperimentPatch
from longarm.experiments.settings import ExperimentSettings
from longarm.keys.gate import RequestContext
from longarm.reports.wording import json_text

_DETAILS = {"payload": typed.json, "features": typed.json, "max_share": typed.share}


def showing(arm: ConfiguredArm) -> Form:
    return Form(
        {
            "arm": quote(arm.name, safe=""),
            "status": arm.status,
            "payload": json_text(arm.payload),
            "features": json_text(arm.features),
            "max_share": exact(arm.max_share or ""),
        }
    )


async def submit(ctx: RequestContext, experiment: Experiment, form: Form) -> None:
    """Make the change, or leave the reasons why not in `form.errors`."""
    if form["intent"].endswith("-level"):
        field, patch = _level_patch(form, experiment.settings)
    else:
        field, patch = _patch(form, {arm.name for arm in experiment.settings.arms})
    if not form.errors:
        with form.blaming(lambda cause: _locate(form["intent"], field, cause)):
            wanted = ExperimentPatch.model_validate(patch)
            await experiments.change(ctx.engine, ctx.caller, experiment.name, wanted)


def _patch(form: Form, arms: set[str]) -> tuple[str, dict[str, Any]]:
    """The field that answers for the change, and the change."""
    arm = unquote(form["arm"])
    details = {name: form.parsed(name, parse) for name, parse in _DETAILS.items()}
    match form["intent"]:
        case "pause":
            return "paused_on", {"paused_on": unquote(form["paused_on"])}
        case "resume":
            return "paused_on", {"paused_on": None}
        case "leave-shadow":
            return "shadow", {"shadow": False}
        case "add-arm":
            if form["name"] in arms:
                form.blame("name", "there is already an arm with this name")
            return "name", {"arms": [{"name": form["name"], **details}]}
        case "pause-arm" | "resume-arm" as intent if arm in arms:
            status = "paused" if intent == "pause-arm" else "active"
            return f"arm-{form['arm']}", {"arms": [{"name": arm, "status": status}]}
        case "save-arm" if arm in arms:
            return "status", {"arms": [{"name": arm, "status": form["status"], **details}]}
        case "remove-arm" if arm in arms:
            form.require_tick("confirm")
            return "confirm", {"arms": [{"name": arm, "status": "removed"}]}
    raise InvalidRequestError(
        "the form names a change or an arm that this experiment does not have"
    )


def _level_patch(form: Form, settings: ExperimentSettings) -> tuple[str, dict[str, Any]]:
    if form["intent"] == "add-level":
        factor, level = unquote(form["factor"]), form.parsed("new_level", typed.level)
        form.require("new_level", "fill this in")
        if factor not in settings.factors:
            form.blame("factor", "choose one")
        elif level is not None and level_name(level) in settings.levels(factor):
            form.blame("new_level", "this factor already has this level")
        return "new_level", {"factors": {factor: [level]}}
    factor, name = unquote(form["of_factor"]), unquote(form["level"])
    if factor not in settings.factors or name not in settings.levels(factor):
        raise InvalidRequestError("the form names a level that this experiment does not have")
    status = "paused" if form["intent"] == "pause-level" else "active"
    return "levels", {"factors": {factor: [{"name": name, "status": status}]}}


def _locate(intent: str, field: str, cause: str) -> tuple[str, str]:
    """Where the settings as a whole refuse a change, they do not know which form asked for it."""
    if intent in ("add-arm", "save-arm"):
        for name in _DETAILS:
            if name in place(cause) or f" {name}" in cause:
                return name, cause
    if intent != "add-arm" and field != "paused_on" and place(cause) == "paused_on: ":
        return field, "the experiment is paused on this arm; resume it first"
    if intent == "remove-arm" and place(cause) == "holdout.arm: ":
        return field, "the holdout gets this arm, so it can be paused but not removed"
    return field, cause

"""The forms that pause an experiment, and add or change its arms and levels.

Each form becomes a patch. An existing arm's name is sent percent-encoded, since a browser rewrites
the line breaks in a form.
"""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote

from longarm.common.errors import Cause, InvalidRequestError
from longarm.dashboard.forms import parsers
from longarm.dashboard.forms.form import Form
from longarm.dashboard.forms.inputs import JSON, SHARE
from longarm.dashboard.forms.messages import plain
from longarm.experiments import service as experiments
from longarm.experiments.arms import ConfiguredArm
from longarm.experiments.factors import level_name
from longarm.experiments.model import Experiment
from longarm.experiments.patch import ExperimentPatch
from longarm.experiments.settings import ExperimentSettings
from longarm.keys.gate import RequestContext

_DETAILS = {"payload": JSON, "features": JSON, "max_share": SHARE}


def showing(arm: ConfiguredArm) -> Form:
    details = {
        name: format_.show(value)
        for name, format_ in _DETAILS.items()
        if (value := getattr(arm, name)) is not None
    }
    return Form.for_editing({"arm": quote(arm.name, safe=""), "status": arm.status, **details})


async def submit(ctx: RequestContext, experiment: Experiment, form: Form) -> None:
    """Make the change, or leave the reasons for the refusal in `form.errors`."""
    if form["intent"].endswith("-level"):
        field, patch = _level_patch(form, experiment.settings)
    else:
        field, patch = _patch(form, experiment)
    if not form.errors:
        with form.catching_refusals(lambda cause: _locate(form["intent"], field, cause)):
            wanted = ExperimentPatch.model_validate(patch)
            await experiments.change(ctx.engine, ctx.caller, experiment.name, wanted)


def _patch(form: Form, experiment: Experiment) -> tuple[str, dict[str, Any]]:
    """The field that shows a refusal of the change, and the change itself."""
    arm, row = unquote(form["arm"]), f"arm-{form['arm']}"
    configured = {one.name: one.status for one in experiment.settings.arms}
    played = experiment.traffic.by_arm.keys() - experiment.state.removed.keys()
    details = {name: form.parsed(name, format_.parse) for name, format_ in _DETAILS.items()}
    match form["intent"]:
        case "pause":
            return "paused_on", {"paused_on": unquote(form["paused_on"])}
        case "resume":
            return "form", {"paused_on": None}
        case "leave-shadow":
            return "form", {"shadow": False}
        case "add-arm":
            if form["name"] in configured:
                form.add_error("name", "there is already an arm with this name")
            return "name", {"arms": [{"name": form["name"], **details}]}
        case "pause-arm" if arm in configured or arm in played:
            _check_another_is_active(form, row, arm, dict.fromkeys(played, "active") | configured)
            return row, {"arms": [{"name": arm, "status": "paused"}]}
        case "resume-arm" if arm in configured:
            return row, {"arms": [{"name": arm, "status": "active"}]}
        case "save-arm" if arm in configured:
            values, original = details | {"status": form["status"]}, form.original()
            edits = {name: value for name, value in values.items() if form[name] != original[name]}
            return "status", {"arms": [{"name": arm, **edits}]}
        case "remove-arm" if arm in configured:
            form.require_tick("confirm")
            return "confirm", {"arms": [{"name": arm, "status": "removed"}]}
    raise InvalidRequestError(
        "the form names a change or an arm that this experiment does not have"
    )


def _check_another_is_active(form: Form, row: str, arm: str, statuses: Mapping[str, str]) -> None:
    """The API lets every known arm be paused where requests bring arms, since they may bring new
    ones. From the table of arms, that is far more likely to be a mistake."""
    others = [status for name, status in statuses.items() if name != arm]
    if others and "active" not in others:
        form.add_error(row, "at least one arm must stay active")


def _level_patch(form: Form, settings: ExperimentSettings) -> tuple[str, dict[str, Any]]:
    if form["intent"] == "add-level":
        factor, level = unquote(form["factor"]), form.parsed("new_level", parsers.level)
        form.require("new_level", "fill this in")
        if factor not in settings.factors:
            form.add_error("factor", "choose one")
        elif level is not None and level_name(level) in settings.levels(factor):
            form.add_error("new_level", "this factor already has this level")
        return "new_level", {"factors": {factor: [level]}}
    factor, name = unquote(form["of_factor"]), unquote(form["level"])
    if factor not in settings.factors or name not in settings.levels(factor):
        raise InvalidRequestError("the form names a level that this experiment does not have")
    status = "paused" if form["intent"] == "pause-level" else "active"
    return "levels", {"factors": {factor: [{"name": name, "status": status}]}}


def _locate(intent: str, field: str, cause: Cause) -> tuple[str, str]:
    has_details = intent in ("add-arm", "save-arm")
    match cause.path:
        case ("arms", int(), str(name), *_) if has_details and name in _DETAILS:
            return name, plain(cause, _DETAILS[name].show)
        case ("arms",) if has_details and cause.kind == "vector_length":
            return "features", cause.reason
        case ("learner",) if has_details:  # Some learners need every arm to have features.
            return "features", cause.reason
        case ("paused_on",) if intent not in ("add-arm", "pause"):
            return field, "the experiment is paused on this arm; resume it first"
        case ("holdout", "arm") if intent == "remove-arm":
            return field, "the holdout gets this arm, so it can be paused but not removed"
    return field, plain(cause)

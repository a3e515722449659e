"""The forms on an experiment's page. Each becomes a patch, as the API would take it.

They name an existing arm percent-encoded, since a browser rewrites line breaks in a form.
"""

from typing import Any
from urllib.parse import unquote

from pydantic import ValidationError

from longarm.common.errors import InvalidRequestError
from longarm.dashboard.forms import Form, causes, place
from longarm.experiments import service as experiments
from longarm.experiments.model import Experiment
from longarm.experiments.patch import ExperimentPatch
from longarm.keys.gate import RequestContext

_JSON_FIELDS = ("payload", "features", "max_share")


async def submit(ctx: RequestContext, experiment: Experiment, form: Form) -> None:
    """Make the change, or leave the reasons why not in `form.errors`."""
    field, patch = _patch(form, {arm.name for arm in experiment.settings.arms})
    if form.errors:
        return
    try:
        await experiments.change(
            ctx.engine, ctx.caller, experiment.name, ExperimentPatch.model_validate(patch)
        )
    except ValidationError as invalid:
        for cause in causes(invalid):
            form.blame(next((name for name in _JSON_FIELDS if name in place(cause)), field), cause)
    except InvalidRequestError as refusal:
        form.blame(*_explained(form["intent"], field, str(refusal)))


def _patch(form: Form, arms: set[str]) -> tuple[str, dict[str, Any]]:
    """The field that answers for the change, and the change."""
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
            details = {name: form.parse_json(name, form[name]) for name in _JSON_FIELDS}
            return "name", {"arms": [{"name": form["name"], **details}]}
        case "pause-arm" | "resume-arm" as intent if unquote(form["arm"]) in arms:
            status = "paused" if intent == "pause-arm" else "active"
            return f"arm-{form['arm']}", {
                "arms": [{"name": unquote(form["arm"]), "status": status}]
            }
    raise InvalidRequestError(
        "the form names a change or an arm that this experiment does not have"
    )


def _explained(intent: str, field: str, cause: str) -> tuple[str, str]:
    """Where the settings as a whole refuse a change, they do not know which form asked for it."""
    if intent == "add-arm" and "features" in cause:
        return "features", cause
    if intent == "pause-arm" and place(cause) == "paused_on: ":
        return field, "the experiment is paused on this arm; resume it first"
    return field, cause

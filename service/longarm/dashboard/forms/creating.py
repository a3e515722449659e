"""The form that creates an experiment."""

import re
from typing import Any

from pydantic import TypeAdapter, ValidationError

from longarm.common.errors import ExperimentExistsError, ForbiddenError
from longarm.common.values import ExperimentName
from longarm.dashboard.forms import fields, typed
from longarm.dashboard.forms.form import Form
from longarm.experiments import service as experiments
from longarm.experiments.arms import ConfiguredArm
from longarm.experiments.settings import ExperimentSettings
from longarm.keys.gate import RequestContext

NAME_RULE = "use up to 256 letters, digits, dots, dashes or underscores; a letter or digit first"

_NAME = TypeAdapter[str](ExperimentName)
_TAKEN = "there is already an experiment with this name"
_PRIVACY_NUMBERS = ("privacy.epsilon", "privacy.low", "privacy.high")
_IN_AN_ARM = re.compile(r"arms\[(\d+)\]\.?(.*?): (.*)", re.DOTALL)


async def create(ctx: RequestContext, form: Form) -> None:
    """Create the experiment, or leave the reasons why not in `form.errors`."""
    try:
        _NAME.validate_python(form["name"])
    except ValidationError:
        form.blame("name", NAME_RULE)
    given = fields.read(form) | {"arms": form.parsed("arms", typed.arms) or []}
    given["factors"] = form.parsed("factors", typed.factors) or {}
    _settle_privacy(form, given)
    if form.errors:
        return
    with form.blaming(lambda cause: _locate(form, cause)):
        settings = ExperimentSettings.model_validate(given)
        try:
            if not await experiments.create(ctx.engine, ctx.caller, form["name"], settings):
                form.blame("name", _TAKEN)
        except ExperimentExistsError:
            form.blame("name", _TAKEN)
        except ForbiddenError as refusal:
            form.blame("name", str(refusal))


def _settle_privacy(form: Form, given: dict[str, Any]) -> None:
    """It can never be changed, so half a choice is not taken for either one."""
    form.require("privacy.mechanism", "choose one")
    if form["privacy.mechanism"] == "none":
        del given["privacy"]
        if any(form[name] for name in _PRIVACY_NUMBERS):
            form.blame("privacy.mechanism", "choose a mechanism, or empty the numbers below")
    elif form["privacy.mechanism"]:
        for name in _PRIVACY_NUMBERS:
            form.require(name, "a private experiment needs this")


def _locate(form: Form, cause: str) -> tuple[str, str]:
    if cause.startswith("factors"):
        return "factors", cause
    if found := _IN_AN_ARM.fullmatch(cause):
        at, key, why = found.groups()
        if why == "unknown field":
            why = f"an arm has only {', '.join(f'`{key}`' for key in ConfiguredArm.model_fields)}"
        return "arms", f"Arm {int(at) + 1}{f', `{key}`' if key else ''}: {why}"
    return ("arms", cause) if cause.startswith(("arms", "the arm")) else fields.locate(form, cause)

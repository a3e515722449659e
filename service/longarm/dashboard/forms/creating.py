"""The form that creates an experiment."""

from typing import Any

from pydantic import TypeAdapter, ValidationError

from longarm.common.errors import Cause, ExperimentExistsError
from longarm.common.values import ExperimentName
from longarm.dashboard.forms import fields, parsers
from longarm.dashboard.forms.form import Form
from longarm.dashboard.forms.messages import NAME_RULE, plain
from longarm.experiments import service as experiments
from longarm.experiments.arms import ConfiguredArm
from longarm.experiments.settings import ExperimentSettings
from longarm.keys.gate import RequestContext

_NAME = TypeAdapter[str](ExperimentName)
_TAKEN = "there is already an experiment with this name"
_PRIVACY_NUMBERS = ("privacy.epsilon", "privacy.low", "privacy.high")


async def create(ctx: RequestContext, form: Form) -> None:
    """Create the experiment, or leave the reasons for the refusal in `form.errors`."""
    try:
        _NAME.validate_python(form["name"])
    except ValidationError:
        form.add_error("name", NAME_RULE)
    given = fields.read(form) | {"arms": form.parsed("arms", parsers.arms) or []}
    given["factors"] = form.parsed("factors", parsers.factors) or {}
    _check_privacy(form, given)
    if form.errors:
        return
    with form.catching_refusals(lambda cause: _locate(form, cause)):
        settings = ExperimentSettings.model_validate(given)
        try:
            if not await experiments.create(ctx.engine, ctx.caller, form["name"], settings):
                form.add_error("name", _TAKEN)
        except ExperimentExistsError:
            form.add_error("name", _TAKEN)


def _check_privacy(form: Form, given: dict[str, Any]) -> None:
    """Privacy can never be changed, so a half-filled choice is refused rather than guessed at."""
    mechanism = form["privacy.mechanism"]
    form.require("privacy.mechanism", "choose one")
    if mechanism == "none":
        del given["privacy"]
        if any(form[name] for name in _PRIVACY_NUMBERS):
            form.add_error("privacy.mechanism", "choose a mechanism, or empty the numbers below")
    elif mechanism:
        for name in _PRIVACY_NUMBERS:
            form.require(name, "a private experiment needs this")
    if mechanism == "subset-selection":
        form.require("privacy.context", "a private context needs at least one key")
    elif form["privacy.context"]:
        form.add_error("privacy.context", "choose “Context too” above, or empty this")


def _locate(form: Form, cause: Cause) -> tuple[str, str]:
    match cause.path:
        case ():  # The caller's key does not reach an experiment of this name.
            return "name", cause.reason
        case ("arms", int(at), _, *_) if cause.kind == "extra_forbidden":
            keys = ", ".join(f"`{key}`" for key in ConfiguredArm.model_fields)
            return "arms", f"Arm {at + 1} has `{cause.path[2]}`, but an arm has only {keys}"
        case ("arms", int(at), key, *_):
            return "arms", f"Arm {at + 1}, `{key}`: {plain(cause)}"
        case ("arms", *_):
            return "arms", plain(cause)
        case ("factors", factor, *_):
            return "factors", f"`{factor}`: {plain(cause)}"
        case ("factors",):
            return "factors", plain(cause)
    return fields.locate(form, cause)

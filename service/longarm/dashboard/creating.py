"""The form that creates an experiment. Each field is named by the path of its setting."""

import re
from inspect import getdoc
from typing import Any, NamedTuple, get_args

from pydantic import TypeAdapter, ValidationError

from longarm.common.errors import ExperimentExistsError
from longarm.common.values import ExperimentName
from longarm.dashboard.forms import Form, causes
from longarm.experiments import service as experiments
from longarm.experiments.settings import ExperimentSettings
from longarm.keys.gate import RequestContext
from longarm.learners.registry import ServedSettings


class LearnerChoice(NamedTuple):
    kind: str
    summary: str
    settings: frozenset[str]


LEARNERS = sorted(
    (
        LearnerChoice(
            learner.model_fields["kind"].default,
            (getdoc(learner) or "").partition("\n\n")[0],
            frozenset(learner.model_fields),
        )
        for learner in get_args(get_args(ServedSettings)[0])
    ),
    key=lambda choice: (choice.kind != "auto", choice.kind),
)

_NAME = TypeAdapter[str](ExperimentName)
_NAME_RULE = "use up to 256 letters, digits, dots, dashes or underscores; a letter or digit first"
_GROUPS = {
    "learner": ("kind", "scale", "contamination"),
    "feedback": ("default", "window_seconds"),
    "holdout": ("arm", "share"),
    "privacy": ("low", "high", "epsilon"),
}
"""An error about a whole group is shown at the field that it quotes, or else at the first."""


def blank_form() -> Form:
    return Form(
        {
            "objective": "reward",
            "learner.kind": LEARNERS[0].kind,
            "mechanism": "laplace",
            "verdict.goal": "earn",
        }
    )


async def create(ctx: RequestContext, form: Form) -> None:
    """Create the experiment, or leave the reasons why not in `form.errors`."""
    try:
        _NAME.validate_python(form["name"])
    except ValidationError:
        form.blame("name", _NAME_RULE)
    try:
        settings = ExperimentSettings.model_validate(_settings(form), strict=False)
        if not form.errors:
            await experiments.create(ctx.engine, ctx.caller, form["name"], settings)
    except ValidationError as invalid:
        for cause in causes(invalid):
            plain = cause.replace("unknown field", "this learner has no such setting")
            form.blame(_field_of(cause), plain)
    except ExperimentExistsError:
        form.blame("name", "there is already an experiment with this name")


def _settings(form: Form) -> dict[str, Any]:
    settings: dict[str, Any] = {
        "arms": [_arm(form, line.strip()) for line in form["arms"].split("\n") if line.strip()],
        "objective": form["objective"],
    }
    for group, names in _GROUPS.items():
        if given := {name: text for name in names if (text := form[f"{group}.{name}"])}:
            settings[group] = given
    settings |= {name: text for name in ("goal", "tolerance") if (text := form[f"verdict.{name}"])}
    settings["segments"] = [
        key.strip() for key in form["verdict.segments"].split(",") if key.strip()
    ]
    if "privacy" in settings:
        settings["privacy"]["mechanism"] = form["mechanism"]
    return settings


def _arm(form: Form, line: str) -> Any:
    return form.parse_json("arms", line) if line.startswith('{"') else line


def _field_of(cause: str) -> str:
    group, *_ = re.split(r"\W", cause)
    if group in ("goal", "tolerance", "segments"):
        return f"verdict.{group}"
    if group not in _GROUPS:
        return group if group == "objective" else "arms"
    names = _GROUPS[group]
    named = (name for name in names if f".{name}: " in cause or f"`{name}`" in cause)
    return f"{group}.{next(named, names[0])}"

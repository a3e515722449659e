"""From an experiment's settings to the fields of a form, and back.

Each field is named by the path of its setting. The learner and the metrics have hand-written
fields; all the others come from `inputs.py`.
"""

from collections.abc import Mapping
from inspect import getdoc
from typing import Any, NamedTuple, get_args
from urllib.parse import quote, unquote

from longarm.common.errors import Cause
from longarm.dashboard.forms import parsers
from longarm.dashboard.forms.form import Form
from longarm.dashboard.forms.inputs import METRIC, SETTINGS, SHARE, Format, Input
from longarm.dashboard.forms.messages import about_learner, plain
from longarm.dashboard.wording import exact
from longarm.experiments.metrics import MAX_METRICS
from longarm.experiments.settings import ExperimentSettings
from longarm.experiments.traits import Section
from longarm.learners.registry import ServedSettings
from longarm.reports.wording import json_text

BLANK = {name: one.default for name, one in SETTINGS.items() if one.choices} | {
    "learner.kind": ExperimentSettings.model_fields["learner"].default.kind,
    "privacy.mechanism": "none",
}
"""The values of a form for the default settings."""

_LEARNER_FIELDS = {
    "kind": Format(str, str),
    "scale": Format(parsers.number, exact),
    "contamination": SHARE,
}
"""A learner's other settings are typed as JSON, in the field `learner.more`."""
_SPARE_METRIC_ROWS = 2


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


def filled(settings: ExperimentSettings) -> dict[str, str]:
    """The values of a form that shows these settings. The arms and factors are left out."""
    dump = settings.model_dump(exclude={"arms"})
    values = {name: one.text_in(dump) for name, one in SETTINGS.items()}
    learner = learner_values(settings)
    for name, format_ in _LEARNER_FIELDS.items():
        if name in learner:
            values[f"learner.{name}"] = format_.show(learner.pop(name))
    values["learner.more"] = json_text(learner or None)
    for row, (name, metric) in enumerate(dump["metrics"].items()):
        # The name is percent-encoded, since a browser rewrites the line breaks in a field.
        values[f"metrics.{row}.known"] = quote(name, safe="")
        values |= {f"metrics.{row}.{key}": one.text_in(metric) for key, one in METRIC.items()}
    return {name: text for name, text in values.items() if text}


def learner_values(settings: ExperimentSettings) -> dict[str, Any]:
    return settings.learner.model_dump(exclude_defaults=True) | {"kind": settings.learner.kind}


def read(form: Form) -> dict[str, Any]:
    """The settings that are filled in, as the API takes them."""
    settings = _parsed(SETTINGS, form) | {"metrics": _read_metrics(form)}
    learner = _read_learner(form)
    return settings | {"learner": learner} if learner else settings


def _read_learner(form: Form) -> dict[str, Any]:
    learner = {
        name: value
        for name, format_ in _LEARNER_FIELDS.items()
        if (value := form.parsed(f"learner.{name}", format_.parse)) is not None
    }
    more = form.parsed("learner.more", parsers.json_object) or {}
    for name in more.keys() & learner.keys():
        form.add_error("learner.more", f"`{name}` is already set above")
    return learner | more


def _read_metrics(form: Form) -> dict[str, Any]:
    metrics = {}
    for row in range(MAX_METRICS):
        name, metric = _metric_name(form, row), _parsed(METRIC, form, f"metrics.{row}.")
        if name in metrics:
            form.add_error(f"metrics.{row}.name", "another metric has this name")
        elif name and not form[f"metrics.{row}.remove"]:
            metrics[name] = metric
        elif not name and any(not METRIC[key].choices for key in metric):
            form.add_error(f"metrics.{row}.name", "name this metric, or empty its other fields")
    return metrics


def _parsed(inputs: Mapping[str, Input], form: Form, prefix: str = "") -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, one in inputs.items():
        value = form.parsed(prefix + name, one.format.parse)
        if one.widget == "checkbox":
            value = bool(value)  # A browser sends nothing for a box that is not ticked.
        if value is not None:
            parent = found
            for key in one.path[:-1]:
                parent = parent.setdefault(key, {})
            parent[one.path[-1]] = value
    return found


def _metric_name(form: Form, row: int) -> str:
    return unquote(form[f"metrics.{row}.known"]) or form[f"metrics.{row}.name"]


def metric_rows(form: Form) -> list[str]:
    """The metric's name in each row to show: the rows in use, and then some empty ones."""
    names = [_metric_name(form, row) for row in range(MAX_METRICS)]
    used = [row for row, name in enumerate(names) if name or f"metrics.{row}.name" in form.errors]
    return names[: max(used, default=-1) + 1 + _SPARE_METRIC_ROWS]


def in_section(section: Section, is_new: bool) -> list[Input]:
    inputs = (one for one in SETTINGS.values() if one.section == section)
    return [one for one in inputs if is_new or not one.is_permanent]


def is_in_use(form: Form, section: str) -> bool:
    """Whether a field of this part of the form has an error, or differs from a blank form's."""
    changed = (name for name in form.values if form[name] != BLANK.get(name, ""))
    # A browser sends a value for each list of choices, even in an empty row of metrics.
    names = [name for name in changed if not name.endswith(".better")] + [*form.errors]
    return section in map(_section_of, names)


def _section_of(name: str) -> str:
    one = SETTINGS.get(name.removesuffix(".confirm"))
    return one.section if one else name.partition(".")[0].capitalize()


def locate(form: Form, cause: Cause) -> tuple[str, str]:
    """The field that a refusal of the settings is about, and the message to show beside it."""
    match cause.path:
        case ("shadow",) if cause.kind == "needs_force":
            return "shadow.confirm", (
                "recent requests had no `baseline`, and in shadow every such request is refused; "
                "send one with each request first, or tick this to go on"
            )
        case ("learner",) if cause.kind == "needs_scale":
            return "learner.scale", cause.reason
        case ("learner", _, str(name), *_) if name in _LEARNER_FIELDS:
            if cause.kind not in ("extra_forbidden", "missing"):
                return f"learner.{name}", plain(cause, _LEARNER_FIELDS[name].show)
            return f"learner.{name}", about_learner(cause, cause.path[1:])
        case ("learner", *within):
            name = "learner.more" if within[1:] else "learner.kind"
            return name, about_learner(cause, cause.path[1:])
        case ("metrics", *within):
            return _locate_in_metrics(form, cause, within)
    # An error about a whole group, such as the holdout, goes to the group's first field.
    for one in SETTINGS.values():
        if cause.path == one.path:
            return one.name, plain(cause, one.format.show)
        if cause.path and cause.path[: len(one.path)] == one.path[: len(cause.path)]:
            return one.name, plain(cause)
    return "form", str(cause)


def _locate_in_metrics(form: Form, cause: Cause, within: list[str | int]) -> tuple[str, str]:
    rows = {name: row for row, name in enumerate(metric_rows(form)) if name}
    row = rows.get(str(within[0]) if within else next(iter(rows), ""))
    if row is None:  # Someone else added this metric after the form was shown.
        return "form", str(cause)
    key = within[1] if within[1:] and within[1] in METRIC else "name"
    return f"metrics.{row}.{key}", plain(cause)

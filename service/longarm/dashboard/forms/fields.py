"""An experiment's settings as the fields of a form, each named by the path of its setting."""

import re
from collections.abc import Callable, Collection, Mapping
from decimal import Decimal
from inspect import getdoc
from typing import Any, NamedTuple, get_args
from urllib.parse import quote, unquote

from longarm.dashboard.forms import typed
from longarm.dashboard.forms.form import Form, place
from longarm.dashboard.forms.presets import BLANK
from longarm.dashboard.wording import duration, exact
from longarm.experiments.metrics import MAX_METRICS
from longarm.experiments.settings import ExperimentSettings
from longarm.learners.registry import ServedSettings
from longarm.reports.wording import json_text


class Kind(NamedTuple):
    parse: Callable[[str], Any]
    show: Callable[[Any], str]


_TEXT = Kind(str, str)
_NUMBER = Kind(typed.number, exact)
_SHARE = Kind(typed.share, lambda share: f"{Decimal(exact(share)).scaleb(2):f}%")
_SECONDS = Kind(typed.seconds, lambda seconds: duration(seconds).replace(",", ""))
_BOUNDS = Kind(typed.bounds, lambda ends: " to ".join(map(exact, ends)))

_FIELDS = {
    "objective": _TEXT,
    "learner.kind": _TEXT,
    "learner.scale": _NUMBER,
    "learner.contamination": _SHARE,
    "feedback.default": _NUMBER,
    "feedback.bounds": _BOUNDS,
    "feedback.combine": _TEXT,
    "feedback.window_seconds": _SECONDS,
    "feedback.lag_seconds": Kind(typed.seconds, lambda lag: _SECONDS.show(lag) if lag else ""),
    "holdout.arm": _TEXT,
    "holdout.share": _SHARE,
    "privacy.low": _NUMBER,
    "privacy.high": _NUMBER,
    "privacy.epsilon": _NUMBER,
    "privacy.mechanism": _TEXT,
    "goal": _TEXT,
    "tolerance": _NUMBER,
    "planned_decisions": Kind(typed.whole_number, str),
    "segments": Kind(typed.names, ", ".join),
    "sticky_seconds": _SECONDS,
    "retention_seconds": _SECONDS,
    "exploration_floor": _SHARE,
    "shadow": Kind(bool, lambda is_on: "on" if is_on else ""),
    "seed": Kind(typed.whole_number, str),
}
_METRIC_FIELDS = {
    "better": _TEXT,
    "default": _NUMBER,
    "limit": _NUMBER,
    "quantile": _NUMBER,
    "bounds": _BOUNDS,
}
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
    """The fields of a form that shows these settings, but for the arms."""
    learner = settings.learner.model_dump(exclude_defaults=True) | {"kind": settings.learner.kind}
    values = _shown(_FIELDS, settings.model_dump(exclude={"arms"}) | {"learner": learner})
    if more := {name: one for name, one in learner.items() if f"learner.{name}" not in _FIELDS}:
        values["learner.more"] = json_text(more)
    for row, (name, metric) in enumerate(settings.metrics.items()):
        # Percent-encoded, since a browser rewrites the line breaks in a field.
        own = {"known": quote(name, safe=""), **_shown(_METRIC_FIELDS, metric.model_dump())}
        values |= {f"metrics.{row}.{key}": text for key, text in own.items()}
    return values


def _shown(fields: Mapping[str, Kind], settings: Mapping[str, Any]) -> dict[str, str]:
    found = {}
    for path, kind in fields.items():
        group, _, name = path.rpartition(".")
        if (value := (settings[group] or {} if group else settings).get(name)) is not None:
            found[path] = kind.show(value)
    return found


def read(form: Form) -> dict[str, Any]:
    """The settings that are filled in, as the API takes them."""
    settings = _parsed(_FIELDS, form)
    if more := form.parsed("learner.more", typed.json_object):
        for name in more.keys() & settings.setdefault("learner", {}).keys():
            form.blame("learner.more", f"`{name}` is already set above")
        settings["learner"] |= more
    settings["metrics"] = metrics = {}
    for row in range(MAX_METRICS):
        name, metric = metric_name(form, row), _parsed(_METRIC_FIELDS, form, f"metrics.{row}.")
        if name in metrics:
            form.blame(f"metrics.{row}.name", "another metric has this name")
        elif name and not form[f"metrics.{row}.remove"]:
            metrics[name] = metric
        elif not name and metric.keys() - {"better"}:
            form.blame(f"metrics.{row}.name", "name this metric, or empty its other fields")
    return settings


def _parsed(fields: Mapping[str, Kind], form: Form, prefix: str = "") -> dict[str, Any]:
    found: dict[str, Any] = {}
    for path, kind in fields.items():
        if (value := form.parsed(prefix + path, kind.parse)) is not None:
            group, _, name = path.rpartition(".")
            (found.setdefault(group, {}) if group else found)[name] = value
    return found


def metric_name(form: Form, row: int) -> str:
    return unquote(form[f"metrics.{row}.known"]) or form[f"metrics.{row}.name"]


def metric_rows(form: Form) -> list[str]:
    """The name in each row to show: those in use, and some spare."""
    names = [metric_name(form, row) for row in range(MAX_METRICS)]
    used = [row for row, name in enumerate(names) if name or f"metrics.{row}.name" in form.errors]
    return names[: max(used, default=-1) + 1 + _SPARE_METRIC_ROWS]


def in_use(form: Form, settings: Collection[str]) -> bool:
    """Whether a field of one of these settings is at fault, or differs from a blank form's."""
    set_ = [name for name in form.values if form[name] != BLANK.get(name, "")]
    return any(
        name.partition(".")[0] in settings and not name.endswith(".better")
        for name in [*set_, *form.errors]
    )


def locate(form: Form, cause: str) -> tuple[str, str]:
    """The field that a refusal of the settings is about, and the words to show beside it."""
    for row in range(MAX_METRICS):
        for key in _METRIC_FIELDS:
            if cause.startswith(start := f"metrics.{metric_name(form, row)}.{key}"):
                return f"metrics.{row}.{key}", cause.removeprefix(start).partition(": ")[2]
    cause = cause.replace("unknown field", "this learner has no such setting")
    group, *within = re.split(r"\W+", place(cause).removesuffix(": "))
    if group == "learner" and within[1:] and f"learner.{within[-1]}" not in _FIELDS:
        return "learner.more", f"`{within[-1]}`: {cause.removeprefix(place(cause))}"
    fields = [path for path in _FIELDS if path.partition(".")[0] == group]
    # An error about a whole group goes to the field that it names, or else to the first.
    named = [path for path in fields if path.rpartition(".")[2] in within[-1:]]
    quoted = [path for path in fields if f"`{path.rpartition('.')[2]}" in cause]
    quoted.sort(key=lambda path: not form[path])
    field = next(iter([*named, *quoted, *fields]), "metrics" if group == "metrics" else "form")
    return field, cause

"""The rows of an experiment's settings card that follow from the settings model."""

from collections.abc import Iterator
from typing import NamedTuple, get_args

from longarm.dashboard.forms.inputs import SETTINGS
from longarm.experiments.settings import ExperimentSettings
from longarm.experiments.traits import Section

_WORDED_BY_TEMPLATE = ("Holdout", "Privacy")


class SettingRow(NamedTuple):
    label: str
    value: str
    note: str


def setting_rows(settings: ExperimentSettings) -> Iterator[SettingRow]:
    """A row for each setting that has a value."""
    values = settings.model_dump(exclude={"arms"}) | {"exploration_floor": settings.floor() or None}
    inputs = (one for one in SETTINGS.values() if one.section not in _WORDED_BY_TEMPLATE)
    for one in sorted(inputs, key=lambda one: get_args(Section).index(one.section)):
        if text := one.text_in(values):
            is_word = one.widget in ("radio", "checkbox")
            note = one.choices.get(text, "")
            yield SettingRow(one.label, text.capitalize() if is_word else text, note)

"""The forms and the settings card follow the fields of the settings model."""

from typing import Annotated, Literal

from pydantic import Field

from longarm.common.values import Strict
from longarm.dashboard.forms.inputs import SETTINGS, inputs_of
from longarm.experiments.settings import SettingFields
from longarm.experiments.traits import Traits


class Trial(Strict):
    warm_up_seconds: Annotated[float | None, Field(ge=1)] = None
    """How long to
    wait."""
    mode: Annotated[Literal["calm", "eager"], Traits(section="Learner", is_permanent=True)] = "calm"
    weights: dict[str, int] = {}


def test_a_field_gives_its_label_its_hint_and_its_units():
    warm_up, mode, weights = inputs_of(Trial)
    assert (warm_up.label, warm_up.hint, warm_up.section) == (
        "Warm up",
        "How long to wait.",
        "More",
    )
    assert warm_up.text_in({"warm_up_seconds": warm_up.format.parse("120 min")}) == "2 hours"
    assert (mode.widget, list(mode.choices), mode.is_permanent) == (
        "radio",
        ["calm", "eager"],
        True,
    )
    assert weights.format.parse('{"a": 1}') == {"a": 1}


def test_the_forms_have_an_input_for_every_setting_that_they_can_set(admin_api):
    new = admin_api.get("/dashboard/_new?job=other").text
    changing = admin_api.get(f"/dashboard/{admin_api.create()}/settings").text
    for name in SettingFields.model_fields.keys() - {"paused_on"}:
        assert f' name="{name}' in new
    for name, one in SETTINGS.items():
        assert f' name="{name}"' in new
        assert (f' name="{name}"' in changing) != one.is_permanent

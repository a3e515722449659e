"""What a setting's field says about itself, beyond its type.

The dashboard builds its forms and its settings card from the fields of `SettingFields`. A field
without `Traits` can be changed at any time, and appears under "More" with its name as its label
and its docstring as its hint.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from pydantic.fields import FieldInfo

Section = Literal["Outcome", "Privacy", "Holdout", "Feedback", "Verdict", "Learner", "More"]


@dataclass(frozen=True, eq=False)
class Traits:
    label: str = ""
    section: Section | None = None
    """The part of the form. The fields of a nested model are in their parent's section."""
    hint: str | None = None
    """Shown in place of the docstring, where that describes JSON rather than what people type."""
    choices: Mapping[str, str] = field(default_factory=dict)
    """For a `Literal`, a hint for each of its values."""
    is_share: bool = False
    """The number is shown as a percentage. A name that ends in `_seconds` is shown as a time."""
    is_permanent: bool = False
    """The setting is given at creation, and cannot be changed."""
    has_own_form: bool = False
    """The dashboard has hand-written inputs for the setting, and derives none from its type."""


def traits_of(info: FieldInfo) -> Traits:
    return next((one for one in info.metadata if isinstance(one, Traits)), Traits())

"""The inputs of the settings forms, derived from the fields of the settings model."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from longarm.dashboard.forms import parsers
from longarm.dashboard.wording import duration, exact
from longarm.experiments.metrics import Metric
from longarm.experiments.settings import SettingFields
from longarm.experiments.traits import Section, Traits, traits_of
from longarm.reports.wording import json_text


class Format(NamedTuple):
    """How a value is typed, and shown again in the same units."""

    parse: Callable[[str], Any]
    show: Callable[[Any], str]


SHARE = Format(parsers.share, lambda share: f"{Decimal(exact(share)).scaleb(2):f}%")
JSON = Format(parsers.json, json_text)
_DURATION = Format(parsers.seconds, lambda seconds: duration(seconds).replace(",", ""))
_CHECKBOX = Format(bool, lambda is_on: "on" if is_on else "")
_KEYS_AND_VALUES = Format(parsers.keys_and_values, parsers.keys_and_values_text)
_FORMATS: dict[Any, Format] = {
    str: Format(str, str),
    bool: _CHECKBOX,
    int: Format(parsers.whole_number, str),
    float: Format(parsers.number, exact),
    list[str]: Format(parsers.names, ", ".join),
    list[float]: Format(parsers.bounds, lambda ends: " to ".join(map(exact, ends))),
    dict[str, list[Any]]: _KEYS_AND_VALUES,
}


@dataclass(frozen=True)
class Input:
    path: tuple[str, ...]
    label: str
    hint: str
    section: Section
    format: Format
    default: Any
    """None for a required field."""
    choices: Mapping[str, str]
    """A hint for each value, where there is a fixed list of values."""
    is_permanent: bool

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def widget(self) -> Literal["checkbox", "radio", "lines", "text"]:
        if self.choices:
            return "radio"
        if self.format is _CHECKBOX:
            return "checkbox"
        return "lines" if self.format is _KEYS_AND_VALUES else "text"

    def text_in(self, values: Mapping[str, Any]) -> str:
        """The input's text for a dump of its model. A default such as 0 is left empty."""
        value: Any = values
        for key in self.path:
            value = (value or {}).get(key)
        is_unset = value is None or (value == self.default and not value)
        return "" if is_unset else self.format.show(value)


def inputs_of(model: type[BaseModel], parent: Traits | None = None) -> Iterator[Input]:
    for name, info in model.model_fields.items():
        traits, kind = traits_of(info), _bare(info.annotation)
        if traits.has_own_form:
            continue
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            for one in inputs_of(kind, traits):
                yield replace(one, path=(name, *one.path))
        else:
            yield _input(name, info, kind, parent or traits)


def _input(name: str, info: FieldInfo, kind: Any, top_level: Traits) -> Input:
    traits = traits_of(info)
    values = get_args(kind) if get_origin(kind) is Literal else ()
    if traits.is_share:
        format_ = SHARE
    elif name.endswith("_seconds"):
        format_ = _DURATION
    else:
        format_ = _FORMATS.get(str if values else kind, JSON)
    return Input(
        path=(name,),
        label=traits.label or name.removesuffix("_seconds").replace("_", " ").capitalize(),
        hint=" ".join((info.description or "").split()) if traits.hint is None else traits.hint,
        section=top_level.section or "More",
        format=format_,
        default=None if info.is_required() else info.get_default(call_default_factory=True),
        choices={value: traits.choices.get(value, "") for value in values},
        is_permanent=top_level.is_permanent,
    )


def _bare(annotation: Any) -> Any:
    """The type without its constraints, and without `| None`."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _bare(arguments[0])
    if origin in (Union, UnionType):
        others = [one for one in arguments if one is not NoneType]
        return _bare(others[0]) if len(others) == 1 else annotation
    if origin in (list, dict):
        return origin[tuple(map(_bare, arguments))]
    return annotation


SETTINGS = {one.name: one for one in inputs_of(SettingFields)}
METRIC = {one.name: one for one in inputs_of(Metric)}

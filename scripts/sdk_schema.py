"""Selects the part of the OpenAPI schema that the SDKs' methods take and return.

The result has the SDKs' public names, and only what a type checker can use. Limits, patterns and
defaults are left out, because the server checks and applies them.
"""

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

Schema = dict[str, Any]

_ARGUMENTS = ("Settings", "SettingsPatch", "ImportedRow")
_RESULTS = (
    *("Experiment", "ChangedExperiment", "Report", "History", "Change"),
    *("Job", "StartedImport", "Erased", "Key", "NewKey"),
)

_SDK_NAMES = {
    "Changed": "ChangedExperiment",
    "Description": "Experiment",
    "EvaluationLimit": "Limit",
    "ExperimentPatch": "SettingsPatch",
    "ExperimentSettings": "Settings",
    "Holdout": "HoldoutSettings",
    "KeyDescription": "Key",
    "Metric": "MetricSettings",
    "Privacy": "PrivacySettings",
    # One type serves both to create and to change an arm or a level. The first of each pair is
    # used, since it also allows the status "removed".
    "PatchedArm": "ArmSettings",
    "ConfiguredArm": "ArmSettings",
    "PatchedLevel": "Level",
    "Level": "Level",
}
"""The SDKs' name for a model of the service. Any other model keeps its name."""

_NAMED_FIELD_TYPES = {
    "ArmStatus": ("ArmSettings", "status"),
    "Goal": ("Settings", "goal"),
    "Objective": ("Settings", "objective"),
}
_EXPORT_ROUTE = "/experiments/{name}/decisions"

_NOT_IN_A_PATCH = (
    *("name", "created_at", "job"),
    *("objective", "privacy", "holdout", "planned_decisions", "seed"),
)
"""The server accepts these only unchanged, so a type checker should refuse them."""

_PREFIX = "#/components/schemas/"
_COMMENT_WIDTH = 88
_KEPT_KEYWORDS = ("type", "enum", "description", "required")


@dataclass(frozen=True)
class SdkTypes:
    schemas: dict[str, Schema]
    arguments: set[str]
    """The names of the types that a caller builds. They should accept read-only collections."""

    def document(self) -> Schema:
        return {
            "openapi": "3.1.0",
            "info": {"title": "Longarm", "version": "0"},
            "paths": {},
            "components": {"schemas": self.schemas},
        }


def select_types(openapi: Schema) -> SdkTypes:
    models = openapi["components"]["schemas"]
    schemas: dict[str, Schema] = {}
    for name in sorted(models, key=_precedence):
        schemas.setdefault(_sdk_name(name), _simplified(models[name]))
    if missing := sorted({*_ARGUMENTS, *_RESULTS, *_SDK_NAMES.values()} - {*schemas}):
        raise LookupError(f"no model has the SDK name {missing}: update _SDK_NAMES in {__file__}")

    for field in _NOT_IN_A_PATCH:
        schemas["SettingsPatch"]["properties"].pop(field, None)
    for name in ("Experiment", "ChangedExperiment"):  # an answer also has the default settings
        schemas[name]["required"] = list(schemas[name]["properties"])
    kinds = models["ExperimentSettings"]["properties"]["learner"]["oneOf"]
    schemas["LearnerSettings"] = _merged_learners([schemas[_target(kind)] for kind in kinds])

    aliases = {
        name: {k: v for k, v in schemas[model]["properties"][field].items() if k != "description"}
        for name, (model, field) in _NAMED_FIELD_TYPES.items()
    }
    parameters = openapi["paths"][_EXPORT_ROUTE]["get"]["parameters"]
    [export_format] = (each["schema"] for each in parameters if each["name"] == "format")
    aliases["ExportFormat"] = _simplified(export_format)

    arguments = _reachable(_ARGUMENTS, schemas)
    used = {name: schemas[name] for name in arguments | _reachable(_RESULTS, schemas)}
    return SdkTypes(dict(sorted((used | aliases).items())), arguments)


def _sdk_name(model: str) -> str:
    """Pydantic adds the module to a name that two models share, and a suffix for each direction."""
    name = model.rpartition("__")[2].removesuffix("-Input").removesuffix("-Output")
    return _SDK_NAMES.get(name, name)


def _precedence(model: str) -> tuple[bool, int]:
    """Where several models have the same SDK name, the one that sorts first defines the type."""
    listed = list(_SDK_NAMES)
    return not model.endswith("-Input"), listed.index(model) if model in listed else len(listed)


def _target(reference: Schema) -> str:
    return _sdk_name(reference["$ref"].removeprefix(_PREFIX))


def _simplified(schema: Schema) -> Schema:
    result = {keyword: schema[keyword] for keyword in _KEPT_KEYWORDS if keyword in schema}
    if "description" in result:
        result["description"] = textwrap.fill(result["description"], _COMMENT_WIDTH)
    if "const" in schema:
        result["enum"] = [schema["const"]]
    if "$ref" in schema:
        if _target(schema) != "JsonValue":
            result["$ref"] = _PREFIX + _target(schema)
    elif schema.get("discriminator", {}).get("propertyName") == "kind":
        result["$ref"] = _PREFIX + "LearnerSettings"
    elif options := schema.get("anyOf") or schema.get("oneOf"):
        result["anyOf"] = [_simplified(option) for option in options]
    elif "properties" in schema:
        fields = schema["properties"].items()
        result["properties"] = {name: _simplified(field) for name, field in fields}
    elif schema.get("type") == "object":
        values = next(iter(schema.get("patternProperties", {}).values()), None)
        values = values or schema.get("additionalProperties")
        result["additionalProperties"] = _simplified(values) if isinstance(values, dict) else True
    elif "items" in schema:
        result["items"] = _simplified(schema["items"])
    return result


def _merged_learners(learners: list[Schema]) -> Schema:
    """One type with the fields of all learners, so that a program may hold `kind` in a variable."""
    fields: dict[str, Schema] = {}
    for learner in learners:
        for name, field in learner["properties"].items():
            if fields.setdefault(name, dict(field)).get("description") != field.get("description"):
                fields[name].pop("description", None)  # its meaning depends on the learner
    kinds = [kind for learner in learners for kind in learner["properties"]["kind"]["enum"]]
    return {
        "type": "object",
        "description": "A learner's settings. Each kind of learner takes some of these fields.",
        "properties": fields | {"kind": {"type": "string", "enum": kinds}},
        "required": ["kind"],
    }


def _reachable(roots: Iterable[str], schemas: dict[str, Schema]) -> set[str]:
    found: set[str] = set()
    waiting = list(roots)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += _references(schemas[name])
    return found


def _references(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        if "$ref" in value:
            yield value["$ref"].removeprefix(_PREFIX)
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _references(item)

"""The Python SDK's public names, and how each is called."""

import dataclasses
import inspect

import longarm_client
from tests.compatibility.surfaces import parameters

_PROTOCOLS = ("__enter__", "__exit__", "__aenter__", "__aexit__")
_MADE_BY_THE_SDK = ("Decision", "Slot")
"""Programs read these, and no page shows how to construct one."""


def describe(module=longarm_client):
    surface = {}
    for name in module.__all__:
        thing = getattr(module, name)
        surface[name] = _describe(thing)
        if inspect.isclass(thing):
            bases = [base.__name__ for base in thing.__mro__[1:] if _is_public(base, module)]
            surface[name]["bases"] = bases
            surface |= {f"{name}.{member}": facts for member, facts in _members(thing)}
    return surface


def shown(surface, names):
    return {
        name: facts | {"parameters": parameters.shown(facts.get("parameters", {}), names)}
        for name, facts in surface.items()
        if {*name.split(".")} <= {*names, *_PROTOCOLS}
    }


def breaks(then, now):
    for name, old in then.items():
        if (new := now.get(name)) is None:
            yield f"{name} is gone"
        elif old["kind"] != new["kind"]:
            yield f"{name} was a {old['kind']}, and is a {new['kind']}"
        else:
            if name not in _MADE_BY_THE_SDK:
                own = (each.get("parameters", {}) for each in (old, new))
                yield from parameters.breaks(*own, name)
            for base in sorted({*old.get("bases", ())} - {*new.get("bases", ())}):
                yield f"{name} is no longer a {base}"


def _is_public(base, module):
    return base.__name__ in module.__all__ or base.__module__ == "builtins"


def _members(class_):
    inherited = dir(Exception) if issubclass(class_, Exception) else ()
    for name in dir(class_):
        if name in _PROTOCOLS:
            yield name, {"kind": "method"}
        elif not name.startswith("_") and name not in inherited:
            yield name, _describe(getattr(class_, name))
    if dataclasses.is_dataclass(class_):
        attributes = [field.name for field in dataclasses.fields(class_)]
    elif issubclass(class_, Exception):
        error = class_("detail", "code")
        attributes = [name for name in vars(error) if not name.startswith("_")]
    else:
        attributes = []
    yield from ((name, {"kind": "value"}) for name in attributes)


def _describe(thing):
    if not callable(thing):
        return {"kind": "value"}
    kind = "coroutine function" if inspect.iscoroutinefunction(thing) else "callable"
    listed = [each for each in inspect.signature(thing).parameters.values() if each.name != "self"]
    return {"kind": kind, "parameters": dict(map(_parameter, listed, range(len(listed))))}


def _parameter(parameter, position):
    if stars := {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind):
        return stars, {"required": False}
    facts = {"required": parameter.default is parameter.empty}
    if parameter.kind is not parameter.KEYWORD_ONLY:
        facts["position"] = position
    if isinstance(parameter.default, str | int | float | None):
        facts["default"] = parameter.default
    by_name = parameter.kind is not parameter.POSITIONAL_ONLY
    return parameter.name if by_name else f"argument {position}", facts

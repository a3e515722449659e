"""The commands, with their arguments, flags and environment variables."""

import math
import runpy
from contextlib import suppress
from enum import Enum
from typing import Literal, get_args, get_origin
from unittest.mock import patch

import typer

from tests.compatibility.surfaces import parameters

_WIDER_TYPES = {"int": {"float", "str"}, "float": {"str"}, "Path": {"str"}}


def describe(app=None):
    return dict(_commands(typer.main.get_command(app or _longarm()), "longarm"))


def shown(commands, names):
    return {
        command: parameters.shown(own, names)
        for command, own in commands.items()
        if {*command.split()} <= names
    }


def breaks(then, now):
    for command, old in then.items():
        if (new := now.get(command)) is None:
            yield f"{command} is gone"
            continue
        yield from parameters.breaks(old, new, command)
        for name in sorted(old.keys() & new.keys()):
            yield from (f"{command}: {name} {how}" for how in _narrowings(old[name], new[name]))


def _narrowings(old, new):
    for variable in sorted({*old.get("variables", ())} - {*new.get("variables", ())}):
        yield f"no longer reads {variable}"
    if old.get("repeats") and not new.get("repeats"):
        yield "can no longer be repeated"
    if new["type"] not in {old["type"], *_WIDER_TYPES.get(old["type"], ())}:
        yield f"took a {old['type']}, and takes a {new['type']}"
    if "choices" in new and not {*old.get("choices", [None])} <= {*new["choices"]}:
        yield f"takes only {new['choices']}"
    if new.get("min", -math.inf) > old.get("min", -math.inf):
        yield "has a higher minimum"
    if new.get("max", math.inf) < old.get("max", math.inf):
        yield "has a lower maximum"


def _longarm():
    """The application that `python -m longarm` runs, wherever its code keeps it."""
    with (
        patch("sys.argv", ["longarm"]),
        patch.object(typer.Typer, "__call__", autospec=True) as call,
        suppress(SystemExit),
    ):
        runpy.run_module("longarm", run_name="__main__")
    return call.call_args.args[0]


def _commands(command, words):
    described = {}
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for parameter in command.params:
        facts = _facts(parameter)
        if parameter in arguments:
            described[f"argument {arguments.index(parameter) + 1}"] = facts
        else:
            described |= dict.fromkeys([*parameter.opts, *parameter.secondary_opts], facts)
    yield words, described
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from _commands(subcommand, f"{words} {name}")


def _facts(parameter):
    type_, choices = parameter.type_descriptor.annotation, None
    if get_origin(type_) is list:
        [type_] = get_args(type_)
    if get_origin(type_) is Literal:
        type_, choices = str, list(get_args(type_))
    elif issubclass(type_, Enum):
        type_, choices = str, [member.value for member in type_]
    variables, default = parameter.envvar, parameter.default
    optional = {
        "default": default if isinstance(default, str | int | float) else None,
        "variables": [variables] if isinstance(variables, str) else variables,
        "repeats": parameter.multiple or parameter.nargs == -1 or None,
        "choices": choices,
        "min": parameter.min,
        "max": parameter.max,
    }
    given = {fact: value for fact, value in optional.items() if value is not None}
    return {"required": parameter.required, "type": type_.__name__} | given

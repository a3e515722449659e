"""`longarm experiments level`: adds and changes the levels of a factor."""

from typing import Annotated

import typer

from longarm.cli.assignments import parse_value
from longarm.cli.connection import DEFAULT_URL, Name, Url, connect
from longarm.cli.errors import CommandError
from longarm.cli.terminal import AsJson, announce
from longarm.cli.waiting import apply_changes
from longarm.experiments.settings import ExperimentSettings

commands = typer.Typer(help="Add, pause, resume and remove the levels of a factor.")

FactorArgument = Annotated[str, typer.Argument(help="The factor.", show_default=False)]
LevelArgument = Annotated[
    str, typer.Argument(help="The level, such as urgent or 25.", show_default=False)
]


@commands.command()
def add(
    name: Name,
    factor: FactorArgument,
    level: LevelArgument,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Add a level, and with it its combinations with the other factors' levels."""
    _set_status(url, name, factor, level, "active", as_json, is_new=True)


@commands.command()
def pause(
    name: Name,
    factor: FactorArgument,
    level: LevelArgument,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Stop playing every combination that has this level, for now."""
    _set_status(url, name, factor, level, "paused", as_json)


@commands.command()
def resume(
    name: Name,
    factor: FactorArgument,
    level: LevelArgument,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Play a paused level again."""
    _set_status(url, name, factor, level, "active", as_json)


@commands.command()
def remove(
    name: Name,
    factor: FactorArgument,
    level: LevelArgument,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Take a level and its combinations out of the settings. Their log stays."""
    _set_status(url, name, factor, level, "removed", as_json)


def _set_status(
    url: str, name: str, factor: str, level: str, status: str, as_json: bool, is_new: bool = False
) -> None:
    with connect(url) as client:
        factors = client.get_experiment(name)["factors"]
        if factor not in factors:
            raise CommandError(f"{name} has no factor {factor!r}")
        # A patch would add a mistyped level.
        known = ExperimentSettings.model_validate({"factors": factors}).levels(factor)
        if is_new == (level in known):
            has = "already has the" if is_new else "has no"
            raise CommandError(f"{factor!r} {has} level {level!r}")
        change = {"name": parse_value(factor, level) if is_new else level, "status": status}
        changed = apply_changes(client, name, {"factors": {factor: [change]}})
    announce(f"The level {level!r} of {factor!r} is {status}.", changed, as_json)
